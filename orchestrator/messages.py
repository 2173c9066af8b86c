"""What is posted to GitHub. Hidden marks in it are the record that every machine shares."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from curator.language.redaction import redact
from curator.language.text import head_and_tail, one_line, without_escapes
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


def verbatim(log: str) -> str:
    """In a fence that nothing inside can close, so that it mentions nobody and closes no issue."""
    log = head_and_tail(redact(without_escapes(log)).strip(), _LONGEST_LOG)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", log)), default=0))
    return f"{fence}\n{log}\n{fence}"


def account(summary: str, gate: str, attempts: int, cost_usd: float, memories: Sequence[str]) -> str:
    given = verbatim("\n".join(memories)) if memories else "None."
    checked = f"passed: `` {one_line(gate)} ``"
    figures = f"- Gate: {checked}\n- Attempts: {attempts}\n- Cost: ${cost_usd:.2f}"
    return f"### The agent's summary\n{verbatim(summary or '(none)')}\n\n{figures}\n\n### Memories given\n{given}"
