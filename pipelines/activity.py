"""What was learned, given and spent on each recent day."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from itertools import chain

from msgspec import Struct

from curator.model import Call
from curator.recall import injections
from curator.recall.scope import Visibility
from curator.store.store import Store


class Day(Struct, frozen=True):
    day: date
    learned: int
    injected_tokens: int
    cost_usd: float


def activity(store: Store, visible: Visibility, *, days: int, utc_offset: timedelta) -> list[Day]:
    """A memory counts on the day it was said, so that a backlog shows as the history that it is.

    A day's cost is that of all projects, as the cap is.
    """

    def day_of(moment: datetime) -> date:
        return (moment + utc_offset).date()

    state, now = store.read(), store.clock()
    kept = (m for m in visible.memories(state) if m.recallable or m.superseded_by)
    learned = Counter(day_of(m.said_at) for m in kept if now - timedelta(days=days + 1) < m.said_at <= now)
    tokens, costs = Counter[date](), defaultdict[date, float](float)
    for injection in chain.from_iterable(injections.by_session(store.home, state, visible.project)):
        tokens[day_of(injection.at)] += injection.tokens
    for call in state[Call].values():
        costs[day_of(call.at)] += call.cost_usd
    recent = (day_of(now) - timedelta(days=back) for back in reversed(range(days)))
    return [Day(day, learned[day], tokens[day], costs[day]) for day in recent]
