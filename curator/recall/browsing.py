"""What a person finds by typing: first all that has the words, then what `search` adds by meaning."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from curator.index.memory_texts import searchable
from curator.language.matching import coverage, words_of
from curator.language.query import is_keywords
from curator.language.typed import Typed
from curator.model import Memory, Status
from curator.model.requests import Scope, SearchRequest
from curator.model.views import Hit, MemoryView, PassageHit

Search = Callable[[SearchRequest], list[Hit]]

# Beside more matches than this, nobody needs what is only close to them.
_FEW = 10
# Less is the start of a word, and means nothing yet.
_SHORTEST_FOR_MEANING = 4
# Of 50 made-up or unrelated queries, tried on three real projects, the closest came to 0.32.
_CLOSE = 0.35
MOST_PASSAGES = 100


class FoundMemory(Struct, frozen=True):
    """Every second piece of `text` is a match. `elsewhere` is the same from its quote or its detail, if need be."""

    memory: MemoryView
    text: list[str]
    elsewhere: list[str]
    is_close: bool


class FoundPassage(Struct, frozen=True):
    passage: PassageHit
    text: list[str]
    is_close: bool


def matching(memories: Sequence[Memory], query: str) -> list[Memory]:
    """In their order, but those that have the words in their text come first."""
    if not query.strip():
        return list(memories)
    typed = Typed(query)
    found = [memory for memory in memories if typed.matches(_all_of(memory)) or memory.id[:8] == query.strip()[:8]]
    return sorted(found, key=lambda memory: not typed.matches(memory.text))


def close_to(
    search: Search, memories: Sequence[Memory], query: str, *, exact: Sequence[Memory], scope: Scope
) -> list[Memory]:
    """Beside the `exact` matches. It goes by the active ones alone, so that a wider status never finds fewer."""
    active = sum(memory.status is Status.ACTIVE for memory in exact)
    if active >= _FEW or len(query.strip()) < _SHORTEST_FOR_MEANING or not memories:
        return []
    had = {memory.id for memory in exact}
    others = {memory.id: memory for memory in memories if memory.id not in had}
    hits = search(SearchRequest(query, scope, _FEW, explain=True))
    close = (hit for hit in hits if _shares_a_word(hit, query) or (not active and _is_very_close(hit)))
    return [others[hit.id] for hit in close if hit.id in others]


def found_memory(memory: Memory, query: str, *, is_close: bool) -> FoundMemory:
    typed = Typed(query)
    rest = "" if is_close or typed.matches(memory.text) else _all_of(memory).removeprefix(memory.text).strip()
    return FoundMemory(MemoryView.of(memory), typed.marked(memory.text), typed.excerpt(rest) if rest else [], is_close)


def browse_archive(search: Search, query: str, scope: Scope) -> list[FoundPassage]:
    typed, request = Typed(query), SearchRequest(query, scope, MOST_PASSAGES, within="archive")
    hits = search(request)
    if query[-2:].isalnum():  # The last word may be unfinished.
        hits += [hit for hit in search(replace(request, query=f"{query}*", mode="text")) if typed.matches(hit.text)]
    hits = [hit for hit in hits if typed.matches(hit.text) or not is_keywords(query) or _shares_a_word(hit, query)]
    passages = {hit.id: hit for hit in hits if isinstance(hit, PassageHit)}.values()
    found = [FoundPassage(hit, typed.excerpt(hit.text), not typed.matches(hit.text)) for hit in passages]
    return sorted(found, key=lambda one: one.is_close)[:MOST_PASSAGES]


def _shares_a_word(hit: Hit, query: str) -> bool:
    return coverage(words_of(query), hit.text) > 0


def _is_very_close(hit: Hit) -> bool:
    return (hit.explain or {}).get("cosine", 0) >= _CLOSE


def _all_of(memory: Memory) -> str:
    return " ".join(filter(None, (searchable(memory), memory.command if memory.rule else "", memory.evidence)))
