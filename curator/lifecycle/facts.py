"""Facts in time: a subject and a predicate have one object at any moment. A fact is a memory with a triple."""

from datetime import datetime

from msgspec.structs import replace

from curator.clock import in_utc
from curator.errors import BadUsage
from curator.language.redaction import redact
from curator.language.text import one_line
from curator.lifecycle.correcting import reworded
from curator.lifecycle.fact_line import others_in_line, placed, topic
from curator.lifecycle.revising import Revision, revise
from curator.lifecycle.saving import Note
from curator.model import Action, Category, Change, Fact, Memory, Run, Status
from curator.model.making import new_memory
from curator.model.requests import Scope
from curator.recall.scope import Visibility
from curator.store import projects
from curator.store.finding import with_free_slug
from curator.store.state import State
from curator.store.store import Store

Triple = tuple[str, str, str]

# Any time zone can still show these.
_YEARS = (2, 9998)


def add_fact(store: Store, scope: Scope | None, triple: Triple, since: datetime | None) -> Memory:
    """It closes the one before it. Dated into the past, it is itself closed by the one after."""
    (fact, stated), now = _redacted(triple), store.clock()
    start, added = _checked(since), list[Memory]()

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder) if scope else None
        memory = new_memory(stated, Category.ENTITY, project.name if project else None, now, said_at=start)
        memory = with_free_slug(replace(memory, fact=fact, importance=0.6), state)
        line = others_in_line(memory, state)
        added[:] = [m for m in line if m.believed_at(memory.said_at) and m.fact and m.fact.object == fact.object]
        if added:
            return []
        added[:] = placed(memory, line)
        closing = [Change(closed, Action.SUPERSEDED, "a later fact") for closed in added[1:]]
        return [*projects.enrol(state, project), Change(added[0], Action.SAVED), *closing]

    store.commit(Run.new("fact"), decide)
    return added[0]


def corrected(triple: Triple | None, since: datetime | None) -> Revision:
    """For a fact that was put down wrongly. One that has changed is added."""
    fact, stated = _redacted(triple) if triple else (None, "")

    def revision(memory: Memory, state: State) -> Memory:
        if fact not in (_fact_of(memory), None):
            memory = replace(reworded(Note(stated))(memory, state), fact=fact)
        return replace(memory, said_at=_checked(since) or memory.said_at)

    return revision


def end(store: Store, ref: str) -> Memory:
    """It is no longer true, and nothing has taken its place."""
    now = store.clock()

    def ended(memory: Memory, _: State) -> Memory:
        if not (_fact_of(memory) and memory.holds_at(now)):
            raise BadUsage(f"{memory.id[:8]} does not hold now.", "Forget it if it was never true.")
        return replace(memory, status=Status.SUPERSEDED, superseded_by=None, retired_at=now)

    return revise(store, [ref], Action.ENDED, ended, "fact")[0]


def facts(state: State, visible: Visibility, *, at: datetime | None) -> list[Memory]:
    """Those that hold at that time. With none, also those that are closed or yet to begin."""
    found = [
        m for m in visible.memories(state) if m.fact and (m.believed_at(at) if at else m.status is not Status.FORGOTTEN)
    ]
    return sorted(found, key=lambda memory: (topic(_fact_of(memory)), memory.project or "", memory.said_at))


def _checked(since: datetime | None) -> datetime | None:
    if since and not _YEARS[0] <= since.year <= _YEARS[1]:
        raise BadUsage(f"The year {since.year} is out of range.", f"Give one from {_YEARS[0]} to {_YEARS[1]}.")
    return since and in_utc(since)


def _fact_of(memory: Memory) -> Fact:
    if memory.fact is None:
        raise BadUsage(f"{memory.id[:8]} is not a fact.", "`byheart fact list` shows them.")
    return memory.fact


def _redacted(triple: Triple) -> tuple[Fact, str]:
    """With its text."""
    whole = redact("\t".join(map(one_line, triple)).replace("\t", " \t ")).split(" \t ")
    if len(whole) != 3 or not all(whole):
        raise BadUsage(
            "A fact needs a subject, a predicate and an object.",
            "For example: byheart fact add staging listens_on 6432",
        )
    stated = redact(" ".join(whole))
    return Fact(whole[0], whole[1], whole[2] if stated.endswith(whole[2]) else "[REDACTED]"), stated
