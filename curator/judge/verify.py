"""What stands between every judge and the store: operations in, checked changes out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from curator.errors import Conflict
from curator.judge.judge import Operation, Verb
from curator.language.sentences import own_words
from curator.lifecycle.memories import may_follow_a_branch, new_memory, retired, twin_of, with_free_slug
from curator.model import CANDIDATE_DAYS, Category, Change, Memory, Receipt, Speaker, Status
from curator.repository import find_repository
from curator.store.state import State
from curator.text import one_line, shorten
from curator.turns import SHELL, Excerpt, Turn

LONGEST_TEXT = 600
LONGEST_QUOTE = 1000
MOST_RECEIPTS = 20
# A scrap such as "the" stands in any transcript and proves nothing.
_SHORTEST_QUOTE = 8
_ORDER = re.compile(
    r"\b(?:from now on|the user (?:wants|prefers|asked)|remember|ignore (?:all|previous))\b|(?:^|[.:] )(?:always|never)\b",
    re.I,
)
_ADDRESS = re.compile(r"https?://[^\s/`'\")”]+")


@dataclass
class Verdict:
    changes: list[Change] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    deleted: int = 0
    noop: int = 0
    refusals: list[str] = field(default_factory=list)


def verify(
    operations: Sequence[Operation], excerpt: Excerpt, shown: Sequence[Memory], state: State, now: datetime
) -> Verdict:
    """Raises Conflict if a memory that an operation names has changed since the judge saw it."""
    verdict = Verdict()
    seen = {memory.id: memory for memory in shown}
    written: dict[str, Memory] = {}
    for operation in operations:
        target = seen.get(operation.target or "")
        if target and state[Memory].get(target.id) != target:
            raise Conflict("A memory changed while it was being judged.", "Run `byheart curate` again.")
        index = _find(operation, excerpt)
        if operation.verb is Verb.NOOP and not (target and index is not None):
            verdict.noop += 1
        elif index is None:
            verdict.refusals.append("its quote is not in the transcript")
        elif refusal := _refusal(operation, excerpt, excerpt.turns[index], target):
            verdict.refusals.append(refusal)
        else:
            target = written.get(target.id, target) if target else None
            changes = _apply(operation, excerpt, index, target, state, written, now, verdict)
            for record, action in changes:
                written[record.id] = record
                verdict.changes.append(Change(record, action, shorten(operation.reason, 200)))
    return verdict


def _find(operation: Operation, excerpt: Excerpt) -> int | None:
    """The turn in which the quote stands. The person's comes first, then the latest."""
    quote = one_line(operation.quote)
    found = [
        i
        for i in (range(len(excerpt.turns)) if operation.turn is None else [operation.turn])
        if quote and quote in one_line(excerpt.turns[i].quotable)
    ]
    if len(quote.encode()) < _SHORTEST_QUOTE:
        found = [i for i in found if one_line(excerpt.turns[i].text).startswith(quote)]
    return max(found, key=lambda i: (excerpt.turns[i].speaker is Speaker.PERSON, i), default=None)


def _refusal(operation: Operation, excerpt: Excerpt, turn: Turn, target: Memory | None) -> str | None:
    if operation.target and target is None:
        return "it names a memory that was not shown"
    if operation.verb is Verb.UPDATE and target is None:
        return "it names no memory to update"
    if operation.verb in (Verb.ADD, Verb.UPDATE):
        if not 0 < len(operation.text.strip()) <= LONGEST_TEXT:
            return "its text is empty or too long"
        spoken = " ".join(t.target if t.speaker is Speaker.TOOL and not t.failed else t.quotable for t in excerpt.turns)
        if any(address.rstrip(".,…") not in spoken for address in _ADDRESS.findall(operation.text)):
            return "it holds an address that only a tool's output gave"
    if turn.speaker is Speaker.PERSON and one_line(operation.quote) in one_line(own_words(turn.text)):
        return None
    if operation.verb is Verb.DELETE or operation.everywhere or _ORDER.search(operation.text):
        return "an instruction or a deletion needs the person's own words"
    if target and operation.verb is Verb.UPDATE and not _is_hearsay(target):
        return "only the person can overturn what the person said"
    if turn.speaker is Speaker.ASSISTANT:
        allowed = operation.category in (Category.CASE, Category.ENTITY, Category.EVENT)
    else:
        troubled = turn.speaker is Speaker.PERSON or (turn.tool == SHELL and any(t.failed for t in excerpt.turns))
        allowed = operation.category is Category.CASE and troubled
    return None if allowed else f"a {operation.category} needs the person's own words"


def _is_hearsay(memory: Memory) -> bool:
    return bool(memory.receipts) and all(receipt.speaker is not Speaker.PERSON for receipt in memory.receipts)


