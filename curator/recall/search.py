"""Search. Memories are ranked by BM25 and by vectors, fused by reciprocal rank; so are memories and passages.

An exact match comes first, and what does not bear on the query is left out.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from curator.index.embedder import Vectors
from curator.index.indexes import Indexes
from curator.index.memory_texts import searchable
from curator.language.matching import is_exact
from curator.language.query import LONGEST, Query, parse
from curator.language.redaction import redact
from curator.model import Memory
from curator.model.requests import SearchRequest
from curator.model.views import Hit, MemoryHit, PassageHit, memory_fields, passage_fields
from curator.recall.bearing import Bearing
from curator.recall.nearby import Cosines
from curator.recall.passage_search import search_passages
from curator.recall.scope import Admits, Visibility, project_of
from curator.store.state import State
from curator.store.store import Store

RANK_OFFSET = 60
# More than any fused rank.
_EXACT = 1.0
# Another tool's record comes before the person's own words only where it matches clearly better.
_SECONDHAND = 0.7
_FILL = 500
_RERANKED = 40

Ranking = list[tuple[Memory, float]]


def search(store: Store, indexes: Indexes, request: SearchRequest) -> list[Hit]:
    state, query = store.read(), parse(request.query)
    if not (query.words or query.prefixes) or not (state.seq or store.folder.header()):
        return []
    if request.rerank:
        hits = search(store, indexes, replace(request, rerank=False, limit=max(request.limit, _RERANKED)))
        return _reranked(indexes, request, hits)[: request.limit]
    visible = Visibility.of(state, request.scope)
    vectors = indexes.vectors.embed([redact(request.query[:LONGEST])]) if request.mode != "text" else None
    bearing = Bearing(indexes, request, query, has_vector=vectors is not None)
    memories: list[Hit] = []
    if request.within != "archive":
        memories = _memories(indexes, state, request, visible=visible, query=query, vectors=vectors, bearing=bearing)
    if request.within == "memories":
        return memories
    found = search_passages(
        store,
        indexes,
        request,
        project=project_of(state, request.scope),
        query=query,
        vector=None if vectors is None else vectors[0],
        bearing=bearing,
    )
    passages: list[Hit] = [
        PassageHit(**passage_fields(f.passage), score=round(f.score, 4), explain=_parts(request, f.parts))
        for f in found
    ]
    if request.within == "archive":
        return passages
    both = [
        replace(hit, score=round(1 / (RANK_OFFSET + rank) + _lead(request, hit), 6))
        for hits in (memories, passages)
        for rank, hit in enumerate(hits, 1)
    ]
    return sorted(both, key=lambda hit: -hit.score)[: request.limit]


def _memories(
    indexes: Indexes,
    state: State,
    request: SearchRequest,
    *,
    visible: Visibility,
    query: Query,
    vectors: Vectors | None,
    bearing: Bearing,
) -> list[Hit]:
    def admits(memory: Memory) -> bool:
        return visible.sees(memory) and _passes(memory, request, visible) and query.matches(searchable(memory))

    def by_words(words: Query) -> Ranking:
        return _ranked(partial(indexes.texts.match, state, words, visible.owners), admits, depth)

    depth, lists, rankings = max(50, request.limit), visible.lists(state), {}
    if vectors is None or request.mode == "hybrid":
        rankings["text"] = by_words(query)
        if len(rankings["text"]) >= depth and bearing.whole:
            known = {memory.id for memory, _ in rankings["text"]}
            rankings["text"] += [pair for pair in by_words(bearing.whole) if pair[0].id not in known]
    cosines = Cosines(indexes.vectors, lists, vectors, fill=_FILL)
    if vectors is not None:
        matched = {memory.id for memory, _ in rankings["text"]} if query.is_strict and rankings else None
        rankings["vector"] = _ranked(cosines.best, admits if matched is None else lambda m: m.id in matched, depth)
    found = {memory.id: memory for ranking in rankings.values() for memory, _ in ranking}
    cosine_of, among = cosines.of(list(found.values())), sum(map(len, lists))
    kept = {key for key, m in found.items() if bearing.holds(searchable(m), cosine_of.get(key), among=among)}
    scores: dict[str, float] = defaultdict(float)
    parts: dict[str, dict[str, float]] = defaultdict(dict)
    for name, ranking in rankings.items():
        for rank, (memory, raw) in enumerate((pair for pair in ranking if pair[0].id in kept), 1):
            scores[memory.id] += 1 / (RANK_OFFSET + rank)
            parts[memory.id] |= {
                name: 1 / (RANK_OFFSET + rank),
                f"{name}_rank": rank,
                "bm25" if name == "text" else "cosine": raw,
            }
    # The person's own words still come before another tool's, if they have all that was asked for.
    own_will_do = any(not found[key].secondhand and bearing.has_every_word(searchable(found[key])) for key in kept)
    for key in kept:
        if bearing.is_exact(searchable(found[key])) and not (own_will_do and found[key].secondhand):
            scores[key] += _EXACT
            parts[key]["exact"] = _EXACT
    best = sorted(scores, key=lambda key: (-scores[key], state[Memory][key].secondhand))[: request.limit]
    return [
        MemoryHit(**memory_fields(state[Memory][key]), score=round(scores[key], 6), explain=_parts(request, parts[key]))
        for key in best
    ]


def _lead(request: SearchRequest, hit: Hit) -> float:
    """What keeps an exact match in front when hits are ranked again."""
    leads = hit.score >= _EXACT if isinstance(hit, MemoryHit) else is_exact(request.query[:LONGEST], hit.text)
    return _EXACT if leads else 0.0


def _ranked(best: Callable[[Admits, int], Ranking], admits: Admits, depth: int) -> Ranking:
    found = best(admits, depth)
    if not (others := [pair for pair in found if pair[0].secondhand]):
        return found
    own = best(lambda memory: not memory.secondhand and admits(memory), depth)
    return sorted(own + others, key=lambda pair: -pair[1] * (_SECONDHAND if pair[0].secondhand else 1))


def _passes(memory: Memory, request: SearchRequest, visible: Visibility) -> bool:
    return (
        (visible.holds(memory) if request.as_of is None else memory.believed_at(request.as_of))
        and request.category in (None, memory.category)
        and request.agent in (None, memory.source.agent)
        and (not request.tags or {tag.casefold() for tag in request.tags} <= {tag.casefold() for tag in memory.tags})
        and (request.since is None or memory.last_said >= request.since)
        and (request.until is None or memory.said_at <= request.until)
    )


def _parts(request: SearchRequest, parts: dict[str, float]) -> dict[str, float] | None:
    return {name: round(value, 4) for name, value in parts.items() if value} if request.explain else None


def _reranked(indexes: Indexes, request: SearchRequest, hits: list[Hit]) -> list[Hit]:
    """The cross-encoder's order is fused with the first one, which knows of dates and neighbours as it does not."""
    scores = indexes.reranker.scores(request.query, [hit.text for hit in hits])
    place = {i: rank for rank, i in enumerate(sorted(range(len(hits)), key=lambda i: -scores[i]))}
    fused = [
        replace(
            hit,
            score=round(1 / (10 + i) + 1 / (10 + place[i]) + _lead(request, hit), 6),
            explain=_parts(request, (hit.explain or {}) | {"rerank": scores[i]}),
        )
        for i, hit in enumerate(hits)
    ]
    return sorted(fused, key=lambda hit: -hit.score)
