"""Exactly what an agent is given: at the start, or for one prompt."""

from collections.abc import Collection

from curator.curator import Curator
from curator.recall.brief import brief
from curator.recall.fence import Fence
from curator.recall.scope import project_of
from curator.requests import ContextRequest
from curator.text import count_tokens
from curator.views import Context, MemoryView


def context(
    curator: Curator, request: ContextRequest, given: Collection[str] = (), session: str | None = None
) -> Context:
    """`given` holds the ids that the session has seen already."""
    state, config = curator.store.read(), curator.config.context
    project = project_of(state, request.scope)
    if request.query is None:
        return as_context(brief(curator, state, project, request, given, session))

    from curator.recall.relevance import relevance

    fence = Fence(config.prompt_budget if request.budget is None else request.budget)
    for found in relevance(curator, state, project, request.query, lambda memory: memory.recallable):
        if found.clears and found.memory.id not in given and len(fence.memories) < config.prompt_memories:
            fence.add_memory(found.memory)
    return as_context(fence)


def as_context(fence: Fence) -> Context:
    return Context(fence.text, count_tokens(fence.text), [MemoryView.of(memory) for memory in fence.memories])
