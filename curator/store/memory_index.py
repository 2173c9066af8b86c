"""The text index of the memories, kept in step with the state."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from curator.model import Memory
from curator.recall.terms import index_terms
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
        query: Callable[[], Any],
        projects: Collection[str | None] | None,
        admits: Callable[[Memory], bool],
        limit: int,
    ) -> list[tuple[Memory, float]]:
        """The best admitted memories of those projects by BM25. `query` is built once LanceDB is loaded."""

        def work() -> list[tuple[Memory, float]]:
            self._sync(state)
            if not (table := self._shelf.open(TABLE)):
                return []
            from lancedb.expr import col

            where = None if projects is None else col("project").isin([project or "" for project in projects])
            wanted = 2 * limit
            while True:
                rows = text_index.best(table, query(), where, wanted)
                scores = {key.partition(":")[0]: score for key, score in reversed(rows)}
                found = [(m, score) for key, score in scores.items() if (m := state[Memory].get(key)) and admits(m)]
                if len(found) >= limit or len(rows) < wanted:
                    return sorted(found, key=lambda pair: (-pair[1], pair[0].id))[:limit]
                wanted *= 8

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
                self._shelf.add(TABLE, _rows(new), text_index.prepare)
            if gone or new:
                self._shelf.tidy(TABLE, now=bool(table) and len(new) > _MOST_UNINDEXED)
            self._synced = (memories, self._shelf.stamp(TABLE))

    def _is_current(self, memories: Mapping[str, Memory]) -> bool:
        return self._synced[0] is memories and self._synced[1] == self._shelf.stamp(TABLE)

    def _key(self, memory: Memory) -> str:
        """The id, and a digest of what is indexed, so that an edited memory gets a new row."""
        known = self._keys.get(memory.id)
        if known is None or known[0] is not memory:
            known = self._keys[memory.id] = (memory, f"{memory.id}:{digest(memory.project, _text(memory), length=8)}")
        return known[1]


def _text(memory: Memory) -> str:
    name = "" if memory.text.startswith(memory.name.rstrip("…")) else memory.name
    return " ".join((memory.text, name, *memory.tags, (memory.detail or "")[:_DETAIL_CHARACTERS], memory.error))


def _rows(memories: Mapping[str, Memory]) -> Any:
    import pyarrow as pa

    return pa.table(
        {
            "key": list(memories),
            "project": [memory.project or "" for memory in memories.values()],
            text_index.TERMS: [" ".join(index_terms(_text(memory))) for memory in memories.values()],
        }
    )
