"""Which memories bear on a prompt. Unlike search, the usual answer is none."""

import heapq
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from curator.index.indexes import Indexes
from curator.language.cues import is_english
from curator.language.query import Query
from curator.language.redaction import redact
from curator.language.sentences import sentences
from curator.language.terms import content_terms
from curator.language.text import head_and_tail
from curator.language.vocabulary import kin_of, rivals_of, specific
from curator.model import Memory
from curator.recall.scope import Admits, Visibility
from curator.store.state import State

# Set on benchmarks/curation.py, with 1,000 other memories in the store.
BAR = 0.31
_PER_TERM = 0.13
_MOST_FROM_TERMS = 0.30
_KIN = 1.2
# Among many memories of one make, some are close to any prompt.
_CROWD = 0.16
_PLAIN_TERM = 0.15
# MiniLM is English: any two texts in Chinese, or in German, look alike to it.
_FOREIGN_DISCOUNT = 0.5
# Without vectors, one telling word in common is not enough, and two are.
_NO_VECTOR = 0.18
# Next to a good match, a far weaker one is noise.
_BEHIND_THE_BEST = 0.25

# The bar was set for MiniLM. To other models unrelated texts are closer than this.
_FLOOR_OF_MINILM = 0.05
_CANDIDATES = 30
_PROMPT_CHARACTERS = 2000
_FILL = 16
_MOST_SCANNED = 10_000
# Going through so many is quicker than sifting them out of an index that is full of others.
_FEW = 1000

# The candidates among the memories that are admitted, each with its cosine if it has a vector.
# With a list, it looks among those alone.
Look = Callable[[Admits, list[Memory] | None], list[tuple[Memory, float | None]]]


@dataclass(frozen=True)
class Relevance:
    memory: Memory
    score: float
    shared: tuple[str, ...]
    clears: bool


def relevance(indexes: Indexes | None, state: State, visible: Visibility, *, prompt: str) -> list[Relevance]:
    """The candidates, best first, each with whether it clears the bar. With no indexes, words alone have to do."""
    prompt = redact(head_and_tail(prompt, _PROMPT_CHARACTERS))
    asked = content_terms(prompt)
    if not asked or not visible.lists(state):
        return []
    related = {other for term in asked for other in kin_of(term) | rivals_of(term)} - asked
    wanted = sorted(specific(asked) or asked)[:64] + sorted(related)[:32]
    look = _scanning(state, visible, wanted) if indexes is None else _searching(indexes, state, visible, prompt, wanted)
    groups = [look(visible.recalls, None)]
    if any(memory.secondhand for memory, _ in groups[0]):
        # Apart and in second place, so that other tools' records cannot crowd out the person's own words.
        own = state.derive(Memory, lambda _: [m for m in visible.recalled(state) if not m.secondhand], ("own", visible))
        groups = [
            look(lambda memory: not memory.secondhand and visible.recalls(memory), own if len(own) < _FEW else None),
            [(memory, cosine) for memory, cosine in groups[0] if memory.secondhand],
        ]
    found: list[Relevance] = []
    bar = BAR
    for group in groups:
        frequency = Counter(term for memory, _ in group for term in _terms(memory))
        scored = [_score(memory, cosine, prompt, asked, related, frequency) for memory, cosine in group]
        bar = max([bar, *(score - _BEHIND_THE_BEST for score, _ in scored)])
        found += [
            Relevance(memory, round(score, 3), shared, score >= bar)
            for (memory, _), (score, shared) in zip(group, scored, strict=True)
        ]
    return sorted(found, key=lambda item: (item.memory.secondhand, -item.score, item.memory.id))


def _scanning(state: State, visible: Visibility, wanted: list[str]) -> Look:
    memories = visible.memories(state)
    return lambda admits, few: [(m, None) for m in _scanned(memories if few is None else few, wanted, admits)]


def _searching(indexes: Indexes, state: State, visible: Visibility, prompt: str, wanted: list[str]) -> Look:
    from curator.recall.nearby import Cosines

    parts = [part for part in sentences(prompt) if len(part) > 20][:4]
    queries = indexes.vectors.embed([prompt, *parts] if len(parts) > 1 else [prompt])
    floor = max(0.0, indexes.vectors.floor() - _FLOOR_OF_MINILM)

    def look(admits: Admits, few: list[Memory] | None) -> list[tuple[Memory, float | None]]:
        cosines = Cosines(indexes.vectors, visible.lists(state) if few is None else [few], queries, fill=_FILL)
        if few is None:
            found = indexes.texts.match(state, Query.of_words(wanted), visible.owners, admits, _CANDIDATES)
        else:
            found = [(memory, 0) for memory in _scanned(few, wanted, admits)]
        candidates = list({memory.id: memory for memory, _ in cosines.best(admits, _CANDIDATES) + found}.values())
        closeness = {key: (cosine - floor) / (1 - floor) for key, cosine in cosines.of(candidates).items()}
        return [(memory, closeness.get(memory.id)) for memory in candidates]

    return look


def _scanned(memories: list[Memory], wanted: list[str], admits: Admits) -> list[Memory]:
    stems = re.compile("|".join(re.escape(term.removesuffix("i") or term) for term in wanted))
    counted = ((len(set(stems.findall(m.text.lower()))), m) for m in memories[-_MOST_SCANNED:] if admits(m))
    return [memory for count, memory in heapq.nlargest(_CANDIDATES, counted, key=lambda pair: pair[0]) if count]


def _score(
    memory: Memory, cosine: float | None, prompt: str, asked: set[str], related: set[str], frequency: Counter[str]
) -> tuple[float, tuple[str, ...]]:
    held = _terms(memory)
    shared = asked & held

    def weight(term: str) -> float:
        # A word that many candidates share does not single this one out.
        return min(1.0, 3 / frequency[term]) * (1.0 if specific({term}) and len(term) > 1 else _PLAIN_TERM)

    kin = max(map(weight, related & held), default=0) * (_KIN if not specific(shared) else _KIN / 3)
    words = sum(map(weight, shared)) + kin
    words *= min(1.0, (12 / len(asked)) ** 0.5)  # A long prompt shares a word with anything.
    if cosine is None:
        cosine = _NO_VECTOR + _PER_TERM * (len(specific(asked)) <= 2 and bool(specific(shared)))
    elif not (is_english(prompt) or is_english(memory.text)):
        cosine *= _FOREIGN_DISCOUNT
    crowded = min(1.0, 2 * sum(frequency[term] > 2 for term in held) / max(1, len(held)))
    return cosine + min(_MOST_FROM_TERMS, _PER_TERM * words) - _CROWD * crowded * (words < 1.5), tuple(sorted(shared))


def _terms(memory: Memory) -> frozenset[str]:
    return _text_terms(" ".join((memory.text, memory.error, *memory.tags)))


@lru_cache(maxsize=2048)
def _text_terms(text: str) -> frozenset[str]:
    return frozenset(content_terms(text))
