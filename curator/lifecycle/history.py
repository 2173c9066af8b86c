"""Why a memory is there, and all that has happened to it."""

from datetime import datetime

from msgspec import Struct

from curator.model import Action, Link, Memory, Relation, Source, Speaker, Status
from curator.model.views import MemoryView
from curator.store.finding import BY_SUCCESSOR, LINKS_BY_END, find
from curator.store.state import COMMITS_BY_RECORD, address
from curator.store.store import Store


class Event(Struct, frozen=True):
    at: datetime
    run: str
    actor: str
    action: Action
    reason: str
    text: str
    status: Status


class Quote(Struct, frozen=True):
    quote: str
    speaker: Speaker
    said_at: datetime
    source: Source
    origin: str
    prompted_by: str
    # An agent has reworded the memory since.
    outworded: bool
    turn: str


class Neighbour(Struct, frozen=True):
    relation: str
    outgoing: bool
    reason: str
    weight: float
    memory: MemoryView


class Why(Struct, frozen=True):
    memory: MemoryView
    evidence: list[Quote]
    history: list[Event]
    links: list[Neighbour]


def why(store: Store, ref: str) -> Why:
    state = store.read()
    memory = find(state, ref)
    events = [
        Event(made.at, made.run.id, made.run.actor, change.action, change.reason, record.text, record.status)
        for entry in store.entries([commit.seq for commit in state.find(COMMITS_BY_RECORD, address(memory))])
        for change in entry.changes
        if isinstance(record := change.record, Memory) and record.id == memory.id
        for made in [change.made or entry]
    ]
    replaced = [*state.find(BY_SUCCESSOR, memory.id), *([memory] if memory.superseded_by else ())]
    successions = [Link(older.superseded_by or "", older.id, Relation.SUPERSEDES) for older in replaced]
    links = [
        Neighbour(link.relation, link.source == memory.id, link.reason, link.weight, MemoryView.of(other))
        for link in (*successions, *state.find(LINKS_BY_END, memory.id))
        if (other := state[Memory].get(link.target if link.source == memory.id else link.source))
    ]
    return Why(MemoryView.of(memory), quotes_of(memory), events, links)


def quotes_of(memory: Memory) -> list[Quote]:
    return [
        Quote(r.quote, r.speaker, r.said_at, r.source, r.origin, r.prompted_by, r.outworded, r.turn)
        for r in memory.receipts
    ]
