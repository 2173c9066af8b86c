"""How likely a sentence is to be worth keeping, and as what. scripts/train_classifier.py makes the weights.

There are two logistic regressions. The first reads only wording, and is cheap enough for the gate.
The second also reads the sentence's MiniLM vector.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

import msgspec

from curator.language import cues
from curator.model import Category

KINDS = (Category.PREFERENCE, Category.DECISION, Category.ENTITY)
_TOKEN = re.compile(r"`[^`]+`|[\w'’]+(?:[./_-][\w/.-]*\w)?|[,:]")
# Cues are few and dependable, so they are held back less than single words by the same penalty.
_CUE_VALUE = 2.0


class Head(msgspec.Struct):
    """Each list of weights is for keeping, then for each of KINDS."""

    bias: list[float]
    features: dict[str, list[float]]
    vector: list[list[float]] = []


class Weights(msgspec.Struct):
    model: str
    wording: Head
    meaning: Head


@cache
def weights() -> Weights:
    return msgspec.json.decode(files(__package__).joinpath("weights.json").read_bytes(), type=Weights)


@lru_cache(maxsize=512)
def features(sentence: str) -> dict[str, float]:
    sentence = sentence.replace("’", "'")
    words = [_shape(token) for token in _TOKEN.findall(sentence.lower())]
    found = dict.fromkeys([*words, *(f"{a} {b}" for a, b in pairwise(["^", *words, "$"]))], 1.0)
    found[f"length:{min(len(words) // 3, 5)}"] = 1.0
    return found | {f"cue:{name}": _CUE_VALUE for name, cue in cues.SOFT.items() if cue.search(sentence)}


def classify(sentence: str, vector: Sequence[float] | None = None) -> tuple[float, Category]:
    """The log-odds that the sentence is meant to last, and the kind of memory that it would be."""
    head = weights().wording if vector is None else weights().meaning
    scores = list(head.bias)
    for name, value in features(sentence).items():
        for i, weight in enumerate(head.features.get(name, ())):
            scores[i] += weight * value
    if vector is not None:
        for i, row in enumerate(head.vector):
            scores[i] += math.fsum(a * b for a, b in zip(row, vector, strict=True))
    return scores[0], KINDS[max(range(len(KINDS)), key=lambda i: scores[i + 1])]


def _shape(token: str) -> str:
    if token[0].isdigit():
        return "<number>"
    return "<code>" if token[0] == "`" or re.search(r"[./_]", token) else token
