"""Taking secrets and private passages out of text, on every way in."""

import re

from curator.language.secrets.cues import Kind, cues_in
from curator.language.secrets.keys import keys_in
from curator.language.secrets.looks import Look, Span, look_of
from curator.language.secrets.nearby import announced_in
from curator.language.secrets.places import columns_in, places_in
from curator.language.text import well_formed

MASK = "[REDACTED]"

_END_OF_A_QUESTION, _LONGEST_ANSWER = 200, 300
_PRIVATE_TAG = re.compile(r"<(/?)private\s*>", re.I)


def redact(text: str) -> str:
    """The text without `<private>` passages, and with a mask for everything that looks like a credential."""
    text = well_formed(text)
    if "<" in text:
        text = _without_private(text)
    return masked(text, secrets_in(text))


def redact_answer(question: str, answer: str) -> str:
    """An answer need not say what it is, when the question has asked for a secret."""
    cues = [cue for cue in cues_in(question[-_END_OF_A_QUESTION:]) if cue.kind > Kind.ACCESS]
    if not cues or len(answer) > _LONGEST_ANSWER:
        return answer
    asked = max(cues, key=lambda cue: cue.kind).name + ": "
    spans = [(start - len(asked), end - len(asked)) for start, end in secrets_in(asked + answer) if start >= len(asked)]
    return masked(answer, [(start, end) for start, end in spans if look_of(answer[start:end]) >= Look.ODD])


def masked(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in spans:
        kept += [text[position:start], MASK]
        position = end
    return "".join(kept) + text[position:]


def secrets_in(text: str) -> list[Span]:
    """In order, and apart from each other."""
    found = [*keys_in(text), *places_in(text, text.lower()), *announced_in(text), *columns_in(text)]
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return spans


def _without_private(text: str) -> str:
    """Tags nest, and one that is never closed hides the rest."""
    kept, depth, position = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if depth == 0:
            kept.append(text[position : tag.start()])
        depth = max(0, depth + (-1 if tag[1] else 1))
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])
