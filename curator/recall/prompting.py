"""What one prompt is given: the memories that bear on it, those linked to them, then passages if there is room."""

import re
from collections.abc import Collection, Iterator, Sequence

from curator.index.indexes import Indexes
from curator.language.query import Query
from curator.language.terms import WORD, content_terms, terms
from curator.language.vocabulary import specific
from curator.language.workflow import Moment, moments_of_prompt
from curator.model import Memory, Passage, Relation, Speaker
from curator.model.requests import ContextRequest, SearchRequest
from curator.recall.areas import MOST_FOR_AN_AREA, areas_at, paths_in
from curator.recall.fence import Fence
from curator.recall.habits import habits_for_prompt
from curator.recall.relevance import BAR, Relevance
from curator.recall.scope import Visibility
from curator.recall.standing import best_first, in_order
from curator.store.finding import BY_TURN, LINKS_BY_END
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import uses

_LINK_WEIGHT = 0.5
_BY_WORDS_FIRST = 3
_WORDS_NAMED = 5
_FAR_BEHIND = "another memory fits the prompt far better"
_LOOKS_BACK = re.compile(
    r"\b(?:last (?:time|week|month|year)|yesterday|previously|the other day|ago|remember when|again"
    r"|(?:what|how|why|when) (?:did|was|were)|did (?:we|i|you))\b",
    re.I,
)
_LONGEST_PROMPT = 2000
_ASKING = content_terms("last time week month year yesterday previously day ago remember again happened")

# A memory, with the reason for giving it.
Offer = tuple[Memory, str]


def add_memories(
    fence: Fence,
    state: State,
    visible: Visibility,
    *,
    offers: Sequence[Offer],
    given: set[str],
    most: int,
    heading: str,
) -> None:
    chosen: list[Memory] = []

    def offer(memory: Memory, reason: str) -> None:
        if memory.id in given:
            fence.pass_over(memory, "the agent has it already")
        elif len(chosen) >= most:
            fence.pass_over(memory, f"a prompt is given at most {most}, and others fit better")
        elif fence.add_memory(memory, heading, reason, visible.project):
            chosen.append(memory)
            given.add(memory.id)

    for memory, reason in offers:
        offer(memory, reason)
    for memory in list(chosen):
        for linked in _linked_to(memory, state):
            if visible.recalls(linked) and linked.id not in given:
                offer(linked, f"it is linked to “{memory.name}”")


def in_turn(
    fence: Fence, candidates: Sequence[Relevance], unasked: Sequence[Offer], had: Collection[str]
) -> list[Offer]:
    """The best few that the words bring, those that the work brings, then the rest.

    What the session has `had` gives up its place, but for the best match.
    """
    relevant, unasked = [], [(memory, reason) for memory, reason in unasked if memory.id not in had]
    for found in candidates:
        if found.clears:
            relevant.append((found.memory, _likeness(found)))
        elif all(found.memory.id != memory.id for memory, _ in unasked):
            is_weak = found.score < BAR
            fence.pass_over(found.memory, "it has too little to do with the prompt" if is_weak else _FAR_BEHIND)
    first = relevant[:1] + [(memory, reason) for memory, reason in relevant[1:] if memory.id not in had]
    offers: dict[str, Offer] = {}
    for offer in (*first[:_BY_WORDS_FIRST], *unasked, *first, *relevant):
        offers.setdefault(offer[0].id, offer)
    return list(offers.values())


def _likeness(found: Relevance) -> str:
    shared = set(found.shared)
    words = {terms(word)[0]: word for word in WORD.findall(found.memory.text) if shared.intersection(terms(word))}
    if not words:
        return "it is close to the prompt in meaning"
    return f"it bears on the prompt, which also has {', '.join(f'“{w}”' for w in list(words.values())[:_WORDS_NAMED])}"


def for_the_work(
    store: Store, visible: Visibility, request: ContextRequest, candidates: Sequence[Relevance]
) -> list[Offer]:
    """What is about the place where the prompt's work is, then the habits that it will come to, with the reasons."""
    state, prompt = store.read(), (request.query or "")[:_LONGEST_PROMPT]
    moments, scores = moments_of_prompt(prompt), {found.memory.id: found.score for found in candidates}
    places = paths_in(prompt) + (["."] if Moment.START in moments else [])
    found = [
        (memory, f"it is about {area.name}")
        for area in ([] if request.scope.project or not places else areas_at(request.scope.folder, places))
        for memory in best_first(area.memories(state, visible))[:MOST_FOR_AN_AREA]
    ]
    ordered = in_order(state, visible, uses(store.home), store.clock()) if moments else []
    return found + [(m, f"it is a habit for {moment}") for m, moment in habits_for_prompt(moments, ordered, scores)]


def passages_for(
    store: Store, indexes: Indexes, request: ContextRequest, *, project: str | None, session: str | None
) -> Iterator[tuple[Passage, str]]:
    """With the reason. Only for a prompt that asks about the past, and only those with most of its telling words."""
    prompt = (request.query or "")[:_LONGEST_PROMPT]
    asked = specific(content_terms(prompt)) - _ASKING
    if len(asked) < 2 or not (request.layered or _LOOKS_BACK.search(prompt)):
        return
    from curator.recall.passage_search import search_passages

    search, query = SearchRequest(prompt, request.scope, 10, "text"), Query.of_words(sorted(asked))
    for found in search_passages(store, indexes, search, project=project, query=query, vector=None):
        passage, shared = found.passage, len(asked & content_terms(found.passage.text))
        elsewhere = passage.speaker is Speaker.DOCUMENT or passage.source.session != session
        # What became a memory is given as that memory or, once it is retired, not at all.
        if shared >= max(2, 0.6 * len(asked)) and elsewhere and not store.read().find(BY_TURN, passage.turn):
            yield passage, f"the prompt asks about the past, and this has {shared} of its {len(asked)} main words"


def _linked_to(memory: Memory, state: State) -> Iterator[Memory]:
    """The strongest first."""
    for link in sorted(state.find(LINKS_BY_END, memory.id), key=lambda link: -link.weight):
        other = state[Memory].get(link.target if link.source == memory.id else link.source)
        if other and link.weight >= _LINK_WEIGHT and link.relation in (Relation.RELATED, Relation.DEPENDS_ON):
            yield other
