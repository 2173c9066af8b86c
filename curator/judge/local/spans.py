"""A message as runs of clauses, each short enough for the encoder to read at once."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from curator.language.pasting import GAP
from curator.language.sentences import clauses, plain, sentences

# More than this is a document, not something typed.
_MOST_SENTENCES = 40
_MOST_CLAUSES = 8
_LONGEST_RUN = 400
LONGEST_SPAN = 360

_LEAD_IN = re.compile(
    r"""^(?:\W{0,4}(?:(?:no+|nope|nah|wait|stop|again|right|well|great|good|nice|cool|fine|thanks|sorry|note|important|careful|look
          |hold\son|hang\son|wrong|yes|sure|reminder|update|correction|rule|decision|seriously|honestly|hey|whoa|perfect)(?=\s*[,:!.–—-])
      |ugh+(?:\sno)?|argh|oh(?:\sright)?|ah|hm+|ok(?:ay)?|yeah|yep|and|but|so|also|then|plus|btw|by\sthe\sway|fyi|psa|heads.up|anyway
      |actually|please|pls|just\sso\syou\sknow|for\s(?:future\sreference|the\srecord|next\stime|context)|one\s(?:more|last|other)\sthing
      |(?:as|like)\si\ssaid|i\s(?:already\s)?told\syou|note\s(?:for\s(?:later|the\sfuture|next\stime)|to\sself|that)|make\sa\snote(?:\sthat)?
      |worth\s(?:remembering|noting|knowing)|(?:keep|bear)\sin\smind(?:\sthat)?|remember(?:\sthis(?=:)|\sthat|\sto)?|(?:can|could|would)\s(?:you|u)|(?:can|could)\swe
      |merke?\sdir|recuerda(?:\sque)?)(?![\w'/-])[\s,:!.–—-]*)+|^请?记住[：:，,]?""",
    re.I | re.X,
)
_ATTACHMENT = re.compile(r"\[Image #\d+\] ?")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, message: str) -> str:
        return message[self.start : self.end]

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))


def whole_sentences(message: str) -> list[Span]:
    found, end = [], 0
    for sentence in sentences(message)[:_MOST_SENTENCES]:
        start = message.index(sentence, end)
        found.append(Span(start, end := start + len(sentence)))
    return found


def runs(message: str, whole: Sequence[Span]) -> Iterator[list[Span]]:
    """The sentences' clauses. A run ends with a sentence, and where a paste was left out."""
    run: list[Span] = []
    for sentence in whole:
        if run and (
            _is_full(run, message[run[0].start : sentence.end]) or GAP in message[run[-1].end : sentence.start]
        ):
            yield run
            run = []
        parts = [Span(sentence.start + a, sentence.start + b) for a, b in clauses(sentence.of(message))] or [sentence]
        parts = parts[:_MOST_CLAUSES]
        run += [*parts[:-1], Span(parts[-1].start, sentence.end)]
    if run:
        yield run


def _is_full(run: Sequence[Span], text: str) -> bool:
    """Outside ASCII a letter is about a token, or four times as much."""
    return len(run) > 2 * _MOST_CLAUSES or len(text) + 3 * sum(not c.isascii() for c in text) > _LONGEST_RUN


def pieces(message: str, run: Sequence[Span]) -> tuple[str, ...]:
    """Each clause with what parts it from the next."""
    return tuple(message[start:end] for start, end in pairwise([*(clause.start for clause in run), run[-1].end]))


def wording(quote: str) -> str:
    """The words without what only leads up to them."""
    return _LEAD_IN.sub("", _ATTACHMENT.sub("", plain(quote)).replace("’", "'"))
