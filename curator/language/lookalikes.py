"""Finding the texts that share telling words with another."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from curator.language.terms import content_terms
from curator.language.vocabulary import kin_of, rivals_of


class Lookalikes:
    """Texts are known by the order in which they were added. A rare word counts for more than a common one."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._sizes: list[int] = []
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        for term in (held := _terms(text)):
            self._holders[term].append(len(self._sizes))
        self._sizes.append(len(held))

    def like(self, text: str, limit: int) -> list[int]:
        """Closest first."""
        own = _terms(text)
        related = {other for term in own for other in kin_of(term) | rivals_of(term)} - own
        scores: Counter[int] = Counter()
        for term in sorted(own | related):
            holders = self._holders.get(term, ())
            rarity = math.log(1 + len(self._sizes) / (len(holders) or 1)) * (1 if term in own else 0.5)
            scores.update(dict.fromkeys(holders, rarity))
        return heapq.nlargest(limit, scores, key=lambda i: (scores[i] / math.sqrt(2 + self._sizes[i]), i))


@lru_cache(maxsize=1 << 13)
def _terms(text: str) -> frozenset[str]:
    return frozenset(content_terms(text))
