"""Text as sentences and clauses. Each is a substring of the text, so it can stand as a quote."""

import re

from curator.language.pasting import GAP, without_code

LONGEST_SENTENCE = 600

_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)]|#{1,6})\s+")
_BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\.\.\.)(?<!\s\.)\s+|(?<=[。！？；])", re.I
)
_CLAUSE_BOUNDARY = re.compile(
    r"(?:[,;:]| [-–—]+|\.\.\.) (?:(?:and|but|so|then) )*| (?:and (?:then |also )?|but )|[，：、]"
)
_ENCLOSED = re.compile(r"`[^`]*`|\([^()]*\)|\"[^\"]*\"")


def sentences(text: str) -> list[str]:
    parts = (part.strip() for line in text.split("\n") for part in _BOUNDARY.split(_BULLET.sub("", line)))
    return [part[:LONGEST_SENTENCE] for part in parts if part and part != GAP]


def clauses(sentence: str) -> list[tuple[int, int]]:
    """Where each starts and ends. Code, brackets and quotations are not cut."""
    masked = _ENCLOSED.sub(lambda found: "x" * len(found[0]), sentence)
    edges = [0, *(edge for found in _CLAUSE_BOUNDARY.finditer(masked) for edge in found.span()), len(sentence)]
    return [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]


def prose(markdown: str) -> list[str]:
    """An assistant's sentences, without its code blocks."""
    return sentences(without_code(markdown))


def plain(sentence: str) -> str:
    return " ".join(sentence.replace("**", "").split())
