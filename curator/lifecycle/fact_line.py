"""The facts of one subject and predicate stand in a line, each closed by the next. All pure."""

from datetime import datetime

from msgspec.structs import replace

from curator.model import Fact, Memory, Status
from curator.model.making import reopened, retired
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
    if not after.fact:
        return [after]
    if after.status is Status.FORGOTTEN:
        return [after, *(_without(before, state) if before.said_at > now else ())]
    has_moved = (_line(before), before.said_at) != (_line(after), after.said_at)
    if not (has_moved or (after.live and not before.live)):
        return [after]
    left = {memory.id: memory for memory in _without(before, state)} if has_moved else {}
    memory, *closed = placed(after, [left.get(other.id, other) for other in others_in_line(after, state)])
    return [memory, *(left | {other.id: other for other in closed}).values()]


def reread(fact: Fact, old: str, new: str) -> Fact:
    """The triple of a fact whose text was reworded. Where the new words give no object, they all are."""
    head, between, tail = new.partition(f" {fact.predicate} ")
    if between and tail.strip():
        return replace(fact, subject=head.strip(), object=tail.strip())
    for name in ("object", "predicate", "subject"):
        head, part, tail = old.rpartition(getattr(fact, name))
        if part and new.startswith(head) and new.endswith(tail) and (value := new[len(head) : len(new) - len(tail)]):
            return replace(fact, **{name: value.strip()})
    return fact if fact.object in (word.strip(".,;") for word in new.split()) else replace(fact, object=new)


def _without(gone: Memory, state: State) -> list[Memory]:
    """The one before it lasts as long as it did."""
    if gone.status is Status.FORGOTTEN:
        return []
    return [
        replace(other, status=gone.status, superseded_by=gone.superseded_by, retired_at=gone.retired_at)
        for other in others_in_line(gone, state)
        if other.superseded_by == gone.id
    ]


def _line(memory: Memory) -> tuple[str | None, ...] | None:
    return (memory.project, *topic(memory.fact)) if memory.fact else None
