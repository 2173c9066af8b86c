"""Whether a text bears on a query at all. Ranking always finds a best text, so search asks this before it shows one."""

from math import log10

from curator.index.indexes import Indexes
from curator.index.onnx_embedder import MINILM
from curator.language.cues import is_english
from curator.language.matching import coverage, held_weight, is_exact, words_of
from curator.language.query import LONGEST, Query, is_keywords
from curator.language.terms import content_terms, terms
from curator.language.vocabulary import kin_of, specific
from curator.model.requests import SearchRequest
from curator.recall.dates import undated

# Set on two of the real histories; docs/benchmarks.md has the figures. Among more texts, one is closer by chance.
_BAR = 0.14
_BAR_PER_TENFOLD = 0.05
_HIGHEST_BAR = 0.31
_FROM_WORDS = 0.3
_FROM_KIN = 0.06
# A text that has no vector is taken to be this far below the bar, so it needs two words in three.
_UNKNOWN = 0.13
# With no model, half of the words will do, or this many.
_ENOUGH_WORDS = 2
# MiniLM is English: any two texts in Chinese, or in German, look alike to it.
_FOREIGN_DISCOUNT = 0.5


class Bearing:
    def __init__(self, indexes: Indexes, request: SearchRequest, query: Query, *, has_vector: bool) -> None:
        self._typed = request.query[:LONGEST]
        self._words = words_of(self._typed)
        if not is_keywords(self._typed):  # A question's date says when, and is no word of the answer.
            self._words = words_of(undated(self._typed)) or self._words
        # Such as "what did we do yesterday".
        self.has_no_topic = not specific(content_terms(undated(self._typed)))
        self._kin = {kin for term in content_terms(self._typed) for kin in kin_of(term)}
        self._is_strict = query.is_strict
        self._needs_a_word = request.mode == "text" or all(word.is_literal for word in self._words)
        self._floor = indexes.vectors.floor() if has_vector else None
        self._is_foreign = bool(indexes.embedder and indexes.embedder.name == MINILM) and not is_english(self._typed)
        # Where many texts have some of a few keywords, an exact match is sought by itself.
        every = Query.of_words(terms(self._typed)).words
        is_needed = len(every) > 1 and is_keywords(self._typed) and not query.is_strict
        self.whole = Query(every, required=every, run=" ".join(terms(self._typed))) if is_needed else None

    def is_exact(self, text: str) -> bool:
        return is_exact(self._typed, text)

    def has_every_word(self, text: str) -> bool:
        return coverage(self._words, text) == 1

    def holds(self, text: str, cosine: float | None, *, among: int) -> bool:
        """`among` is how many texts were searched."""
        if self._is_strict or self.is_exact(text):
            return True
        share = coverage(self._words, text)
        if self._needs_a_word:
            return share > 0
        if self._floor is None:
            return share >= 0.5 or held_weight(self._words, text) >= _ENOUGH_WORDS
        bar = min(_HIGHEST_BAR, _BAR + _BAR_PER_TENFOLD * log10(max(1, among)))
        closeness = bar - _UNKNOWN if cosine is None else (cosine - self._floor) / (1 - self._floor)
        if cosine is not None and self._is_foreign and not is_english(text):
            closeness *= _FOREIGN_DISCOUNT
        if not self._kin.isdisjoint(terms(text)):
            closeness += _FROM_KIN
        return share == 1 or closeness + _FROM_WORDS * share**2 >= bar
