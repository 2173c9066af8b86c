"""The order of memories where no prompt gives one."""

import heapq
import math
from collections.abc import Iterable, Mapping
from datetime import datetime

from curator.model import Category, Memory
from curator.recall.scope import Visibility
from curator.store.state import State
from curator.store.uses import Use

_MOST = 200


def in_order(state: State, visible: Visibility, used: Mapping[str, Use], now: datetime) -> list[Memory]:
    """The best that are no rules. Habits go before facts, which a prompt's words can find."""

    def rank(memory: Memory) -> tuple[bool, int, bool, bool, bool, float, str]:
        is_own, score = memory.project in (None, visible.project), standing(memory, used, now)
        return memory.pinned, times_met(memory), not memory.secondhand, is_own, is_a_habit(memory), score, memory.id

    def ranked(_: object) -> list[Memory]:
        return heapq.nlargest(
            _MOST, (m for m in visible.recalled(state) if not m.rule and (m.pinned or not m.stale)), rank
        )

    # Standing drifts slowly, so the order is kept for the hour, or until something is used or changed.
    return state.derive(Memory, ranked, (visible, now.date(), now.hour, sum(use.times for use in used.values())))


def best_first(memories: Iterable[Memory]) -> list[Memory]:
    """For a few that all bear on the work."""
    return sorted(memories, key=lambda m: (not m.pinned, m.secondhand, -times_met(m), -m.importance, m.id))


def is_a_habit(memory: Memory) -> bool:
    return memory.category in (Category.PREFERENCE, Category.PATTERN)


def times_met(memory: Memory) -> int:
    """The sessions in which the person said it, or for a trap those in which the agent fell into it."""
    if len(memory.receipts) < 2:
        return 1
    return len({r.source.session for r in memory.receipts}) if memory.error else max(1, memory.times_said)


def standing(memory: Memory, used: Mapping[str, Use], now: datetime) -> float:
    """Importance, and a little of how often and how lately it came up. Being injected is not a use."""
    times, last = used.get(memory.id) or (0, memory.said_at)
    times += max(0, len(memory.receipts) - 1)
    days = max(0.0, (now - max(last, memory.last_said)).total_seconds() / 86400)
    hotness = (1 + times) / (2 + times) * math.exp(-days / 7)  # The first factor is sigmoid(log1p(uses)).
    return 0.7 * memory.importance + 0.3 * hotness
