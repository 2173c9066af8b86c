"""Exactly what an agent is given: at the start, or for one prompt."""

from collections.abc import Collection

from msgspec.structs import replace

from curator.curator import Curator
from curator.recall.brief import add_brief
from curator.recall.fence import Fence, disputes
from curator.recall.scope import Sight
from curator.requests import ContextRequest
from curator.text import count_tokens
from curator.views import Context, MemoryView, PassageView

# With both layers, the essentials leave at least this share of the budget to the prompt.
_FOR_THE_PROMPT = 0.5


def context(
    curator: Curator, request: ContextRequest, given: Collection[str] = (), session: str | None = None
) -> Context:
    """`given` holds the ids that the `session` has seen already."""
    state, config = curator.store.read(), curator.config.context
    sight, with_brief = Sight.of(state, request.scope), request.query is None or request.layered
    usual = config.budget if with_brief else config.prompt_budget
    fence = Fence(usual if request.budget is None else request.budget, disputes(state))
    if with_brief:
        reserved = 0 if request.query is None else int(max(0, fence.room) * _FOR_THE_PROMPT)
        fence.room -= reserved
        add_brief(fence, curator, state, sight, request, session)
        fence.room += reserved
    if request.query is not None:
        from curator.recall.prompting import add_for_prompt

        add_for_prompt(
            fence, curator, state, sight, request, {*given, *(memory.id for memory in fence.memories)}, session
        )
    return replace(as_context(fence), explain=fence.decisions if request.explain else None)


def as_context(fence: Fence) -> Context:
    memories, passages = [MemoryView.of(m) for m in fence.memories], [PassageView.of(p) for p in fence.passages]
    return Context(fence.text, count_tokens(fence.text), memories, passages)
