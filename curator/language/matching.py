"""How much of a query a text holds. The index has an identifier in its parts, but one part alone is no match."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from curator.language.query import HASH, short_forms
from curator.language.terms import CJK, STOP, WORD, index_terms, spellings, terms
from curator.language.vocabulary import specific

_TOKEN = re.compile(r"[^\s,;()\[\]{}<>=|\"“”`*]+")
# A version, a hash, an error's number, a name such as hunter2 (but not k8s), or a path.
_LITERAL = re.compile(r"\d\.\d|\d\D*\d\D*\d|^(?=\w*\d)\w{5,}$|/[^/]*\.\w|/[^/]+/")
_PLAIN_WORD = 0.4
_IDENTIFIER = 2.0
_MOST_WORDS = 200


@dataclass(frozen=True)
class Word:
    """A text holds it if it has the terms of one of its `forms` side by side, or all of the `scattered` ones."""

    forms: tuple[str, ...]
    scattered: frozenset[str] = frozenset()
    weight: float = 1.0
    # Nothing else means the same, though to an embedding model one hash is much like another.
    is_literal: bool = False
    start: str = ""

    def is_in(self, text: str) -> bool:
        row = _row(text)
        if any(f" {form} " in row for form in self.forms) or (self.start and f" {self.start}" in row):
            return True
        return bool(self.scattered) and all(f" {term} " in row for term in self.scattered)


def words_of(query: str) -> tuple[Word, ...]:
    """Without those such as "the", unless there are no others."""
    found = list(dict.fromkeys(word for token in _TOKEN.findall(query) for word in _words(token.strip(".:?!'"))))
    return tuple([word for word in found if word.weight] or [replace(word, weight=1.0) for word in found])[:_MOST_WORDS]


def coverage(words: tuple[Word, ...], text: str) -> float:
    """The share of the words that the text holds. A word that turns up in any talk about code counts for less."""
    return held_weight(words, text) / (sum(word.weight for word in words) or 1)


def held_weight(words: tuple[Word, ...], text: str) -> float:
    return sum(word.weight for word in words if word.is_in(text))


def is_exact(query: str, text: str) -> bool:
    """The query stands in the text as it was typed, but for case and spacing."""
    typed, pattern = _as_typed(query)
    text = " ".join(text.casefold().split())
    return bool(typed and typed in text and re.search(pattern, text))


@lru_cache(maxsize=8)
def _as_typed(query: str) -> tuple[str, str]:
    """With a pattern that keeps it from matching inside a longer word or number."""
    typed = " ".join(query.casefold().split()).rstrip("?.").strip('"“”`')
    if not WORD.search(typed):
        return "", ""
    before = "" if CJK.match(typed[0]) else r"(?<!\w)(?<!\d\.)"
    after = "" if CJK.match(typed[-1]) else r"(?!\w|\.\d)"
    return typed, before + re.escape(typed) + after


def _words(token: str) -> list[Word]:
    parts = terms(token)
    if CJK.search(token) or re.fullmatch(r"[^\W\d_]+/[^\W\d_]+", token):  # "and/or" is two words.
        if len(written := WORD.findall(token)) > 1:
            return [word for one in written for word in _words(one)]
        return [Word((part,), weight=_weight([part])) for part in parts]
    if not parts:
        return []
    if HASH.fullmatch(hashed := token.lower()):
        return [Word((" ".join(parts), *short_forms(hashed)), weight=_IDENTIFIER, is_literal=True, start=hashed)]
    forms = [parts, terms(re.sub(r"^v(?=\d)", "", token))]
    if len(WORD.findall(token)) == 1:
        forms.append(spellings(token)[-1:])
    if re.fullmatch(r"[\w.-]+\.[A-Za-z]\w*(:\d+)*", name := re.split(r"[/\\]", token)[-1]):
        forms.append(terms(name.partition(":")[0]))  # A file goes by its name too.
    is_hyphenated = re.fullmatch(r"[^\W\d_]+(-[^\W\d_]+)+", token)
    if is_hyphenated:
        forms.append(terms(token.replace("-", "").lower()))
    scattered = frozenset(parts) if is_hyphenated else frozenset()
    unique = tuple(dict.fromkeys(" ".join(form) for form in forms if form))
    is_literal = bool(_LITERAL.search(token))
    is_identifier = is_literal or (len(parts) > 1 and not is_hyphenated and not STOP.issuperset(parts))
    return [Word(unique, scattered, _IDENTIFIER if is_identifier else _weight(parts), is_literal)]


def _weight(parts: list[str]) -> float:
    if STOP.issuperset(parts):
        return 0.0
    return 1.0 if len(parts) > 1 or specific(set(parts)) else _PLAIN_WORD


@lru_cache(maxsize=1024)
def _row(text: str) -> str:
    return f" {' '.join(index_terms(text))} "
