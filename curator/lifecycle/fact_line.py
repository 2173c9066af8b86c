"""The facts of one subject and predicate stand in a line, each closed by the next. All pure."""

from collections.abc import Iterable
from datetime import datetime
from itertools import pairwise

from msgspec.structs import replace

from curator.model import Fact, Memory, Status
from curator.model.making import reopened, retired
from curator.model.memory import OTHER_TOOLS
from curator.store.state import State


def topic(fact: Fact) -> tuple[str, ...]:
    return fact.subject.casefold(), fact.predicate.casefold().replace("_", " ")


def others_in_line(memory: Memory, state: State) -> list[Memory]:
    return [
        other
        for other in state.memories_of(memory.project)
        if other.id != memory.id and other.status is not Status.FORGOTTEN and _line(other) == _line(memory)
    ]


def placed(memory: Memory, line: list[Memory]) -> list[Memory]:
    """The fact, closed by the one after it, and then the one that it closes."""
    if memory.superseded_by or (memory.retired_at and memory.retired_at <= memory.said_at):
        memory = reopened(memory)
    after = min((m for m in line if m.said_at > memory.said_at), key=lambda m: m.said_at, default=None)
    if after and not (memory.retired_at and memory.retired_at < after.said_at):
        memory = retired(memory, after.said_at, after)
    return [memory, *(retired(m, memory.said_at, memory) for m in line if m.believed_at(memory.said_at))]


def mended(before: Memory, after: Memory, state: State, now: datetime) -> list[Memory]:
    """A changed memory, and then the facts that change with it.

    Forgetting a fact that has begun brings no older one back, since that had stopped being true.
    """
    if not _keeps_to_its_line(after):
        return [after]
    if after.status is Status.FORGOTTEN:
        return [after, *(_without(before, state) if before.said_at > now else ())]
    was_misplaced = _line(before)[1:] != _line(after)[1:] or before.said_at != after.said_at
    if not (was_misplaced or before.project != after.project or (after.live and not before.live)):
        return [after]
    left = {memory.id: memory for memory in _without(before, state)} if was_misplaced else {}
    if not was_misplaced:  # In another project it still ends when it did.
        after = replace(after, superseded_by=None)
    memory, *closed = placed(after, [left.get(other.id, other) for other in others_in_line(after, state)])
    return [memory, *(left | {other.id: other for other in closed}).values()]


def overlaps_closed(changed: Iterable[Memory], state: State) -> list[Memory]:
    """In the lines of those facts, each that lasts into the next one's time, closed by that one."""
    closed = []
    for memory in {_line(m): m for m in changed if _keeps_to_its_line(m)}.values():
        own = state[Memory].get(memory.id)
        line = others_in_line(memory, state) + ([own] if own and own.status is not Status.FORGOTTEN else [])
        for first, second in pairwise(sorted(line, key=lambda m: (m.said_at, m.created_at))):
            if first.believed_at(second.said_at):
                closed.append(retired(first, second.said_at, second))
    return closed


def reread(fact: Fact, old: str, new: str) -> Fact:
    """The triple of a fact whose text was reworded. Unless one part alone was exchanged, all of it is the object."""
    for name in ("object", "predicate", "subject"):
        head, part, tail = old.rpartition(getattr(fact, name))
        value = new[len(head) : len(new) - len(tail)].strip()
        # Words put beside a subject or a predicate may turn it round: "staging no longer listens on 6432".
        if part and value and new.startswith(head) and new.endswith(tail) and (name == "object" or part not in value):
            return replace(fact, **{name: value})
    return replace(fact, object=new)


def _without(gone: Memory, state: State) -> list[Memory]:
    """The one before it lasts as long as it did."""
    if gone.status is Status.FORGOTTEN:
        return []
    return [
        replace(other, status=gone.status, superseded_by=gone.superseded_by, retired_at=gone.retired_at)
        for other in others_in_line(gone, state)
        if other.superseded_by == gone.id
    ]


def _keeps_to_its_line(memory: Memory) -> bool:
    """Another tool's graph may give one subject and predicate many objects at once."""
    return bool(memory.fact) and memory.source.agent not in OTHER_TOOLS


def _line(memory: Memory) -> tuple[str | None, ...]:
    return (memory.project, *topic(memory.fact)) if memory.fact else ()
