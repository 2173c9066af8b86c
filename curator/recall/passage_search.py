"""Searching the archive.

A conversation answers over several turns, so a match lends its neighbours some of its score.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any

from curator.index import text_index
from curator.index.embedder import Vectors
from curator.index.indexes import Indexes
from curator.language.query import Query
from curator.model import Passage, Project, Speaker
from curator.model.requests import SearchRequest
from curator.recall.dates import nearness
from curator.store.store import Store

_DEPTH = 100
_UNRELATED = 0.15
_FILL = 256
_LABEL = re.compile(r"([^\W\d][\w.-]{1,20}): ")
_WHO = {
    Speaker.PERSON: r"\b(?:did i|i (?:said|told|asked|wrote))\b",
    Speaker.ASSISTANT: r"\b(?:did you|you (?:said|told|suggested))\b",
    Speaker.TOOL: r"\b(?:error|command)\b",
}


@dataclass(frozen=True)
class Weights:
    """Rounded from a search on LoCoMo; benchmarks/locomo.py shows what each is worth."""

    text: float = 1.0
    vector: float = 0.6
    neighbours: tuple[float, ...] = (0.5, 0.45)
    date: float = 0.8
    speaker: float = 0.6


@dataclass(frozen=True)
class Found:
    passage: Passage
    score: float
    parts: dict[str, float]


def search_passages(
    store: Store,
    indexes: Indexes,
    request: SearchRequest,
    *,
    project: str | None,
    query: Query,
    vector: Vectors | None,
    weights: Weights = Weights(),
) -> list[Found]:
    if request.category or request.tags or not indexes.archive.query(bool, False):
        return []
    depth, condition = max(_DEPTH, request.limit), _condition(store, indexes, request, project=project)
    texts: dict[int, float] = {}
    cosines: dict[int, float] = {}
    if vector is None or request.mode != "vector":
        texts = _by_words(indexes, query, condition, depth)
    if vector is not None:
        if len(indexes.passage_vectors.missing()) <= _FILL:
            indexes.passage_vectors.fill(_FILL)
        cosines = {
            n: cosine
            for n, cosine in indexes.passage_vectors.near(vector, condition, depth).items()
            if cosine >= _UNRELATED
        }
    by_text, by_vector = _scaled(texts, depth, 0.0), _scaled(cosines, depth, _UNRELATED)
    matched = texts.keys() if query.is_strict and request.mode != "vector" else texts.keys() | cosines.keys()
    own = {n: weights.text * by_text.get(n, 0) + weights.vector * by_vector.get(n, 0) for n in matched}

    # Only a question is answered by the turns around its words. A keyword or an operator wants the words themselves.
    spread = () if query.is_strict or len(request.query.split()) < 4 or request.mode != "hybrid" else weights.neighbours
    shares = {step * side: share for step, share in enumerate(spread, 1) for side in (-1, 1)}
    rough: dict[int, float] = defaultdict(float, own)
    for n, score in own.items():
        for step, share in shares.items():
            rough[n + step] += share * score
    numbers = sorted(rough, key=lambda n: -rough[n])[: 3 * request.limit]  # Fetching rows is the dearest step.
    passages = (
        indexes.archive.where(
            lambda col, _: col("n").isin(numbers) if condition is None else col("n").isin(numbers) & condition
        )
        if numbers
        else []
    )
    passages = [passage for passage in passages if query.matches(passage.text)]
    return _rescored(store, request, passages, own, shares, (by_text, by_vector), weights)


def _rescored(
    store: Store,
    request: SearchRequest,
    passages: list[Passage],
    own: dict[int, float],
    shares: dict[int, float],
    scaled: tuple[dict[int, float], dict[int, float]],
    weights: Weights,
) -> list[Found]:
    thread = {passage.n: passage.source.session or passage.origin for passage in passages}
    asked = set(re.findall(r"[\w.-]*\w", request.query.lower()))
    meant = {speaker for speaker, words in _WHO.items() if re.search(words, request.query, re.I)}
    found = []
    for passage, near in zip(
        passages, nearness(request.query, [p.said_at for p in passages], store.clock()), strict=True
    ):
        n, label = passage.n, _LABEL.match(passage.text)
        parts = {
            "text": weights.text * scaled[0].get(n, 0),
            "vector": weights.vector * scaled[1].get(n, 0),
            "neighbours": sum(
                share * own.get(n + step, 0)
                for step, share in shares.items()
                if thread.get(n + step, thread[n]) == thread[n]
            ),
        }
        if n in own or parts["neighbours"]:
            parts["date"] = weights.date * near
            spoke = passage.speaker in meant or bool(label and label[1].lower() in asked)
            parts["speaker"] = weights.speaker * spoke * sum(parts.values())
            found.append(Found(passage, sum(parts.values()), parts))
    return sorted(found, key=lambda item: (-item.score, item.passage.n))[: request.limit]


def _by_words(indexes: Indexes, query: Query, condition: Any, depth: int) -> dict[int, float]:
    def admit(numbers: list[int]) -> dict[int, int]:
        if query.is_strict and numbers:
            numbers = [
                p.n for p in indexes.archive.where(lambda col, _: col("n").isin(numbers)) if query.matches(p.text)
            ]
        return {n: n for n in numbers}

    return indexes.archive.query(lambda table: text_index.best(table, "n", query, condition, depth, admit), {})


def _scaled(scores: dict[int, float], depth: int, floor: float) -> dict[int, float]:
    """From 1 for the best to 0 for one that was not found, so that BM25 and cosines can be added."""
    floor = 0.99 * min(scores.values()) if len(scores) >= depth else floor
    reach = max(max(scores.values(), default=0) - floor, 1e-9)
    return {n: (score - floor) / reach for n, score in scores.items()}


def _condition(store: Store, indexes: Indexes, request: SearchRequest, *, project: str | None) -> Any:
    from lancedb.expr import col, lit

    parts = (
        []
        if project is None
        else [
            col("project").isin(
                ["", project, *known.aliases] if (known := store.read()[Project].get(project)) else ["", project]
            )
        ]
    )
    if request.agent:
        parts.append(col("agent") == lit(request.agent))
    if request.since:
        parts.append(col("said_at") >= lit(request.since.timestamp()))
    for end in filter(None, (request.until, request.as_of)):
        parts.append(col("said_at") <= lit(end.timestamp()))
    if cutoff := indexes.archive.cutoff(store.clock()):
        parts.append((col("said_at") >= lit(cutoff.timestamp())) | (col("speaker") == lit(Speaker.DOCUMENT.value)))
    return reduce(and_, parts) if parts else None
