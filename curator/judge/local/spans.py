"""The parts of a message that could be a memory: a sentence, some of its clauses, or two sentences together."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from curator.language.sentences import clauses, plain, sentences

# More than this is a document, not something typed.
_MOST_SENTENCES = 40
_MOST_CLAUSES = 7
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


def variants(message: str, whole: list[Span], index: int) -> Iterator[Span]:
    """Other cuts around one sentence: runs of its clauses, and the sentence with a neighbour on its line."""
    sentence = whole[index]
    parts = [Span(sentence.start + a, sentence.start + b) for a, b in clauses(sentence.of(message))][:_MOST_CLAUSES]
    for i, first in enumerate(parts):
        for last in dict.fromkeys((*parts[i : i + 2], *parts[i : len(parts) if i == 0 else 0], parts[-1])):
            if (span := Span(first.start, last.end)) != sentence and len(wording(span.of(message))) > 8:
                yield span
    for i in (index - 1, index):
        if 0 <= i < len(whole) - 1:
            pair = Span(whole[i].start, whole[i + 1].end)
            if "\n" not in pair.of(message) and pair.end - pair.start <= LONGEST_SPAN:
                yield pair


def wording(quote: str) -> str:
    """The words without what only leads up to them."""
    return _LEAD_IN.sub("", _ATTACHMENT.sub("", plain(quote)).replace("’", "'"))


def setting(length: int, *, rejected: bool) -> str:
    """What the encoder is told of the message around a span: that it stopped a tool call, or is long enough for a brief."""
    return "[stop] " if rejected else "[long] " if length > 600 else "[some] " if length > 200 else ""
