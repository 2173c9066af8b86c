"""Taking secrets and private passages out of text, on every way in."""

import re

from curator.language.secrets.keys import keys_in
from curator.language.secrets.looks import Span
from curator.language.secrets.nearby import announced_in
from curator.language.secrets.places import columns_in, places_in
from curator.language.text import well_formed

MASK = "[REDACTED]"

_PRIVATE_TAG = re.compile(r"<(/?)private\s*>", re.I)


def redact(text: str) -> str:
    """The text without `<private>` passages, and with a mask for everything that looks like a credential."""
    text = well_formed(text)
    if "<" in text:
        text = _without_private(text)
    kept, position = [], 0
    for start, end in secrets_in(text):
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
