"""A second opinion on a sentence, from its words and pairs of words alone. It errs in other places than the encoder."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import msgspec

from curator.judge.encoder import FOLDER
from curator.language.terms import CJK

CODE = re.compile(r"`[^`]+`|\S*[/_]\S*|\b[a-z]+[A-Z]\w*")
_TOKEN = re.compile(rf"{CJK.pattern}|[^\W\d]+(?:'\w+)?|\d+|[?:]")


class Odds(NamedTuple):
    """Log-odds, with the meanings of the encoder's scores."""

    lasts: float
    must: float
    stated: float


def phrases(text: str) -> dict[str, float]:
    tokens = _TOKEN.findall(CODE.sub(" CODE ", text[:500].replace("’", "'")).lower())
    words = ["0" if token.isdigit() else token.replace("'", "") for token in tokens]
    found = {*words, *map(" ".join, pairwise(["^", *words, "$"]))}
    return dict.fromkeys(sorted(found), (len(found) + 4) ** -0.5) | {"": 1.0}


@lru_cache(maxsize=1 << 14)
def odds(text: str) -> Odds:
    known = [(weights, value) for phrase, value in phrases(text).items() if (weights := _weights().get(phrase))]
    return Odds(*(sum(weights[i] * value for weights, value in known) for i in range(len(Odds._fields))))


@cache
def _weights() -> dict[str, Odds]:
    return msgspec.json.decode((FOLDER / "phrases.json").read_bytes(), type=dict[str, Odds])
