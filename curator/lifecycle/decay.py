"""What fades: an event that nobody uses. Nothing else expires."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from curator.model import Category, Memory, Status
from curator.store.uses import Use

# For an event of middling importance. One of importance 1 lasts twice as long.
_EVENT_DAYS = 90
_WARNING = timedelta(days=30)


def expiry(memory: Memory, used: Mapping[str, Use]) -> datetime | None:
    if memory.category is not Category.EVENT or memory.protected or memory.status is not Status.ACTIVE:
        return None
    last = max(memory.last_said, memory.created_at, used[memory.id].last if memory.id in used else memory.said_at)
    return last + timedelta(days=_EVENT_DAYS * 2 * max(0.25, memory.importance))


def is_at_risk(memory: Memory, used: Mapping[str, Use], now: datetime) -> bool:
    at = expiry(memory, used)
    return at is not None and at - now < _WARNING
