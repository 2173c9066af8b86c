"""Search: BM25 and vectors, fused by reciprocal rank."""

from collections import defaultdict

from curator.curator import Curator
from curator.model import Memory, Status
from curator.recall.nearby import Cosines
from curator.recall.scope import project_of
from curator.recall.terms import STOP, terms
from curator.redact import redact
from curator.requests import SearchRequest
from curator.store import text_index
from curator.views import MemoryHit, memory_fields

RANK_OFFSET = 60
# Below this MiniLM pairs texts that have nothing to do with each other.
_UNRELATED = 0.15
_FILL = 500


def search(curator: Curator, request: SearchRequest) -> list[MemoryHit]:
    state = curator.store.read()
    project = project_of(state, request.scope)
    words = terms(request.query[:4000])
    if not words or not state[Memory]:
        return []

    def admits(memory: Memory) -> bool:
        return memory.status is Status.ACTIVE and request.category in (None, memory.category)

    depth, rankings = max(50, request.limit), []
    vectors = curator.vectors.embed([redact(request.query[:4000])]) if request.mode != "text" else None
    if vectors is not None:
        near = Cosines(curator, state, project, vectors, _FILL).best(admits, depth)
        rankings.append([pair for pair in near if pair[1] >= _UNRELATED])
    if vectors is None or request.mode == "hybrid":
        wanted = [word for word in words if word not in STOP] or words
        owners = None if project is None else (None, project)
        rankings.append(curator.index.match(state, lambda: text_index.any_of(wanted), owners, admits, depth))
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, (memory, _) in enumerate(ranking, 1):
            scores[memory.id] += 1 / (RANK_OFFSET + rank)
    best = sorted(scores, key=lambda key: -scores[key])[: request.limit]
    return [MemoryHit(**memory_fields(state[Memory][key]), score=round(scores[key], 6)) for key in best]  # type: ignore[arg-type]
