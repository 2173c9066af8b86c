"""The passages' vectors: a LanceDB table for each model, filled in order, so that it can stop and go on anywhere."""

from collections.abc import Callable
from functools import partial
from typing import Any

from curator.index.archive import TABLE, Archive, filter_columns
from curator.index.embedder import Vectors
from curator.index.tables import IndexTables, highest
from curator.index.word_signs import WordEmbedder
from curator.model import Passage

_BATCH = 256
# Below this an exact search is quick enough.
INDEX_FROM = 20_000
# Set on benchmarks/archive.py.
_PROBES = 12
_ROWS_PER_PARTITION = 1024


class PassageVectors:
    def __init__(
        self,
        archive: Archive,
        tables: IndexTables,
        space: str,
        embed: Callable[[list[str]], Vectors | None],
        *,
        words: WordEmbedder | None,
    ) -> None:
        """With `words`, each row also has the signs of its words' vectors."""
        self.table = f"{TABLE}-{space}-words" if words else f"{TABLE}-{space}"
        self._words = words
        self._archive = archive
        self._tables = tables
        self._embed = embed
        self._missing: tuple[tuple[str, str], list[int]] = (("?", ""), [])

    def missing(self) -> list[int]:
        def look(passages: Any) -> list[int]:
            from lancedb.expr import col, lit

            stamps = (self._tables.stamp(TABLE), self._tables.stamp(self.table))
            if stamps != self._missing[0]:
                done = self._tables.attempt(self.table, lambda: highest(self._tables.open(self.table), "n"))
                later = (col("n") > lit(done)) & (col("words_only") == lit(False))
                self._missing = (
                    stamps,
                    sorted(passages.search().where(later).select(["n"]).limit(None).to_arrow()["n"].to_pylist()),
                )
            return self._missing[1]

        return self._archive.query(look, [])

    def fill(self, most: int, advance: Callable[[int], None] = lambda _: None) -> int:
        numbers, done = self.missing()[:most], 0
        for start in range(0, len(numbers), _BATCH):
            passages = self._archive.where(lambda col, _, start=start: col("n").isin(numbers[start : start + _BATCH]))  # type: ignore[misc]
            if (vectors := self._embed([passage.text for passage in passages])) is None:
                break
            signs = [self.signs_of(passage.text) for passage in passages]
            self._tables.attempt(self.table, partial(self.add, passages, vectors, signs))
            done += len(passages)
            advance(len(passages))
        if done:
            self._tables.attempt(self.table, lambda: self.tidy(now=done > 8 * _BATCH))
        return done

    def add(self, passages: list[Passage], vectors: Vectors, signs: list[bytes]) -> None:
        import pyarrow as pa

        rows = pa.table(
            filter_columns(passages) | {"vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])}
        )
        if self._words:
            rows = rows.append_column("signs", pa.array(signs, pa.binary()))
        with self._tables.writing():
            done = highest(self._tables.open(self.table), "n")  # Another process may have been at the same ones.
            if skipped := sum(passage.n <= done for passage in passages):
                rows = rows.slice(skipped)
            if rows.num_rows:
                self._tables.add(self.table, rows, costly=True)

    def tidy(self, *, now: bool) -> None:
        """Build the approximate index once the table is large, and again each time that it has grown fourfold."""
        from lancedb.index import Bitmap, BTree, IvfSq

        with self._tables.writing():
            self._tables.tidy(self.table, now=now)
            if (table := self._tables.open(self.table)) and (rows := table.count_rows()) >= INDEX_FROM:
                name = f"vectors_{(rows // INDEX_FROM).bit_length() // 2}"
                if name not in (held := [index.name for index in table.list_indices()]):
                    for old in held:
                        table.drop_index(old)
                    table.create_index("project", config=Bitmap())
                    table.create_index("n", config=BTree())
                    partitions = max(rows // _ROWS_PER_PARTITION, int(rows**0.5))
                    config = IvfSq(distance_type="dot", num_partitions=partitions, max_iterations=15, sample_rate=64)
                    table.create_index("vector", config=config, name=name)

    def signs_of(self, text: str) -> bytes:
        """For a text that has just been embedded."""
        return self._words.word_signs(text) if self._words else b""

    def signs(self, numbers: list[int]) -> dict[int, bytes]:
        def look() -> dict[int, bytes]:
            if not (self._words and numbers and (table := self._tables.open(self.table))):
                return {}
            from lancedb.expr import col

            found = table.search().where(col("n").isin(numbers)).select(["n", "signs"]).limit(None).to_arrow()
            return dict(zip(found["n"].to_pylist(), found["signs"].to_pylist(), strict=True))

        return self._tables.attempt(self.table, look)

    def near(self, vector: Vectors, condition: Any, limit: int, *, exact: bool = False) -> dict[int, float]:
        """Cosines by passage number, best first."""

        def look() -> dict[int, float]:
            if not (table := self._tables.open(self.table)):
                return {}
            search = table.search(vector).distance_type("dot").nprobes(_PROBES).select(["n", "_distance"]).limit(limit)
            search = search.bypass_vector_index() if exact else search
            found = (search if condition is None else search.where(condition)).to_arrow()
            return {
                n: 1 - distance
                for n, distance in zip(found["n"].to_pylist(), found["_distance"].to_pylist(), strict=True)
            }

        return self._tables.attempt(self.table, look)
