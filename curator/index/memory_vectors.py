"""The memories' vectors. They are few enough to compare exactly, in memory; a LanceDB table keeps them between runs."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from curator.errors import ByheartError, ModelUnavailable
from curator.index.embedder import Embedder, Vectors
from curator.index.tables import IndexTables
from curator.language.text import digest
from curator.model import Memory

_BATCH = 64
# No query here has to do with any of the statements.
_QUERIES = ("yaml parser", "how is the disk encrypted", "meeting notes", "thread deadlock", "what does the banner say")
_STATEMENTS = (
    "Bump the copyright year.",
    "The cache expires hourly.",
    "Never push to main.",
    "Rename the helper and update its callers.",
    "The build takes four minutes on a laptop.",
    "Add a column for the customer's country.",
    "The request times out behind the proxy.",
    "Keep functions short and well named.",
)


class MemoryVectors:
    def __init__(self, embedder: Embedder | None, tables: IndexTables, notify: Callable[[str], None]) -> None:
        self._embedder = embedder
        self._tables = tables
        self._notify = notify
        self.space = digest(embedder.name if embedder else "", length=8)
        self.table = f"vectors-{self.space}"
        self._known: dict[str, NDArray[np.floating]] = {}
        self._unsaved: set[str] = set()
        self._stamp = ""
        self._matrices: dict[str, tuple[Sequence[Memory], int, Vectors]] = {}
        self._lock = threading.RLock()
        self._floor: float | None = None

    def embed(self, texts: Sequence[str]) -> Vectors | None:
        """None, with a notice, while there is no model."""
        if self._embedder is None or not texts:
            return None
        try:
            return self._embedder.embed(texts)
        except ModelUnavailable as error:
            self._notify(f"{error.cause} Only text search works for now; vectors are filled in later. {error.hint}")
            return None

    def floor(self) -> float:
        """The cosine of a query to a text that has nothing to do with it: about 0.05 for MiniLM, and 0.75 for E5."""
        if self._floor is None and (vectors := self.embed(_QUERIES + _STATEMENTS)) is not None:
            self._floor = min(0.95, float((vectors[: len(_QUERIES)] @ vectors[len(_QUERIES) :].T).mean()))
        return self._floor or 0.0

    def missing(self, memories: Sequence[Memory]) -> list[str]:
        self._load()
        return list(dict.fromkeys(m.text for m in memories if digest(m.text) not in self._known))

    def fill(self, memories: Sequence[Memory], most: int, advance: Callable[[int], None] = lambda _: None) -> int:
        """Embed up to `most` of those that have no vector, newest first. Returns how many."""
        return self._make(self.missing(memories)[::-1][:most], advance)

    def add(self, memories: Sequence[Memory]) -> None:
        """For memories that are known to be new, so that the other vectors need not be read."""
        self._make([memory.text for memory in memories if digest(memory.text) not in self._known], lambda _: None)

    def _make(self, texts: list[str], advance: Callable[[int], None]) -> int:
        done = 0
        while done < len(texts) and (vectors := self.embed(batch := texts[done : done + _BATCH])) is not None:
            with self._lock:
                self._known.update(zip(map(digest, batch), vectors.astype(np.float16), strict=True))
                self._unsaved.update(map(digest, batch))
            done += len(batch)
            advance(len(batch))
            if len(self._unsaved) >= 2000:
                self.save()
        return done

    def matrix(self, memories: Sequence[Memory], width: int, most: int = 0) -> Vectors:
        """A row for each memory, zero where it has no vector.

        Pass the state's own lists: the result is kept for them.
        """
        self._load()
        kept = self._matrices.get(first := memories[0].id if memories else "")  # A list's new version replaces the old.
        if (
            kept is None
            or kept[0] is not memories
            or kept[1] != len(self._known)
            or (most and not kept[2].any(axis=1).all())
        ):
            self.fill(memories, most)
            zero = np.zeros(width, np.float32)
            rows = [self._known.get(digest(memory.text), zero) for memory in memories]
            kept = (memories, len(self._known), np.array(rows, np.float32).reshape(-1, width))
            with self._lock:
                self._matrices = dict([*list(self._matrices.items())[-7:], (first, kept)])
        return kept[2]

    def complete_matrix(self, memories: Sequence[Memory]) -> Vectors | None:
        """As `matrix`, after embedding every memory that has no vector. None while there is no model."""
        probe = self.embed([memory.text for memory in memories[:1]])
        return None if probe is None else self.matrix(memories, probe.shape[1], len(memories))

    def cosines(self, memories: Sequence[Memory], queries: Vectors, most: int = 0) -> Vectors:
        """Each memory's cosine to the query that it is closest to."""
        if not memories:
            return np.zeros(0, np.float32)
        best: Vectors = np.einsum("md,qd->qm", self.matrix(memories, queries.shape[1], most), queries).max(axis=0)
        return best

    def save(self) -> None:
        with self._lock:
            keys, self._unsaved = sorted(self._unsaved), set()
            if not keys:
                return
            vectors = np.array([self._known[key] for key in keys])
        import pyarrow as pa

        rows = pa.table({"key": keys, "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])})

        def write() -> None:
            with self._tables.writing():
                current = self._stamp == self._tables.stamp(self.table)
                self._tables.add(self.table, rows, costly=True)
                self._tables.tidy(self.table)
                self._stamp = self._tables.stamp(self.table) if current else ""

        with suppress(ByheartError):  # They are made again when they are next missed.
            self._tables.attempt(self.table, write)

    def _load(self) -> None:
        if self._stamp != self._tables.stamp(self.table):
            self._tables.attempt(self.table, self._read)

    def _read(self) -> None:
        stamp = self._tables.stamp(self.table)
        table = self._tables.open(self.table)
        for batch in table.search().limit(None).to_batches(4096) if table else ():
            vectors = batch["vector"].flatten().to_numpy().reshape(batch.num_rows, -1)
            with self._lock:
                for key, vector in zip(batch["key"].to_pylist(), vectors, strict=True):
                    if key not in self._known:
                        self._known[key] = vector.astype(np.float16)
        self._stamp = stamp
