"""Why a memory is there, and all that has happened to it."""

from datetime import datetime

from msgspec import Struct

from curator.curator import Curator
from curator.lifecycle.memories import find
from curator.model import Link, Memory, Source, Speaker, Status
from curator.views import MemoryView


class Event(Struct, frozen=True):
    at: datetime
    run: str
    actor: str
    action: str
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


def why(curator: Curator, ref: str) -> Why:
    state = curator.store.read()
    memory = find(state, ref)
    events = [
        Event(made.at, made.run.id, made.run.actor, change.action, change.reason, record.text, record.status)
        for entry in curator.store.entries()
        for change in entry.changes
        if isinstance(record := change.record, Memory) and record.id == memory.id
        for made in [change.made or entry]
    ]
    successions = [Link(m.superseded_by, m.id, "supersedes") for m in state[Memory].values() if m.superseded_by]
    links = [
        Neighbour(link.relation, link.source == memory.id, link.reason, link.weight, MemoryView.of(other))
        for link in (*successions, *state[Link].values())
        if memory.id in (link.source, link.target)
        and (other := state[Memory].get(link.target if link.source == memory.id else link.source))
    ]
    quotes = [Quote(r.quote, r.speaker, r.said_at, r.source, r.origin, r.prompted_by) for r in memory.receipts]
    return Why(MemoryView.of(memory), quotes, events, links)
