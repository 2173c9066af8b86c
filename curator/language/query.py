"""The query language: phrases, AND, OR, NOT, NEAR, prefix* and brackets. What does not parse is taken as words."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from curator.language.terms import STOP, WORD, folded_words, spellings, terms

LONGEST = 4000
_TOKEN = re.compile(r'["“]([^"“”]*)["”](?:~(\d{1,3}))?|\bNEAR(?:/(\d{1,3}))?(?=\s)|[()]|[^\s()"“”]+')
# It stands for any hash that starts with it.
HASH = re.compile(r"\b(?=\w*\d)(?=\w*[a-f])[0-9a-f]{7,64}\b")
_NEAR = 10
_DEEPEST = 20
_MOST_WORDS = 200


class _Text:
    def __init__(self, text: str) -> None:
        self.raw = text
        self.terms = terms(text)

    def places(self, phrase: list[str]) -> list[int]:
        if len(phrase) == 1 and len(phrase[0]) == 1 and not phrase[0].isascii():  # One character of CJK.
            return [i for i, term in enumerate(self.terms) if phrase[0] in term]
        return [
            i for i, term in enumerate(self.terms) if term == phrase[0] and self.terms[i : i + len(phrase)] == phrase
        ]


@dataclass(frozen=True)
class _Node:
    """`loose` is a bare word: beside others it only helps the ranking."""

    test: Callable[[_Text], bool]
    required: frozenset[str] = frozenset()
    phrase: list[str] = field(default_factory=list)
    loose: bool = False


@dataclass(frozen=True)
class Query:
    """`words` and `prefixes` rank. Every match holds the `required` terms, and any `run` of terms in that order."""

    words: tuple[str, ...]
    prefixes: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    root: _Node | None = None
    run: str = ""

    @classmethod
    def of_words(cls, words: Iterable[str]) -> "Query":
        return cls(tuple(dict.fromkeys(words))[:_MOST_WORDS])

    @property
    def is_strict(self) -> bool:
        return self.root is not None

    def matches(self, text: str) -> bool:
        return self.root is None or self.root.test(_Text(text))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where its words stand in a text."""
        wanted = set(self.words)
        return [
            w.span()
            for w in WORD.finditer(text)
            if wanted.intersection(spellings(w[0])) or w[0].lower().startswith(self.prefixes)
        ]


def is_keywords(text: str) -> bool:
    """Rather than a question."""
    return len(text.split()) < 4


def short_forms(hashed: str) -> list[str]:
    return [
        " ".join(terms(hashed[:length])) for length in range(7, min(13, len(hashed))) if HASH.match(hashed[:length])
    ]


def parse(text: str) -> Query:
    text = text[:LONGEST]
    parser = _Parser(text)
    root = parser.any_of(0)
    # A question that quotes a title is still a question.
    is_prose = text.rstrip().endswith("?") and len(text.split()) > 4
    if root is None or root.loose or is_prose:
        found = spellings(text)
        hashes = HASH.findall(text.lower())[:8]
        found += [term for whole in hashes for term in short_forms(whole)]
        return Query(Query.of_words([word for word in found if word not in STOP] or found).words, tuple(hashes))
    words = [word for word in parser.words if word not in STOP] or parser.words
    return Query(
        Query.of_words(words).words, tuple(parser.prefixes[:8]), tuple(sorted(root.required))[:_MOST_WORDS], root
    )


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = list(_TOKEN.finditer(text))[: 2 * _MOST_WORDS][::-1]
        self._negated = False
        self.words: list[str] = []
        self.prefixes: list[str] = []

    def any_of(self, depth: int) -> _Node | None:
        options = [self._all_of(depth)]
        while self._take("OR"):
            options.append(self._all_of(depth))
        nodes = [node for node in options if node]
        if len(nodes) < 2:
            return next(iter(nodes), None)
        return _Node(
            lambda text: any(node.test(text) for node in nodes),
            frozenset.intersection(*(node.required for node in nodes)),
        )

    def _all_of(self, depth: int) -> _Node | None:
        nodes: list[_Node] = []
        joined: set[int] = set()
        while self._tokens and self._tokens[-1][0] != "OR" and not (depth and self._tokens[-1][0] == ")"):
            if self._take("AND"):
                joined |= {len(nodes) - 1, len(nodes)}
            elif node := self._near(depth):
                nodes.append(node)
        strict = [node for i, node in enumerate(nodes) if not node.loose or (i in joined and len(nodes) > 1)]
        loose = [node for node in nodes if node not in strict]
        if loose and not any(node.required or node.phrase for node in strict):
            some = _Node(
                lambda text: any(node.test(text) for node in loose),
                loose[0].required if len(loose) == 1 else frozenset(),
                loose=True,
            )
            if not strict:
                return some
            strict.append(some)
        return (
            _Node(
                lambda text: all(node.test(text) for node in strict), frozenset().union(*(n.required for n in strict))
            )
            if strict
            else None
        )

    def _near(self, depth: int) -> _Node | None:
        left = self._unit(depth)
        if not (left and left.phrase and len(self._tokens) > 1 and re.fullmatch(r"NEAR(/\d+)?", self._tokens[-1][0])):
            return left
        distance = int(self._tokens.pop()[3] or _NEAR)
        right = self._unit(depth)
        return _within([left.phrase, right.phrase], distance) if right and right.phrase else left

    def _unit(self, depth: int) -> _Node | None:
        token = self._tokens.pop()
        if token[0] == "NOT" and self._tokens and depth < _DEEPEST:
            self._negated = not self._negated
            inner = self._unit(depth + 1)
            self._negated = not self._negated
            if inner is None:
                return None
            excluded = inner.test
            return _Node(lambda text: not excluded(text))
        if token[0] == "(" and depth < _DEEPEST:
            inner = self.any_of(depth + 1)
            self._take(")")
            return inner
        if re.fullmatch(r"[^\W_]{2,}\*", token[0]):
            prefix = "".join(folded_words(token[0][:-1].lower())[:1])
            if not self._negated:
                self.prefixes.append(prefix)
            return _Node(lambda text: any(word.startswith(prefix) for word in folded_words(text.raw)), phrase=[prefix])
        written = token[0] if token[1] is None else token[1]
        if not (phrase := terms(written)):
            return None
        self.words += spellings(written) * (not self._negated)
        if token[2]:
            return _within([[term] for term in phrase], int(token[2]))
        whole = "".join(folded_words(written.lower()))
        # "GitHub" is indexed in its parts and "github" whole, so neither form is required of the index.
        sure = frozenset(phrase) if written.islower() or " " in written.strip() else frozenset()
        return _Node(
            lambda text: bool(text.places(phrase)) or whole in folded_words(text.raw),
            sure,
            phrase,
            loose=token[1] is None,
        )

    def _take(self, word: str) -> bool:
        return bool(self._tokens and self._tokens[-1][0] == word and self._tokens.pop())


def _within(phrases: list[list[str]], distance: int) -> _Node:
    """In any order, with at most `distance` other words between the first and each of the rest."""

    def test(text: _Text) -> bool:
        first, *others = (text.places(phrase) for phrase in phrases)
        reach = distance + sum(map(len, phrases)) - 1
        return any(all(any(abs(place - start) <= reach for place in places) for places in others) for start in first)

    return _Node(test, frozenset(term for phrase in phrases for term in phrase), phrases[0])
