"""Searching the archive: words and vectors make a shortlist, which is then read and scored."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import and_, attrgetter
from typing import Any

from curator.index import text_index
from curator.index.embedder import Vectors
from curator.index.indexes import Indexes
from curator.language.query import LONGEST, Query, is_keywords
from curator.language.redaction import redact
from curator.model import Passage, Project, Speaker
from curator.model.requests import SearchRequest
from curator.recall.bearing import Bearing
from curator.recall.dates import named_span
from curator.recall.passage_ranking import (
    KEYWORDS,
    QUESTION,
    REACH,
    Matches,
    Weights,
    own_score,
    plain_parts,
    question_parts,
    thread,
)
from curator.store.store import Store

_DEPTH = 100
_FILL = 256
# A question's shortlist. Fetching and reading rows is the dearest step.
_FEWEST, _MOST = 50, 150
_BEST_BY_WORDS = 10
_BEST_THEN = 15
# More than all the other parts together.
_EXACT = 20.0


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
    bearing: Bearing | None = None,
    weights: Weights = QUESTION,
) -> list[Found]:
    """With no `bearing`, the caller judges what is found. The `weights` are for a question."""
    if request.category or request.tags or not (among := indexes.archive.count()):
        return []
    depth, condition = max(_DEPTH, request.limit), _condition(store, indexes, request, project=project)
    texts = _by_words(indexes, query, condition, depth) if vector is None or request.mode != "vector" else {}
    cosines = {} if vector is None else _by_vector(indexes, vector, condition, depth)
    # Only a question is answered by the turns around its words. A keyword or an operator wants the words themselves.
    is_question = request.mode == "hybrid" and not (query.is_strict or is_keywords(request.query))
    floor = indexes.vectors.floor() if cosines else 0.0
    matches = Matches(_scaled(texts, depth, 0.0), _scaled(cosines, depth, floor))
    matched = list(texts if query.is_strict and request.mode != "vector" else texts | cosines)
    numbers = _shortlist(matches, matched, request.limit, is_question=is_question)
    if len(texts) == depth and bearing and (whole := bearing.whole):
        numbers += _by_words(indexes, whole, condition, depth)
    timely: list[int] = []
    if is_question and (span := named_span(request.query[:LONGEST], store.clock())):
        # What was said then may match too weakly to be among the best of all time.
        then = _between(condition, *span)
        numbers += [n - step for n in _by_words(indexes, query, then, _BEST_THEN) for step in REACH]
        if vector is not None and bearing and bearing.has_no_topic:
            numbers += (timely := list(indexes.passage_vectors.near(vector, then, _BEST_THEN)))
    passages = [p for p in _fetched(indexes, numbers, condition) if query.matches(p.text)]
    # One passage that bears on a question brings its session along, since the answer may share nothing with it.
    group = thread if is_question else attrgetter("id")
    shown = {group(p) for p in passages if p.n in timely}
    for p in passages:
        if group(p) not in shown and (bearing is None or bearing.holds(p.text, cosines.get(p.n), among=among)):
            shown.add(group(p))
    if not shown:
        return []
    parts = plain_parts(request.query[:LONGEST], passages, matches, store.clock())
    if is_question:
        asked = b"" if vector is None else indexes.passage_vectors.signs_of(redact(request.query[:LONGEST]))
        signs = indexes.passage_vectors.signs(numbers) if asked else {}
        parts |= question_parts(request.query[:LONGEST], passages, matches, asked_signs=asked, signs=signs)
    applied = weights if is_question else KEYWORDS
    weighted = {name: (getattr(applied, name) * part).tolist() for name, part in parts.items()}
    weighted["exact"] = [_EXACT if bearing and bearing.is_exact(p.text) else 0.0 for p in passages]
    each = [dict(zip(weighted, row, strict=True)) for row in zip(*weighted.values(), strict=True)]
    found = [Found(p, sum(own.values()), own) for p, own in zip(passages, each, strict=True) if group(p) in shown]
    return sorted(found, key=lambda item: (-item.score, item.passage.n))[: request.limit]


def _shortlist(matches: Matches, matched: list[int], limit: int, *, is_question: bool) -> list[int]:
    rough: dict[int, float] = defaultdict(float)
    for n in matched:
        score = own_score(matches, n)
        for step, share in REACH.items() if is_question else [(0, 1.0)]:
            rough[n - step] += share * score
    size = max(_FEWEST, min(_MOST, 3 * limit), limit) if is_question else 3 * limit
    return sorted(rough, key=lambda n: -rough[n])[:size] + list(matches.by_text)[:_BEST_BY_WORDS]


def _fetched(indexes: Indexes, numbers: list[int], condition: Any) -> list[Passage]:
    def wanted(col: Any, _: Any) -> Any:
        return col("n").isin(numbers) if condition is None else col("n").isin(numbers) & condition

    return indexes.archive.where(wanted) if numbers else []


def _by_vector(indexes: Indexes, vector: Vectors, condition: Any, depth: int) -> dict[int, float]:
    if len(indexes.passage_vectors.missing()) <= _FILL:
        indexes.passage_vectors.fill(_FILL)
    return indexes.passage_vectors.near(vector, condition, depth)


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
    floor = max(floor, 0.99 * min(scores.values())) if len(scores) >= depth else floor
    reach = max(max(scores.values(), default=0) - floor, 1e-9)
    return {n: max(0.0, score - floor) / reach for n, score in scores.items()}


def _between(condition: Any, start: datetime, end: datetime) -> Any:
    from lancedb.expr import col, lit

    span = (col("said_at") >= lit(start.timestamp())) & (col("said_at") < lit(end.timestamp()))
    return span if condition is None else span & condition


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
