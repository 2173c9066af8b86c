"""What one prompt is given: the memories that bear on it, those linked to them, then passages if there is room."""

import re
from collections.abc import Mapping

from curator.curator import Curator
from curator.language.terms import content_terms
from curator.language.vocabulary import specific
from curator.model import Link, Memory, Speaker
from curator.recall.fence import Fence
from curator.recall.relevance import BAR, relevance
from curator.recall.scope import Sight
from curator.requests import ContextRequest, SearchRequest
from curator.store.state import State

_LINK_WEIGHT = 0.5
_LOOKS_BACK = re.compile(
    r"\b(?:last (?:time|week|month|year)|yesterday|previously|the other day|ago|remember when|again|(?:what|how|why|when) (?:did|was|were)|did (?:we|i|you))\b",
    re.I,
)
_ASKING = content_terms("last time week month year yesterday previously day ago remember again happened")


def add_for_prompt(
    fence: Fence,
    curator: Curator,
    state: State,
    sight: Sight,
    request: ContextRequest,
    given: set[str],
    session: str | None,
) -> None:
    config, prompt = curator.config.context, request.query or ""
    chosen: list[Memory] = []

    def offer(memory: Memory, reason: str) -> None:
        if memory.id in given:
            fence.pass_over(memory, "it was given already")
        elif len(chosen) >= config.prompt_memories:
            fence.pass_over(memory, f"{config.prompt_memories} better ones were given")
        elif fence.add_memory(memory, "For this prompt:" * request.layered, reason, sight.project):
            chosen.append(memory)
            given.add(memory.id)

    for found in relevance(curator, state, sight, prompt):
        closeness = "no vector" if found.cosine is None else f"cosine {found.cosine:.2f}"
        reason = f"relevance {found.score:.2f} ({closeness}; shared words: {', '.join(found.shared) or 'none'})"
        if found.clears:
            offer(found.memory, reason)
        else:
            fence.pass_over(
                found.memory, f"{reason} is {f'below the bar of {BAR}' if found.score < BAR else 'far behind the best'}"
            )
    for memory in list(chosen):
        for key in state.derive(Link, _neighbours).get(memory.id, ()):
            if (linked := state[Memory].get(key)) and sight.recalls(linked) and key not in given:
                offer(linked, f"it is linked to {memory.id[:8]}")
    if config.passages and curator.config.archive.enabled and not curator.store.frozen:
        if request.layered or _LOOKS_BACK.search(prompt[:2000]):
            _add_passages(fence, curator, state, sight, request, given, session)


def _add_passages(
    fence: Fence,
    curator: Curator,
    state: State,
    sight: Sight,
    request: ContextRequest,
    given: set[str],
    session: str | None,
) -> None:
    """Only for a prompt that asks about the past, and only a passage that holds most of its telling words."""
    from curator.recall.passage_search import search_passages
    from curator.recall.query import Query

    prompt = (request.query or "")[:2000]
    asked = specific(content_terms(prompt)) - _ASKING
    if len(asked) < 2:
        return
    # What became a memory is given as that memory or, once it is retired, not at all.
    distilled = {receipt.turn for memory in sight.memories(state) for receipt in memory.receipts}
    search = SearchRequest(prompt, request.scope, 10, "text")
    for found in search_passages(curator, search, sight.project, Query.of_words(sorted(asked)), None):
        passage, shared = found.passage, len(asked & content_terms(found.passage.text))
        elsewhere = passage.speaker is Speaker.DOCUMENT or passage.source.session != session
        if (
            shared >= max(2, 0.6 * len(asked))
            and elsewhere
            and passage.turn not in distilled
            and passage.id not in given
        ):
            if len(fence.passages) < curator.config.context.passages:
                fence.add_passage(passage, f"it holds {shared} of the prompt's {len(asked)} telling words")


def _neighbours(links: Mapping[str, Link]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for link in sorted(links.values(), key=lambda link: -link.weight):
        if link.weight >= _LINK_WEIGHT and link.relation in ("related", "depends_on"):
            found.setdefault(link.source, []).append(link.target)
            found.setdefault(link.target, []).append(link.source)
    return found
