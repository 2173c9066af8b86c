"""Whether a Markdown document says what a statement says.

Only the same words in the same order count. One word more, as in "never force push", or two that have changed places,
make another statement, and a memory that is wrongly held back costs more than one that is given twice.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from curator.language.sentences import sentences
from curator.language.terms import terms

_ITEM = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+|#]|\d+[.)] |```))|(?<=:)\n")
_HEADING = re.compile(r"(#{1,6}) |\*\*[^*]+\*\*:?$")
_STRUCK = re.compile(r"~~.*?~~", re.S)
# What stands under one of these is not asked for.
_WARNS_OFF = re.compile(
    r"\b(?:never|not|no|don'?ts?|avoid|forbidden|banned|deprecated|old|legacy|former\w*|bad|wrong|mistakes?|pitfalls?"
    r"|anti-?patterns?)\b|[❌✗✘🚫]",
    re.I,
)
_NEGATION = re.compile(r"\b(?:never|(?:do|does|must|should)(?:n['’]?t| not)|no|avoid|instead of|rather than)\b", re.I)
_FILLER = frozenset(
    terms(
        """a an the we you i our my your always please here must should has have need is are be to and any all each
        every using use uses directly ever"""
    )
)
_ASIDE = re.compile(
    r"\b(?:(?:in|for) (?:this|the) (?:repo\w*|project|codebase)|make sure|be sure|remember|from now on)\b"
    r"|^\W*(?:important|note|rule|critical)\W*:",
    re.I,
)
_REASON = re.compile(r",? (?:because|since|so that) |; | [-–—]+ ")
_LABEL = re.compile(r"\W*\*\*(?!(?:in|for|on|when|if|only)\b)[^*]{1,40}(?:\*\*:|:\*\*) ", re.I)
_LEADING_CLAUSE = re.compile(r"(\W*(?:in|for|on|when|before|after|if) [^,]+), (.+)", re.I | re.S)

Wording = tuple[str, ...]


class Document:
    def __init__(self, markdown: str) -> None:
        self._wordings = {_wording(piece) for item in _items(markdown) for piece in _pieces(item)} - {()}

    def says(self, statement: str) -> bool:
        wanted = _wordings(statement)
        return bool(wanted) and self._wordings.issuperset(wanted)


def _items(markdown: str) -> Iterator[str]:
    """Paragraphs and bullets, but for those that a heading or a lead-in turns round."""
    headings: dict[int, str] = {}
    lead = ""
    for item in filter(None, map(str.strip, _ITEM.split(_STRUCK.sub("", markdown)))):
        first, _, rest = item.partition("\n")
        if heading := _HEADING.match(first):
            level = len(heading[1] or "#######")
            headings = {above: text for above, text in headings.items() if above < level} | {level: first}
            item, lead = rest, ""
        if not re.match(r"[-*+] |\d+[.)] ", item):
            lead = ""
        if _NEGATION.search(item) or not _WARNS_OFF.search(" ".join((*headings.values(), lead, item[:4]))):
            yield " ".join(item.split())
        if item.rstrip("*").endswith(":"):
            lead = item


def _pieces(item: str) -> Iterator[str]:
    """Each sentence, also without its reason and without a label in bold."""
    for sentence in sentences(item):
        label = _LABEL.match(sentence)
        for piece in {sentence, sentence[label.end() :] if label and not _WARNS_OFF.search(label[0]) else sentence}:
            yield piece
            head, *tails = _REASON.split(piece)
            if not re.search(r"\b(?:but|only|unless|except|if|when)\b", " ".join(tails), re.I):
                yield head


@lru_cache(maxsize=1024)
def _wordings(statement: str) -> list[Wording]:
    return [_wording(sentence) for sentence in sentences(statement)]


def _wording(sentence: str) -> Wording:
    sentence = _ASIDE.sub("", sentence)
    if turned := _LEADING_CLAUSE.fullmatch(sentence):
        sentence = f"{turned[2]} {turned[1]}"
    # C++ is not C, and -v is not v.
    sentence = re.sub(
        r"(?<=\w)[+#]+|(?<![\w-])--?(?=\w)|[<>=!]=?(?= ?\d)", lambda m: f" x{m[0].encode().hex()} ", sentence
    )
    return tuple(term for term in terms(_NEGATION.sub("not", sentence)) if term not in _FILLER)
