"""Reading a session, or a document, in the archive."""

from msgspec import Struct

from curator.errors import NotFound
from curator.index.indexes import Indexes
from curator.model import Memory, Passage
from curator.model.views import PassageView


class Conversation(Struct, frozen=True):
    """`offset` of its `total` passages come before these. `here` has the ids of those that were asked for."""

    items: list[PassageView]
    total: int
    offset: int
    here: list[str]


def around_passage(indexes: Indexes, passage: Passage, reach: int = 2) -> tuple[list[Passage], list[Passage]]:
    thread = _thread(indexes, passage)
    at = [other.n for other in thread].index(passage.n)
    return thread[max(0, at - reach) : at], thread[at + 1 : at + 1 + reach]


def conversation_of(indexes: Indexes, memory: Memory) -> list[Passage]:
    """The passages around a memory's first quote, if the archive has them."""
    for receipt in memory.receipts[:1]:
        if passage := next((p for p in _where(indexes, "turn", receipt.turn) if receipt.quote[:60] in p.text), None):
            before, after = around_passage(indexes, passage)
            return [*before, passage, *after]
    return []


def conversation(indexes: Indexes, ref: str, *, offset: int | None, limit: int) -> Conversation:
    """Of a passage, a turn or a session, by its id. With no `offset` it starts a little before what was named."""
    named = _where(indexes, "key", ref) or _where(indexes, "turn", ref)
    thread = _thread(indexes, named[0]) if named else _where(indexes, "session", ref)
    if not thread:
        raise NotFound("The archive does not have this conversation.", "It may be switched off, or have expired.")
    here = [passage.id for passage in named]
    if offset is None:
        offset = max(0, next((i for i, passage in enumerate(thread) if passage.id in here), 0) - limit // 3)
    shown = [PassageView.of(passage) for passage in thread[offset : offset + limit]]
    return Conversation(shown, len(thread), offset, here)


def _thread(indexes: Indexes, passage: Passage) -> list[Passage]:
    session = passage.source.session
    return _where(indexes, "session", session) if session else _where(indexes, "origin", passage.origin)


def _where(indexes: Indexes, column: str, value: str) -> list[Passage]:
    found = indexes.archive.where(lambda col, lit: col(column) == lit(value))
    return sorted(found, key=lambda passage: (passage.said_at, passage.n))
