"""A small model, shipped with the package, that reads a sentence or compares two. docs/local-judge.md says how it was made."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from curator.errors import JudgeUnavailable, ModelUnavailable
from curator.judge.inputs import bare, paired
from curator.model import Category
from curator.onnx_model import open_model

FOLDER = Path(__file__).with_name("weights")
_MAX_TOKENS = 64
# Where each head stands in the model's output.
_SCORES, _CATEGORY, _RELATION, _HABITS = slice(6), slice(6, 10), slice(10, 13), slice(13, None)
_CATEGORIES = (Category.PREFERENCE, Category.DECISION, Category.ENTITY, Category.CASE)


@dataclass(frozen=True, slots=True)
class Reading:
    """Each score is a probability.

    The words may say something that `lasts`, that an agent `must` know, and that is `stated` as a standing thing in so
    many words. If they do, they may be `clear` on their own. `habits` has a score for each kind of habit that is common
    across projects. Two `vector`s are close if they ask for the same thing.
    """

    lasts: float
    clear: float
    must: float
    stated: float
    everywhere: float
    withdraws: float
    category: Category
    habits: NDArray[np.float32]
    vector: NDArray[np.float32]

    def closeness(self, other: "Reading") -> float:
        return float(self.vector @ other.vector)


@dataclass(frozen=True, slots=True)
class Relation:
    """The chances that the newer of two statements says the `same` as the older, or `replaces` it. Else both hold."""

    same: float
    replaces: float


class Encoder:
    def __init__(self, folder: Path = FOLDER) -> None:
        self._folder = folder
        self.relate = lru_cache(maxsize=1 << 14)(self._relate)
        self.read = lru_cache(maxsize=1 << 14)(self._read)

    def _read(self, text: str) -> Reading:
        ids = self._tokens(text)
        scores, vector = self._run(ids, [0] * len(ids))
        chances = 1 / (1 + np.exp(-scores))
        lasts, clear, must, stated, everywhere, withdraws = chances[_SCORES].tolist()
        category = _CATEGORIES[scores[_CATEGORY].argmax()]
        return Reading(lasts, clear, must, stated, everywhere, withdraws, category, chances[_HABITS], vector)

    def _relate(self, older: str, newer: str) -> Relation:
        odds = np.exp(self._run(*paired(self._tokens(older), self._tokens(newer)))[0][_RELATION])
        _, same, replaces = (odds / odds.sum()).tolist()
        return Relation(same, replaces)

    def _tokens(self, text: str) -> list[int]:
        return list(_loaded(self._folder)[0].encode(bare(text[: _MAX_TOKENS * 12])).ids)

    def _run(self, ids: list[int], marks: list[int]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        # One at a time: an int8 model scales by the whole batch, so a score would depend on its neighbours.
        inputs = {"ids": np.array([ids], dtype=np.int64), "marks": np.array([marks], dtype=np.int64)}
        [scores], [vector] = _loaded(self._folder)[1].run(None, inputs)
        return scores, vector


@cache
def shipped_encoder() -> Encoder:
    return Encoder()


@cache
def _loaded(folder: Path) -> tuple[Any, Any]:
    try:
        return open_model(folder / "tokenizer.json", folder / "encoder.onnx", _MAX_TOKENS)
    except ModelUnavailable as error:
        raise JudgeUnavailable(error.cause, "Install byheart again. What is new is judged then.") from error
