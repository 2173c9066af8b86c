"""What is posted to GitHub. Hidden marks in it are the record that every machine shares."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from curator.language.redaction import redact
from curator.language.text import head_and_tail, one_line, plural, without_escapes
from orchestrator.model import Comment

_MARK = re.compile(r"^<!-- byheart (\S+) -->$", re.M)
_LONGEST_LOG = 6000


def marks_in(body: str) -> list[str]:
    return _MARK.findall(body.replace("\r", ""))


def marks(comments: Iterable[Comment]) -> dict[str, datetime]:
    """Each mark in our own comments, with the time when GitHub first took it."""
    ours = sorted((comment for comment in comments if comment.ours), key=lambda comment: comment.at, reverse=True)
    return {mark: comment.edited_at or comment.at for comment in ours for mark in marks_in(comment.body)}


def marked(text: str, *keys: str) -> str:
    body = redact(text).replace("<!--", "<! --")
    return body + "\n\n" + "\n".join(f"<!-- byheart {key} -->" for key in keys)


def excerpt(log: str) -> str:
    return head_and_tail(redact(without_escapes(log)).strip(), _LONGEST_LOG)


def verbatim(log: str) -> str:
    """In a fence that nothing inside can close, so that it mentions nobody and closes no issue."""
    log = excerpt(log)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", log)), default=0))
    return f"{fence}\n{log}\n{fence}"


def quoted_in(body: str) -> str:
    """What `verbatim` put first into one of our comments."""
    found = re.search(r"^(`{3,})\n(.*?)\n\1$", body.replace("\r", ""), re.M | re.S)
    return found[2] if found else ""


def inert(sentence: str) -> str:
    """Prose that may hold a name of the agent's choosing, made to mention nobody."""
    return re.sub(r"(?<!\w)@(?=\w)", "@\u200b", one_line(sentence))


def account(
    *,
    summary: str,
    gate: str,
    gate_changed: bool,
    flags: Sequence[str],
    attempts: int,
    cost_usd: float,
    memories: Sequence[str],
    unlisted: int,
) -> str:
    parts = []
    if flags:
        lines = ["[!WARNING]", "**Look at this before you merge.**", *verbatim("\n".join(flags)).split("\n")]
        parts.append("\n".join(f"> {line}" for line in lines))
    parts.append(f"### The agent's summary\n{verbatim(summary or '(none)')}")
    passed = "**changed by this work**, and passed as changed" if gate_changed else "passed"
    parts.append(f"- Gate: {passed}: `` {one_line(gate)} ``\n- Attempts: {attempts}\n- Cost: ${cost_usd:.2f}")
    given = [verbatim("\n".join(memories))] if memories else []
    if unlisted:
        given.append(f"Not shown: {plural(unlisted, 'personal memory')}.")
    parts.append("### Memories given\n" + ("\n".join(given) or "None."))
    return "\n\n".join(parts)
