"""The text index of the memories, kept in step with the state."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from curator.language.terms import index_terms
from curator.model import Memory
from curator.recall.query import Query
from curator.store import text_index
from curator.store.shelf import Shelf
from curator.store.state import State
from curator.text import digest

TABLE = "memories"
_DETAIL_CHARACTERS = 4000
# Rows outside the index are scanned on every query.
_MOST_UNINDEXED = 100


class MemoryIndex:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self._synced: tuple[Mapping[str, Memory] | None, str] = (None, "")
        self._keys: dict[str, tuple[Memory, str]] = {}

    def match(
        self,
        state: State,
        query: Query,
        owners: Collection[str | None] | None,
        admits: Callable[[Memory], bool],
        limit: int,
    ) -> list[tuple[Memory, float]]:
        """The best admitted memories of those projects, by BM25."""

        def admit(keys: list[str]) -> dict[str, str]:
            return {
                key: memory.id
                for key in keys
                if (memory := state[Memory].get(key.partition(":")[0])) and admits(memory)
            }

        def work() -> list[tuple[Memory, float]]:
            self._sync(state)
            if not (table := self._shelf.open(TABLE)):
                return []
            from lancedb.expr import col

            where = None if owners is None else col("project").isin([owner or "" for owner in owners])
            return [
                (state[Memory][key], score)
                for key, score in text_index.best(table, "key", query, where, limit, admit).items()
            ]

        return self._shelf.attempt(TABLE, work) if state[Memory] else []

    def sync(self, state: State) -> None:
        self._shelf.attempt(TABLE, lambda: self._sync(state))

    def _sync(self, state: State) -> None:
        memories = state[Memory]
        if self._is_current(memories):
            return
        with self._shelf.writing():
            if self._is_current(memories):
                return
            wanted = {self._key(memory): memory for memory in memories.values()}
            table = self._shelf.open(TABLE)
            held = set(table.search().select(["key"]).limit(None).to_arrow()["key"].to_pylist()) if table else set()
            if table and not table.list_indices():
                text_index.prepare(table)
            if gone := sorted(held - wanted.keys()):
                from lancedb.expr import col

                table.delete(col("key").isin(gone))  # type: ignore[union-attr]
            if new := {key: memory for key, memory in wanted.items() if key not in held}:
                added = self._shelf.add(TABLE, _rows(new))
                if table is None:
                    text_index.prepare(added)
            if gone or new:
                self._shelf.tidy(TABLE, now=bool(table) and len(new) > _MOST_UNINDEXED)
            self._synced = (memories, self._shelf.stamp(TABLE))

    def _is_current(self, memories: Mapping[str, Memory]) -> bool:
        return self._synced[0] is memories and self._synced[1] == self._shelf.stamp(TABLE)

    def _key(self, memory: Memory) -> str:
        """The id, and a digest of what is indexed, so that an edited memory gets a new row."""
        known = self._keys.get(memory.id)
        if known is None or known[0] is not memory:
            known = self._keys[memory.id] = (
                memory,
                f"{memory.id}:{digest(memory.project, searchable(memory), length=8)}",
            )
        return known[1]


def searchable(memory: Memory) -> str:
    name = "" if memory.text.startswith(memory.name.rstrip("…")) else memory.name
    return " ".join((memory.text, name, *memory.tags, (memory.detail or "")[:_DETAIL_CHARACTERS], memory.error))


def _rows(memories: Mapping[str, Memory]) -> Any:
    import pyarrow as pa

    return pa.table(
        {
            "key": list(memories),
            "project": [memory.project or "" for memory in memories.values()],
            text_index.TERMS: [" ".join(index_terms(searchable(memory))) for memory in memories.values()],
        }
    )
