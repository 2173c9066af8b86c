"""The text index of the memories, kept in step with the state."""

from collections.abc import Callable, Collection
from typing import Any

from curator.index import text_index
from curator.index.tables import IndexTables, highest
from curator.language.query import Query
from curator.language.terms import index_terms
from curator.model import Memory
from curator.store.state import State

_DETAIL_CHARACTERS = 4000
# Rows outside the index are scanned on every query.
_MOST_UNINDEXED = 100
# With more changes than this, the table is made anew.
_MOST_REPLACED = 5000


class MemoryTexts:
    """Each row has the number of the journal entry as of which it was written, so the table knows what it lacks."""

    def __init__(self, tables: IndexTables) -> None:
        self._tables = tables
        self._synced = ("", 0)

    def match(
        self,
        state: State,
        query: Query,
        owners: Collection[str | None] | None,
        admits: Callable[[Memory], bool],
        limit: int,
    ) -> list[tuple[Memory, float]]:
        """The best admitted memories of those projects, by BM25."""
        memories = state[Memory]

        def admit(keys: list[str]) -> dict[str, str]:
            return {key: key for key in keys if key in memories and admits(memories[key])}

        def work() -> list[tuple[Memory, float]]:
            self._sync(state)
            if not (table := self._tables.open(_name(state))):
                return []
            from lancedb.expr import col

            where = None if owners is None else col("project").isin([owner or "" for owner in owners])
            scores = text_index.best(table, "key", query, where, limit, admit)
            return [(memories[key], score) for key, score in scores.items()]

        return self._tables.attempt(_name(state), work) if memories else []

    def sync(self, state: State) -> None:
        self._tables.attempt(_name(state), lambda: self._sync(state))

    def _sync(self, state: State) -> None:
        name, (stamp, seq) = _name(state), self._synced
        if stamp and stamp == self._tables.stamp(name) and not state.memories_changed(seq):
            self._synced = (stamp, max(seq, state.seq))
            return
        with self._tables.writing():
            table = self._tables.open(name)
            if table is None or not table.list_indices():
                self._build(state, name)
            else:
                seq = seq if stamp == self._tables.stamp(name) else highest(table, "seq")
                self._update(state, name, table, state.memories_changed(seq))
            self._synced = (self._tables.stamp(name), state.seq)

    def _build(self, state: State, name: str) -> None:
        for other in self._tables.names():
            if other.startswith("memories"):
                self._tables.drop(other)
        if state[Memory]:
            text_index.prepare(self._tables.add(name, _rows(state[Memory].values(), state.seq)))

    def _update(self, state: State, name: str, table: Any, changed: set[str]) -> None:
        from lancedb.expr import col

        if len(changed) > _MOST_REPLACED:
            self._build(state, name)
        elif changed:
            table.delete(col("key").isin(sorted(changed)))
            if standing := [state[Memory][key] for key in sorted(changed) if key in state[Memory]]:
                self._tables.add(name, _rows(standing, state.seq))
            self._tables.tidy(name, now=len(changed) > _MOST_UNINDEXED)


def searchable(memory: Memory) -> str:
    name = "" if memory.text.startswith(memory.name.rstrip("…")) else memory.name
    return " ".join((memory.text, name, *memory.tags, (memory.detail or "")[:_DETAIL_CHARACTERS], memory.error))


def _name(state: State) -> str:
    return f"memories-{state.history}"


def _rows(memories: Collection[Memory], seq: int) -> Any:
    import pyarrow as pa

    return pa.table(
        {
            "key": [memory.id for memory in memories],
            "project": [memory.project or "" for memory in memories],
            "seq": [seq] * len(memories),
            text_index.TERMS: [" ".join(index_terms(searchable(memory))) for memory in memories],
        }
    )
