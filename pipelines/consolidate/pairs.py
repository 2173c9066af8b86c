"""The pairs of memories that are close enough to be worth comparing, in time that grows linearly."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from curator.index.embedder import Vectors
from curator.judge.judge import Pair
from curator.judge.precedence import Said
from curator.language.parsing import named_in
from curator.model import Memory

_CLOSE = 0.5
_FOR_EACH = 3
# Up to this many are all compared with each other. Beyond it, only those that share one of their rarest words.
_NEIGHBOURHOOD = 1500
_RAREST = 3


def close_pairs(memories: Sequence[Memory], vectors: Vectors | None) -> list[Pair]:
    """Closest first. With no vectors, only memories of the very same words are paired."""
    found: dict[tuple[int, int], float] = {}
    if vectors is None:
        first: dict[frozenset[str], int] = {}
        found = {(j, i): 1.0 for i, m in enumerate(memories) if (j := first.setdefault(named_in(m.text), i)) != i}
    else:
        for group in _neighbourhoods(memories):
            cosines = vectors[group] @ vectors[group].T
            np.fill_diagonal(cosines, 0)
            take = min(_FOR_EACH, len(group) - 1)
            for a, row in enumerate(np.argpartition(-cosines, take - 1, axis=1)[:, :take].tolist()):
                for b in row:
                    if (cosine := float(cosines[a, b])) >= _CLOSE:
                        found[min(group[a], group[b]), max(group[a], group[b])] = cosine
    pairs, counts = [], [0] * len(memories)
    for (i, j), cosine in sorted(found.items(), key=lambda item: -item[1]):
        if min(counts[i], counts[j]) < _FOR_EACH:
            counts[i], counts[j] = counts[i] + 1, counts[j] + 1
            older, newer = sorted((memories[i], memories[j]), key=lambda memory: (Said.of(memory).order, memory.id))
            pairs.append(Pair(older, newer, cosine))
    return pairs


def _neighbourhoods(memories: Sequence[Memory]) -> Iterator[list[int]]:
    groups: dict[str, list[int]] = defaultdict(list)
    if len(memories) <= _NEIGHBOURHOOD:
        groups[""] = list(range(len(memories)))
    else:
        words, counts = [named_in(memory.text) for memory in memories], defaultdict[str, int](int)
        for term in (term for held in words for term in held):
            counts[term] += 1
        for i, held in enumerate(words):
            for term in sorted((term for term in held if counts[term] > 1), key=lambda term: (counts[term], term))[
                :_RAREST
            ]:
                groups[term].append(i)
    for group in groups.values():
        group.sort(key=lambda i: memories[i].text)
        yield from (
            part
            for start in range(0, len(group), _NEIGHBOURHOOD)
            if len(part := group[start : start + _NEIGHBOURHOOD]) > 1
        )
