"""Facts in time: a subject and a predicate have one object at any moment. A fact is a memory with a triple."""

from datetime import datetime

from msgspec.structs import replace

from curator.errors import BadUsage
from curator.language.redaction import redact
from curator.language.text import one_line
from curator.model import Action, Category, Change, Fact, Memory, Run, Status
from curator.model.making import new_memory, retired
from curator.model.requests import Scope
from curator.recall.scope import Visibility
from curator.store import projects
from curator.store.finding import with_free_slug
from curator.store.state import State
from curator.store.store import Store


def add_fact(store: Store, scope: Scope | None, triple: tuple[str, str, str], since: datetime | None) -> Memory:
    """It closes the one before it. Dated into the past, it is itself closed by the one after."""
    whole = redact("\t".join(map(one_line, triple)).replace("\t", " \t ")).split(" \t ")
    if len(whole) != 3 or not all(whole):
        raise BadUsage(
            "A fact needs a subject, a predicate and an object.",
            "For example: byheart fact add staging listens_on 6432",
        )
    stated = redact(" ".join(whole))
    fact, now = Fact(whole[0], whole[1], whole[2] if stated.endswith(whole[2]) else "[REDACTED]"), store.clock()
    added: list[Memory] = []

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder) if scope else None
        memory = new_memory(stated, Category.ENTITY, project.name if project else None, now, said_at=since)
        line = [
            m
            for m in state.memories_of(memory.project)
            if m.fact and _topic(m.fact) == _topic(fact) and m.status is not Status.FORGOTTEN
        ]
        before = next((m for m in line if m.believed_at(memory.said_at)), None)
        after = min((m for m in line if m.said_at > memory.said_at), key=lambda m: m.said_at, default=None)
        if before and before.fact and before.fact.object == fact.object:
            added[:] = [before]
            return []
        memory = with_free_slug(replace(memory, fact=fact, importance=0.6), state)
        added[:] = [retired(memory, after.said_at, after) if after else memory]
        closing = [Change(retired(before, memory.said_at, memory), Action.SUPERSEDED, "a later fact")] if before else []
        return [*projects.enrol(state, project), Change(added[0], Action.SAVED), *closing]

    store.commit(Run.new("fact"), decide)
    return added[0]


def facts(state: State, visible: Visibility, *, closed_too: bool, as_of: datetime | None) -> list[Memory]:
    found = [
        m
        for m in visible.memories(state)
        if m.fact and (m.believed_at(as_of) if as_of else m.live or (closed_too and m.status is Status.SUPERSEDED))
    ]
    return sorted(found, key=lambda memory: (_topic(memory.fact) if memory.fact else (), memory.said_at))


def _topic(fact: Fact) -> tuple[str, ...]:
    return fact.subject.casefold(), fact.predicate.casefold().replace("_", " ")
