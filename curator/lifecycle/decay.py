"""What fades: a candidate that never recurs, and an event that nobody uses. Nothing else expires."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from curator.curator import Curator
from curator.lifecycle.memories import retired
from curator.model import CANDIDATE_DAYS, Category, Change, Memory, Status
from curator.recall.uses import Use
from curator.store.state import State

# For an event of middling importance. One of importance 1 lasts twice as long.
_EVENT_DAYS = 90
_WARNING = timedelta(days=30)


def expiry(memory: Memory, used: Mapping[str, Use]) -> datetime | None:
    if memory.status is Status.CANDIDATE:
        return memory.said_at + timedelta(days=CANDIDATE_DAYS)
    if memory.category is not Category.EVENT or memory.protected or not memory.live:
        return None
    last = max(memory.last_said, memory.created_at, used[memory.id].last if memory.id in used else memory.said_at)
    return last + timedelta(days=_EVENT_DAYS * 2 * max(0.25, memory.importance))


def is_at_risk(memory: Memory, used: Mapping[str, Use], now: datetime) -> bool:
    at = expiry(memory, used)
    return at is not None and at - now < _WARNING


def drop_expired_candidates(curator: Curator) -> None:
    def decide(state: State) -> list[Change]:
        due = ((m, expiry(m, {})) for m in state[Memory].values() if m.status is Status.CANDIDATE)
        return [Change(retired(m, at), "expired", "it did not recur") for m, at in due if at and at <= curator.clock()]

    if decide(curator.store.read()):
        curator.store.commit(curator.run("upkeep"), decide)
