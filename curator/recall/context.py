"""Exactly what an agent is given: at the start, or for one prompt."""

from collections.abc import Collection

from msgspec.structs import replace

from curator.config import Config
from curator.index.indexes import Indexes
from curator.language.text import count_tokens
from curator.model.requests import ContextRequest
from curator.model.views import Context, MemoryView, PassageView
from curator.recall.brief import add_brief, add_resumption
from curator.recall.fence import Fence, disputes
from curator.recall.instructions import Instructions
from curator.recall.resuming import asks_where, resumption
from curator.recall.scope import Visibility
from curator.recall.workplaces import Here
from curator.store.store import Store

# With both layers, the essentials leave at least this share of the budget to the prompt.
_FOR_THE_PROMPT = 0.5
# The rest is for headings, and for what else the prompt asks.
_FOR_RESUMING = 0.8


def context(
    store: Store,
    indexes: Indexes | None,
    config: Config,
    *,
    request: ContextRequest,
    given: Collection[str] = (),
    session: str | None = None,
) -> Context:
    """`given` holds the ids that the `session` has seen already. With no indexes, it goes by words alone."""
    state, limits = store.read(), config.context
    visible, with_brief = Visibility.of(state, request.scope), request.query is None or request.layered
    usual = limits.budget if with_brief else limits.prompt_budget
    said_in = Instructions(request.scope).file_saying
    fence = Fence(usual if request.budget is None else request.budget, disputes(state), said_in)
    scores: dict[str, float] = {}
    if with_brief:
        reserved = 0 if request.query is None else int(max(0, fence.room) * _FOR_THE_PROMPT)
        fence.room -= reserved
        add_brief(fence, store, state, visible=visible, request=request, session=session)
        fence.room += reserved
    if request.query is not None:
        from curator.recall.prompting import add_memories, for_the_work, in_turn, passages_for
        from curator.recall.relevance import relevance

        if visible.project and asks_where(request.query):
            found = resumption(state, Here.of(state, request.scope), store.clock(), but=session)
            add_resumption(fence, found, int(fence.room * _FOR_RESUMING), in_full=True)
        candidates = relevance(indexes, state, visible, prompt=request.query)
        scores = {found.memory.id: found.score for found in candidates}
        seen, heading = (
            {*given, *(memory.id for memory in fence.memories)},
            "For this prompt:" if request.layered else "",
        )
        unasked, had = for_the_work(store, visible, request, candidates), seen
        if unasked and session is None and not with_brief:  # A preview, of a session that has had its brief.
            had = {memory.id for memory in context(store, None, config, request=ContextRequest(request.scope)).memories}
        offers = in_turn(fence, candidates, unasked, had)
        add_memories(fence, state, visible, offers=offers, given=seen, most=limits.prompt_memories, heading=heading)
        if indexes and limits.passages and config.archive.enabled:
            for passage, reason in passages_for(store, indexes, request, project=visible.project, session=session):
                if passage.id not in seen and len(fence.passages) < limits.passages:
                    fence.add_passage(passage, reason)
    if not request.explain:
        return as_context(fence)
    decisions = [replace(decision, relevance=scores.get(decision.id)) for decision in fence.decisions]
    return replace(as_context(fence), explain=decisions, explain_notes=fence.notes)


def as_context(fence: Fence) -> Context:
    memories, passages = [MemoryView.of(m) for m in fence.memories], [PassageView.of(p) for p in fence.passages]
    return Context(fence.text, count_tokens(fence.text), memories, passages)
