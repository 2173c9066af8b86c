"""A memory as the local judge first words it, before it is held against what is known."""

import re

from msgspec import Struct

from curator.model import Category
from curator.text import shorten

LONGEST = 380


class Draft(Struct, frozen=True):
    text: str
    quote: str
    turn: int
    category: Category
    importance: float
    reason: str
    everywhere: bool = False
    withdraws: bool = False
    changes: bool = False
    tentative: bool = False
    command: str = ""
    error: str = ""


def as_sentence(text: str) -> str:
    """With a capital and a full stop, unless it starts with a name whose case matters."""
    text = " ".join(text.split()).strip(" ,;:-–—")
    if re.match(r"[a-zà-ÿ]+(?:'\w+)?,? ", text) and not re.match(
        r"(?:npm|pnpm|uv|pip|git|make|yarn|npx|pytest) ", text
    ):
        text = text[0].upper() + text[1:]
    return text if not text or text[-1] in ".!。！…" else text.rstrip("?") + "."


def compose(first: str, *others: str) -> str:
    """The first sentence, and as many of the others as fit."""
    text = shorten(as_sentence(first), LONGEST)
    for other in filter(None, map(as_sentence, others)):
        if len(text) + len(other) < LONGEST:
            text = f"{text} {other}"
    return text
