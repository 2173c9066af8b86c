"""What giving memories came to: how much was given, and what the person had to say again all the same."""

from collections.abc import Iterable
from datetime import timedelta
from functools import cache, partial

from msgspec import Struct

from curator.home import Home
from curator.model import Memory, Receipt, Speaker
from curator.model.views import MemoryView
from curator.recall import injections
from curator.recall.injections import Injection
from curator.store.store import Store

DAYS = 30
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


def effect(store: Store) -> Effect:
    known, since = store.read()[Memory], store.clock() - timedelta(days=DAYS)
    sessions = [
        recent
        for given in injections.by_session(store.home)
        if (recent := [i for i in given if i.at > since and i.tokens])
    ]
    ids = {key for given in sessions for injection in given for key in injection.memories if key in known}
    repeats = repeats_after_giving(store.home, (known[key] for key in ids))
    counts = {key: len({r.source.session for r in said if r.said_at > since}) for key, said in repeats.items()}
    repeated = [Repeat(MemoryView.of(known[key]), count) for key, count in sorted(counts.items()) if count]
    tokens = sum(injection.tokens for given in sessions for injection in given)
    return Effect(DAYS, len(sessions), len(ids), tokens, sorted(repeated, key=lambda repeat: -repeat.sessions))


def repeats_after_giving(home: Home, memories: Iterable[Memory]) -> dict[str, list[Receipt]]:
    """For each active memory that has any, the person's words in a session that had been given it."""
    given, found = cache(partial(injections.of_session, home)), {}
    for memory in (memory for memory in memories if memory.recallable):
        later = (r for r in memory.receipts if r.speaker is Speaker.PERSON and r.said_at > memory.created_at)
        if said := [r for r in later if any(_came_before(i, memory, r) for i in given(r.source.session or ""))]:
            found[memory.id] = said
    return found


def _came_before(injection: Injection, memory: Memory, receipt: Receipt) -> bool:
    margin = _SAME_PROMPT if injection.event == "UserPromptSubmit" else timedelta(0)
    return memory.id in injection.memories and injection.at + margin < receipt.said_at
