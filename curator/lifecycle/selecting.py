"""Choosing many memories at once, to forget or to erase them. All pure."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from curator.errors import BadUsage
from curator.language.query import Query
from curator.language.terms import index_terms
from curator.lifecycle.runs import Work
from curator.model import Memory, Status


@dataclass(frozen=True)
class Selection:
    """A memory must meet each condition that is given."""

    query: Query | None = None
    session: str | None = None
    work: Work | None = None
    since: datetime | None = None

    def __post_init__(self) -> None:
        if self.query and not (self.query.words or self.query.prefixes):
            raise BadUsage("The query has no words to look for.", 'For example: byheart forget --query "old proxy"')

    def among(self, memories: Iterable[Memory]) -> list[Memory]:
        made = _made_by(self.work) if self.work else None
        return [memory for memory in memories if self._admits(memory) and (made is None or memory.id in made)]

    def _admits(self, memory: Memory) -> bool:
        if memory.derived or memory.erased or (self.since and memory.said_at < self.since):
            return False
        # What was said in another session too still holds.
        sessions = {memory.source.session, *(receipt.source.session for receipt in memory.receipts)} - {None}
        if self.session is not None and sessions != {self.session}:
            return False
        return self.query is None or _has_every_word(self.query, f"{memory.text}\n{memory.detail or ''}")


def _has_every_word(query: Query, text: str) -> bool:
    """Never by meaning, or by some of the words as `search` does: a near miss would be forgotten too."""
    return query.matches(text) if query.is_strict else set(query.words) <= set(index_terms(text))


def _made_by(work: Work) -> set[str]:
    """Its new memories and guesses, and the guesses that it made active."""
    return {
        step.change.record.key
        for step in work.memory_steps
        if step.before is None
        or (isinstance(step.before, Memory) and step.before.status is Status.CANDIDATE and step.verb == "added")
    }
