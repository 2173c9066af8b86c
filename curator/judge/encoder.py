"""A small model, shipped with the package, that reads a message or compares two statements.

docs/local-judge.md says how it was made.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from curator.errors import JudgeUnavailable, ModelUnavailable
from curator.index.onnx_model import open_model
from curator.judge import inputs
from curator.model import Category

FOLDER = Path(__file__).with_name("weights")
_CATEGORIES = (Category.PREFERENCE, Category.DECISION, Category.ENTITY, Category.CASE)
# Most of what it learned from are preferences. Without this it takes two in three real facts for one.
_CATEGORY_BIAS = np.array([1, 0, 0, 0])
_CHARACTERS_A_TOKEN = 12
_OF_A_KIND = 0.5


class Scores(NamedTuple):
    """Log-odds, in the order of `inputs.HEADS`.

    The words may say something that `lasts`: `stated` so that once is enough, or a way of working that is a `habit` if
    it recurs. An agent `must` know some of that. A clause `joins` the one before it if both are part of one saying, and
    a saying is `clear` if it reads on its own.
    """

    lasts: float
    stated: float
    habit: float
    must: float
    everywhere: float
    withdraws: float
    joins: float
    clear: float


@dataclass(frozen=True, slots=True)
class Reading:
    """`kinds` has the chance of each kind of habit that is common across projects.

    Two `vector`s are close if they ask for the same thing.
    """

    scores: Scores
    category: Category
    kinds: NDArray[np.float32]
    vector: NDArray[np.float32]

    def closeness(self, other: "Reading") -> float:
        return float(self.vector @ other.vector)


@dataclass(frozen=True, slots=True)
class Chances:
    """The chances that the newer of two statements says the `same` as the older, or `replaces` it. Else both hold."""

    same: float
    replaces: float


class Encoder:
    def __init__(self, folder: Path = FOLDER) -> None:
        self._folder = folder
        self.relate = lru_cache(maxsize=1024)(self._relate)
        self.read_together = lru_cache(maxsize=4096)(self._read_together)

    def read(self, text: str) -> Reading:
        return self.read_together((text,))[0]

    def _read_together(self, pieces: tuple[str, ...]) -> list[Reading]:
        """Each in the light of the others. They share one vector."""
        ids, places = inputs.joined([self._tokens(piece) for piece in inputs.bare(pieces)])
        tokens, vector = self._run(ids, [0] * len(ids))
        return [
            Reading(
                Scores(*row[inputs.SCORES].tolist()),
                _CATEGORIES[(row[inputs.CATEGORY] - _CATEGORY_BIAS).argmax()],
                1 / (1 + np.exp(-row[inputs.KINDS])),
                vector,
            )
            for row in (tokens[place].mean(0) for place in places)
        ]

    def _relate(self, older: str, newer: str) -> Chances:
        tokens, _ = self._run(*inputs.paired(*(self._tokens(*inputs.bare([text])) for text in (older, newer))))
        odds = np.exp(tokens.mean(0)[inputs.RELATION])
        _, same, replaces = (odds / odds.sum()).tolist()
        return Chances(same, replaces)

    def _tokens(self, text: str) -> list[int]:
        return list(_loaded(self._folder)[0].encode(text[: inputs.MAX_TOKENS * _CHARACTERS_A_TOKEN]).ids)

    def _run(self, ids: Sequence[int], marks: Sequence[int]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        # One at a time: an int8 model scales by the whole batch, so a score would depend on its neighbours.
        given = {"ids": np.array([ids], dtype=np.int64), "marks": np.array([marks], dtype=np.int64)}
        [scores], [vector] = _loaded(self._folder)[1].run(None, given)
        return scores, vector


def kind_of(kinds: NDArray[np.float32]) -> int | None:
    """The last kind is "other", which two habits may share and be nothing alike."""
    kind = int(kinds.argmax())
    return kind if kinds[kind] >= _OF_A_KIND and kind < len(kinds) - 1 else None


def chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


@cache
def shipped_encoder() -> Encoder:
    return Encoder()


@cache
def _loaded(folder: Path) -> tuple[Any, Any]:
    try:
        return open_model(folder / "tokenizer.json", folder / "encoder.onnx", inputs.MAX_TOKENS)
    except ModelUnavailable as error:
        raise JudgeUnavailable(error.cause, "Install byheart again. What is new is judged then.") from error
