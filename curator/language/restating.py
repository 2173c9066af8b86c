"""Whether a Markdown document says what a statement says.

It goes by words, and errs towards no: a memory that is wrongly held back costs more than one that is given twice.
"""

import re
from collections import defaultdict
from functools import lru_cache

from curator.language import claims
from curator.language.parsing import NUMBER, claim
from curator.language.sentences import plain, sentences
from curator.language.terms import content_terms
from curator.language.vocabulary import specific

_ITEM = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+|#]|\d+[.)] |```))")
_FILLER = content_terms("use using must remember note prefer sure make need want every project repo codebase instead")
# Of a statement's words. None that is missing may be a name, a number or a choice.
_SHARE = 0.85
# Past this, a paragraph has the words of many things that it does not say.
_LONGEST_ITEM = 400


class Document:
    def __init__(self, markdown: str) -> None:
        items = [plain(item) for item in _ITEM.split(markdown)]
        short = [item for item in items if len(item) < _LONGEST_ITEM]
        self._pieces = list(dict.fromkeys([sentence for item in items for sentence in sentences(item)] + short))
        self._holding: dict[str, set[int]] = defaultdict(set)
        for i, piece in enumerate(self._pieces):
            for term in content_terms(piece):
                self._holding[term].add(i)
        self.says = lru_cache(maxsize=1024)(self._says)

    def _says(self, statement: str) -> bool:
        parts = sentences(statement)
        return self._has(statement) or (len(parts) > 1 and all(map(self._has, parts)))

    def _has(self, statement: str) -> bool:
        wanted = content_terms(statement) - _FILLER
        held: dict[int, set[str]] = defaultdict(set)
        for term in wanted:
            for i in self._holding.get(term, ()):
                held[i].add(term)
        close = (i for i, terms in held.items() if len(terms) >= _SHARE * len(wanted))
        return any(_agree(statement, self._pieces[i], missing=wanted - held[i]) for i in close)


def _agree(statement: str, piece: str, *, missing: set[str]) -> bool:
    said, written = claim(statement), claim(piece)
    if missing & (said.names | said.values) or not set(NUMBER.findall(statement)) <= set(NUMBER.findall(piece)):
        return False
    # A line that says much more is likely to be about a narrower case.
    is_wider = len(specific(content_terms(piece))) > 3 * max(1, len(specific(content_terms(statement))))
    is_opposed = claims.only_one_forbids(statement, piece) or claims.at_odds(piece, statement)
    return not (is_wider or is_opposed or said.permits != written.permits) and claims.may_be_the_same(statement, piece)
