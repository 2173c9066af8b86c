"""What giving memories came to: how much was given, and what the person had to say again all the same."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from functools import cache

from msgspec import Struct

from curator.home import Home
from curator.model import Memory, Receipt, Speaker
from curator.model.views import MemoryView
from curator.recall import injections
from curator.recall.injections import Injection
from curator.store.finding import BY_SUCCESSOR
from curator.store.state import State
from curator.store.store import Store

DAYS = 30
_MOST_GIVEN = 5
# Saying a thing brings up its memory. That is no warning that the agent had beforehand.
_SAME_PROMPT = timedelta(seconds=5)


class Repeat(Struct, frozen=True):
    memory: MemoryView
    sessions: int


class Effect(Struct, frozen=True):
    """`sessions` are those that were given anything, and `memories` counts each once."""

    days: int
    sessions: int
    memories: int
    tokens: int
    repeated: list[Repeat]
    # The active ones that went to the most sessions.
    most_given: list[Repeat]


def effect(store: Store, project: str | None = None) -> Effect:
    """In that project's sessions, or in all."""
    state, since = store.read(), store.clock() - timedelta(days=DAYS)
    known = state[Memory]
    sessions = [
        recent
        for given in injections.by_session(store.home, state, project)
        if (recent := [i for i in given if i.at > since and i.tokens])
    ]
    reached = Counter(key for given in sessions for key in {k for i in given for k in i.memories} if key in known)
    heirs = {known[key].superseded_by or key for key in reached}
    repeats = repeats_after_giving(store.home, state, (known[key] for key in heirs if key in known), project)
    said_in = Counter(
        {key: len({r.source.session for r in said if r.said_at > since}) for key, said in repeats.items()}
    )

    def ranked(counts: Counter[str]) -> list[Repeat]:
        keys = sorted((key for key in +counts if known[key].recallable), key=lambda key: (-counts[key], key))
        return [Repeat(MemoryView.of(known[key]), counts[key]) for key in keys]

    tokens = sum(injection.tokens for given in sessions for injection in given)
    return Effect(DAYS, len(sessions), len(reached), tokens, ranked(said_in), ranked(reached)[:_MOST_GIVEN])


def repeats_after_giving(
    home: Home, state: State, memories: Iterable[Memory], project: str | None = None
) -> dict[str, list[Receipt]]:
    """For each active memory that has any, the person's words in a session that had been given it,
    or one that was merged into it."""

    @cache
    def given(session: str) -> list[Injection]:
        return [i for i in injections.of_session(home, session) if project is None or i.project in (None, project)]

    found = {}
    for memory in (memory for memory in memories if memory.receipts and memory.recallable):
        merged = [m for m in state.find(BY_SUCCESSOR, memory.id) if m.receipts and m.receipts[0] in memory.receipts]
        first = min(m.created_at for m in (memory, *merged))
        later = (r for r in memory.receipts if r.speaker is Speaker.PERSON and r.said_at > first)
        ids = {memory.id, *(older.id for older in merged)}
        if said := [r for r in later if any(_came_before(i, ids, r) for i in given(r.source.session or ""))]:
            found[memory.id] = said
    return found


def _came_before(injection: Injection, ids: set[str], receipt: Receipt) -> bool:
    margin = _SAME_PROMPT if injection.event == "UserPromptSubmit" else timedelta(0)
    return not ids.isdisjoint(injection.memories) and injection.at + margin < receipt.said_at
