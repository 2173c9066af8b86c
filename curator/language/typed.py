"""Matching a search while it is being typed: each of its words may be only the start of one."""

import re
import unicodedata
from functools import cache, lru_cache

from curator.language.query import LONGEST, parse
from curator.language.terms import CJK

Span = tuple[int, int]

_MOST_WORDS = 30
_AROUND_A_WORD = "\"“”„'`*«».,;:!?¿¡。、()「」"
# Unicode does not take these apart.
_PLAINER = dict(zip("‘’ςłøđı", "''σlodi", strict=True))
_BEFORE, _EXCERPT = 60, 280


class Typed:
    """With quotes, AND, OR, NOT or NEAR it is a query, as for `search`."""

    def __init__(self, text: str) -> None:
        self._query = parse(text)
        words = (word.strip(_AROUND_A_WORD) or word for word in _folded(text[:LONGEST]).split())
        self._words = list(dict.fromkeys(words))[:_MOST_WORDS]

    def matches(self, text: str) -> bool:
        if self._query.is_strict:
            return self._query.matches(text)
        folded = _folded(text)
        return all(word in folded for word in self._words) and all(_places(w, text, folded) for w in self._words)

    def marked(self, text: str) -> list[str]:
        """The text in pieces, of which every second is a match."""
        folded, pieces, at = _folded(text), [], 0
        typed = [] if self._query.is_strict else [span for word in self._words for span in _places(word, text, folded)]
        for start, end in sorted(typed if self.matches(text) and typed else typed + self._query.spans(text)):
            if end > at:
                pieces += [text[at : max(at, start)], text[max(at, start) : end]]
                at = end
        return [*pieces, text[at:]]

    def excerpt(self, text: str) -> list[str]:
        """As `marked`, of the part around the first match."""
        first = len(self.marked(text)[0])
        start = 0 if first == len(text) or first < 2 * _BEFORE else text.find(" ", first - _BEFORE, first) + 1 or first
        return self.marked(f"{'…' if start else ''}{text[start : start + _EXCERPT]}{text[start + _EXCERPT :] and '…'}")


def _places(word: str, text: str, folded: str) -> list[Span]:
    """Where it starts a word or a part of an identifier, so that "port" is not found in "export"."""

    def is_a_start(at: int) -> bool:
        if not (at and text[at - 1].isalpha() and text[at].isalpha()) or CJK.search(text[at - 1 : at + 1]):
            return True
        return text[at].isupper() and (text[at - 1].islower() or text[at + 1 : at + 2].islower())

    return [found.span() for found in _pattern(word).finditer(folded) if is_a_start(found.start())]


@lru_cache(maxsize=_MOST_WORDS)
def _pattern(word: str) -> re.Pattern[str]:
    return re.compile(re.escape(word))


def _folded(text: str) -> str:
    """Without case or accents, and of the same length, so that a place in it is one in the text."""
    return text.lower() if text.isascii() else "".join(map(_plain, text))


@cache
def _plain(character: str) -> str:
    plain = (character if CJK.match(character) else unicodedata.normalize("NFKD", character)).lower()[0]
    return _PLAINER.get(plain, plain)
