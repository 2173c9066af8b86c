"""What was learned, given and spent on each recent day."""

from collections import Counter
from datetime import date, timedelta

from msgspec import Struct

from curator.model import Call, Memory
from curator.recall import injections
from curator.store.store import Store


class Day(Struct, frozen=True):
    day: date
    learned: int
    injected_tokens: int
    cost_usd: float


def activity(store: Store, days: int) -> list[Day]:
    """A memory counts on the day it was said, so that a backlog shows as the history that it is."""
    state, today = store.read(), store.clock().date()
    learned = Counter(
        memory.said_at.date() for memory in state[Memory].values() if memory.recallable or memory.superseded_by
    )
    tokens: Counter[date] = Counter()
    for injection in injections.everything(store.home):
        tokens[injection.at.date()] += injection.tokens
    recent = (today - timedelta(days=back) for back in reversed(range(days)))
    return [
        Day(day, learned[day], tokens[day], sum((c.cost_usd for c in state[Call].values() if c.at.date() == day), 0.0))
        for day in recent
    ]
