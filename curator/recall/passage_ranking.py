"""Scoring a shortlist of passages.

A conversation answers a question over several turns, so each of its words may be found in a passage or beside it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from curator.index.word_signs import likeness
from curator.language.matching import words_of
from curator.model import Passage, Speaker
from curator.recall.dates import nearness

Scores = NDArray[np.float64]

# What a word is worth to a passage, by how many passages later it stands. An answer comes after its topic.
REACH = {0: 1.0, -1: 0.8, -2: 0.65, 1: 0.55, 2: 0.55}
# BM25's correction for length, milder, since a word is counted only once.
_LENGTH_MATTERS = 0.3
_LABEL = re.compile(r"([^\W\d][\w.-]{1,20}): ")
_WHO = {
    Speaker.PERSON: r"\b(?:did i|i (?:said|told|asked|wrote))\b",
    Speaker.ASSISTANT: r"\b(?:did you|you (?:said|told|suggested))\b",
    Speaker.TOOL: r"\b(?:error|command)\b",
}


@dataclass(frozen=True)
class Weights:
    """Of the parts of a score, under the names that --explain shows."""

    text: float
    vector: float
    date: float
    speaker: float
    neighbours: float = 0  # The query's words, here or nearby.
    alike: float = 0  # Words that mean much the same, here.
    alike_nearby: float = 0
    answers: float = 0  # It follows a question that matches.
    asks: float = 0  # It is itself a question.
    session: float = 0  # Its session's best match.


KEYWORDS = Weights(text=1.0, vector=0.6, date=0.8, speaker=0.3)
# Between two softmax regressions: on LoCoMo, and with three coding histories.
# benchmarks/locomo.py shows what each is worth.
QUESTION = Weights(
    text=0.4,
    vector=0.6,
    date=3.0,
    speaker=2.1,
    neighbours=1.7,
    alike=0.7,
    alike_nearby=2.4,
    answers=0.9,
    asks=-0.8,
    session=1.4,
)


@dataclass(frozen=True)
class Matches:
    """What the indexes found, by passage number: from 0 to 1."""

    by_text: dict[int, float]
    by_vector: dict[int, float]


def own_score(matches: Matches, n: int) -> float:
    return KEYWORDS.text * matches.by_text.get(n, 0) + KEYWORDS.vector * matches.by_vector.get(n, 0)


def thread(passage: Passage) -> str:
    return passage.source.session or passage.origin


def plain_parts(typed: str, passages: list[Passage], matches: Matches, now: datetime) -> dict[str, Scores]:
    asked = set(re.findall(r"[\w.-]*\w", typed.lower()))
    meant = {speaker for speaker, words in _WHO.items() if re.search(words, typed, re.I)}

    def spoke(passage: Passage) -> bool:
        label = _LABEL.match(passage.text)
        return passage.speaker in meant or bool(label and label[1].lower() in asked)

    return {
        "text": np.array([matches.by_text.get(p.n, 0.0) for p in passages]),
        "vector": np.array([matches.by_vector.get(p.n, 0.0) for p in passages]),
        "date": np.array(nearness(typed, [p.said_at for p in passages], now)),
        "speaker": np.array([spoke(p) for p in passages], float),
    }


def question_parts(
    typed: str, passages: list[Passage], matches: Matches, *, asked_signs: bytes, signs: dict[int, bytes]
) -> dict[str, Scores]:
    beside = _beside(passages)
    own = np.array([own_score(matches, p.n) for p in passages])
    best: dict[str, float] = defaultdict(float)
    for passage, score in zip(passages, own, strict=True):
        best[thread(passage)] = max(best[thread(passage)], score)
    parts = {
        "neighbours": _nearby(_word_scores(typed, passages), beside),
        "answers": np.append(own * ["?" in p.text for p in passages], 0)[beside[-1]],
        "asks": np.array([p.text.endswith("?") for p in passages], float),
        "session": np.array([best[thread(p)] for p in passages]),
    }
    # Where there are no word vectors, the words themselves stand in.
    parts["alike"] = np.array([matches.by_text.get(p.n, 0.0) for p in passages])
    parts["alike_nearby"] = parts["neighbours"].copy()
    signed = [i for i, p in enumerate(passages) if signs.get(p.n)]
    if asked_signs and len(signed) > 1:
        found = likeness(asked_signs, [signs[passages[i].n] for i in signed])
        # A word that every candidate has, or nearly has, singles none out.
        telling = np.zeros((len(found), len(passages)))
        telling[:, signed] = np.maximum(0, found - found.mean(axis=1, keepdims=True)) ** 2
        parts["alike"][signed] = _up_to_one(telling.sum(axis=0))[signed]
        parts["alike_nearby"][signed] = _nearby(telling, beside)[signed]
    return parts


def _word_scores(typed: str, passages: list[Passage]) -> Scores:
    """A row for each word of the query and a column for each passage."""
    words = words_of(typed)
    held = np.array([[word.is_in(p.text) for word in words] for p in passages], float).T
    holders = held.sum(axis=1, keepdims=True)
    lengths = np.array([len(p.text) for p in passages])
    rarity = np.log(1 + (len(passages) - holders + 0.5) / (holders + 0.5))
    scores: Scores = held * rarity / (1 - _LENGTH_MATTERS + _LENGTH_MATTERS * lengths / lengths.mean())
    return scores


def _beside(passages: list[Passage]) -> dict[int, list[int]]:
    """For each step, the place in the list of the passage that far from each. One past the end where there is none."""
    places = {(thread(p), p.n): i for i, p in enumerate(passages)}
    return {step: [places.get((thread(p), p.n + step), len(passages)) for p in passages] for step in REACH}


def _nearby(scores: Scores, beside: dict[int, list[int]]) -> Scores:
    padded = np.pad(scores, ((0, 0), (0, 1)))
    return _up_to_one(np.max([share * padded[:, beside[step]] for step, share in REACH.items()], axis=0).sum(axis=0))


def _up_to_one(scores: Scores) -> Scores:
    return scores / max(float(scores.max()), 1e-9)
