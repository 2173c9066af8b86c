"""The memories closest to a text: the first step of search, of injection and of judging."""

from collections.abc import Sequence

import numpy as np

from curator.index.embedder import Vectors
from curator.index.memory_vectors import MemoryVectors
from curator.model import Memory
from curator.recall.scope import Admits


class Cosines:
    """How close every memory in a scope is to the nearest of some query vectors."""

    def __init__(
        self, vectors: MemoryVectors, lists: list[list[Memory]], queries: Vectors | None, *, fill: int
    ) -> None:
        """Up to `fill` missing vectors are made on the way."""
        self._lists = [] if queries is None else lists
        self._scores = [] if queries is None else [vectors.cosines(memories, queries, fill) for memories in lists]

    def best(self, admits: Admits, limit: int) -> list[tuple[Memory, float]]:
        found: list[tuple[Memory, float]] = []
        for memories, scores in zip(self._lists, self._scores, strict=True):
            enough = len(found) + limit
            for i in np.argsort(-scores, kind="stable"):
                if len(found) == enough:
                    break
                if scores[i] and admits(memories[i]):
                    found.append((memories[i], float(scores[i])))
        return sorted(found, key=lambda pair: -pair[1])[:limit]

    def of(self, wanted: Sequence[Memory]) -> dict[str, float]:
        """By id. A memory that has no vector is left out."""
        ids = {memory.id for memory in wanted}
        return {
            memory.id: float(scores[i])
            for memories, scores in zip(self._lists, self._scores, strict=True)
            for i, memory in enumerate(memories)
            if memory.id in ids and scores[i]
        }