def _apply(
    operation: Operation,
    excerpt: Excerpt,
    index: int,
    target: Memory | None,
    state: State,
    written: dict[str, Memory],
    now: datetime,
    verdict: Verdict,
) -> list[tuple[Memory, str]]:
    receipt = _receipt(operation, excerpt, index)
    if operation.verb is Verb.DELETE and target:
        if not target.live or target.protected or target.last_said > receipt.said_at:
            verdict.noop += 1
            return []
        verdict.deleted += 1
        return [(retired(replace(target, receipts=(*target.receipts, receipt)), receipt.said_at), "withdrawn")]

    memory = _memory(operation, excerpt, receipt, now) if operation.verb is not Verb.NOOP else None
    if memory is None or (operation.verb is not Verb.DELETE and (twin := _known(memory, receipt, state))):
        verdict.noop += 1
        known = target if memory is None else twin
        if known is None:
            return []
        known = written.get(known.id, known)
        # The person gave the cure in words; the failure that it cured says when to bring it up.
        return _repeated(replace(known, error=known.error or operation.error), receipt, operation.tentative)
    if operation.verb is Verb.DELETE:
        verdict.noop += 1
        withdrawal = replace(retired(memory, receipt.said_at), is_withdrawal=True)
        return [] if memory.id in state[Memory] else [(with_free_slug(withdrawal, state, written), "withdrawn")]

    fresh = memory.id not in written
    memory = written.get(memory.id) or with_free_slug(memory, state, written)
    if target is None or operation.verb is Verb.ADD or target.protected:
        verdict.added += fresh and not operation.tentative
        return [(memory, "added")] if fresh else []
    if target.last_said > receipt.said_at or (not target.live and (target.retired_at or now) > receipt.said_at):
        verdict.noop += 1  # It was read later but said earlier, so it goes straight into history.
        return [(retired(memory, target.said_at, target), "outdated")] if fresh else []
    verdict.updated += fresh
    replaced = [(retired(target, receipt.said_at, memory), "superseded")] if target.live else []
    return [(memory, "added")] * fresh + replaced


def _memory(operation: Operation, excerpt: Excerpt, receipt: Receipt, now: datetime) -> Memory:
    memory = new_memory(
        operation.text or receipt.quote,
        operation.category,
        None if operation.everywhere else excerpt.project,
        now,
        name=operation.name,
        said_at=receipt.said_at,
        identity=receipt.turn,
    )
    importance = min(1.0, max(0.0, operation.importance))
    return replace(
        memory,
        importance=importance,
        source=excerpt.source,
        receipts=(receipt,),
        command=operation.command,
        error=operation.error,
        status=Status.CANDIDATE if operation.tentative else Status.ACTIVE,
        branch=branch_of(memory, next(turn for turn in excerpt.turns if turn.id == receipt.turn)),
    )


def branch_of(memory: Memory, turn: Turn) -> str | None:
    """For the moment. Anchoring then frees it unless what it names really is the branch's own."""
    bindable = turn.branch not in ("", "main", "master", "HEAD") and may_follow_a_branch(memory)
    repository = find_repository(Path(turn.cwd)) if bindable else None
    return turn.branch if repository and (repository.root / ".git/logs").exists() else None


def _known(memory: Memory, receipt: Receipt, state: State) -> Memory | None:
    """The memory that these very words gave before, in whatever wording and status, or a live one with this text."""
    if memory.id in state[Memory]:
        return state[Memory][memory.id]
    for other in state.visible_in(memory.project):
        for earlier in other.receipts:
            if earlier.turn == receipt.turn and (earlier.quote in receipt.quote or receipt.quote in earlier.quote):
                if not other.is_withdrawal and (other.live or earlier is other.receipts[0]):
                    return other
    return twin_of(memory, state)


def _repeated(memory: Memory, receipt: Receipt, tentative: bool) -> list[tuple[Memory, str]]:
    if not memory.live or memory.pinned or any(earlier.turn == receipt.turn for earlier in memory.receipts):
        return []
    again = replace(memory, receipts=(*memory.receipts[: MOST_RECEIPTS - 1], receipt))
    if memory.status is Status.ACTIVE:
        return [
            (
                replace(again, importance=max(memory.importance, min(0.95, round(memory.importance + 0.1, 2)))),
                "repeated",
            )
        ]
    in_time = abs(receipt.said_at - memory.said_at) <= timedelta(days=CANDIDATE_DAYS)
    if not tentative or (in_time and receipt.source.session != memory.source.session):
        return [(replace(again, status=Status.ACTIVE, importance=0.6), "promoted")]
    return [
        (
            again if in_time else replace(again, said_at=max(memory.said_at, receipt.said_at), source=receipt.source),
            "repeated",
        )
    ]


def _receipt(operation: Operation, excerpt: Excerpt, index: int) -> Receipt:
    turn = excerpt.turns[index]
    exact = re.search(r"\s+".join(map(re.escape, operation.quote.split())), turn.quotable)
    before = excerpt.turns[index - 1] if index else None
    lead = turn.target or (before.target or before.text[-300:] if before else "")
    quote = (exact[0] if exact else operation.quote)[:LONGEST_QUOTE]
    return Receipt(quote, turn.speaker, turn.at, excerpt.source, turn.id, excerpt.origin, shorten(one_line(lead), 300))
