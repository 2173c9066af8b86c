"""How well the user's own store is kept, and how well it can be searched."""

import random
from collections import defaultdict
from datetime import timedelta

from msgspec import Struct

from curator.index.indexes import Indexes
from curator.language.parsing import claim
from curator.language.terms import WORD, content_terms
from curator.language.text import one_line, shorten
from curator.model import Memory, Recap, Session, SessionStatus, Status
from curator.model.requests import Scope, SearchRequest, Within
from curator.model.views import Hit
from curator.recall import injections
from curator.recall.scope import Visibility
from curator.recall.search import search
from curator.recall.sessions import sessions_of
from curator.store.store import Store
from curator.store.uses import uses

_ABANDONED = timedelta(days=1)
_PROBE_WORDS = 4


class Hygiene(Struct, frozen=True):
    """Each is a list of ids."""

    open_sessions: list[str]
    broken_transfers: list[str]
    duplicates: list[list[str]]
    never_used: list[str]


class Miss(Struct, frozen=True):
    id: str
    query: str
    text: str


class Recall(Struct, frozen=True):
    probes: int
    recall: float | None
    misses: list[Miss]


class RecallCheck(Struct, frozen=True):
    k: int
    memories: Recall
    archive: Recall
    all: Recall


def hygiene(store: Store, scope: Scope) -> Hygiene:
    state, now = store.read(), store.clock()
    visible = Visibility.of(state, scope)
    sessions, parents = sessions_of(state, visible.project), {session.parent for session in state[Session].values()}
    active = [memory for memory in visible.memories(state) if memory.status is Status.ACTIVE]
    used = uses(store.home).keys() | {
        key for given in injections.by_session(store.home, state, None) for i in given for key in i.memories
    }
    alike = defaultdict(list)
    for memory in active:
        said = claim(memory.text)
        alike[memory.project, said.topic, said.values, said.forbids, said.displaced].append(memory.id)
    orphans = [s.id for s in sessions if s.parent and s.parent not in state[Session] and s.parent not in state[Recap]]
    return Hygiene(
        [s.id for s in sessions if s.status is SessionStatus.ACTIVE and now - s.last_active > _ABANDONED],
        orphans + [s.id for s in sessions if s.status is SessionStatus.TRANSFERRED and s.id not in parents],
        [ids for ids in alike.values() if len(ids) > 1],
        [memory.id for memory in active if memory.id not in used and len(memory.receipts) < 2],
    )


def recall_check(store: Store, indexes: Indexes, scope: Scope, *, k: int, samples: int) -> RecallCheck:
    """Each probe is a few words of a stored text, out of order, as someone who half remembers it would type."""
    state, rng = store.read(), random.Random(0)
    visible = Visibility.of(state, scope)
    memories = [memory for memory in visible.memories(state) if memory.status is Status.ACTIVE]

    def own(col: object, lit: object) -> object:
        return col("n") >= lit(0) if visible.everything else col("project") == lit(visible.project or "")  # type: ignore[operator]

    passages = indexes.archive.where(own, 20_000)
    probes = []
    for items in (memories, passages):
        chosen = rng.sample([(item.id, item.text) for item in items], min(samples, len(items)))
        probes.append(
            [Miss(key, query, shorten(one_line(text), 160)) for key, text in chosen if (query := _probe(text, rng))]
        )

    def measure(asked: list[Miss], within: Within) -> Recall:
        def finds(probe: Miss, hit: Hit) -> bool:
            memory = state[Memory].get(probe.id)
            return hit.id == probe.id or bool(memory and any(receipt.quote in hit.text for receipt in memory.receipts))

        misses = [
            p
            for p in asked
            if not any(finds(p, hit) for hit in search(store, indexes, SearchRequest(p.query, scope, k, within=within)))
        ]
        return Recall(len(asked), round(1 - len(misses) / len(asked), 3) if asked else None, misses)

    return RecallCheck(
        k, measure(probes[0], "memories"), measure(probes[1], "archive"), measure(probes[0] + probes[1], "all")
    )


def _probe(text: str, rng: random.Random) -> str:
    words = sorted({word.lower() for word in WORD.findall(text) if content_terms(word)})
    return " ".join(rng.sample(words, min(len(words), _PROBE_WORDS - 1)))
