"""What an agent is told at the start, when there is no prompt to go by."""

import heapq
import math
from datetime import datetime

from curator.model import Memory, Status
from curator.recall.fence import Fence
from curator.store.state import State

_MOST = 300


def brief(state: State, project: str | None, budget: int, now: datetime, most: int = _MOST) -> Fence:
    fence = Fence(budget)
    active = (memory for memory in state.visible_in(project) if memory.status is Status.ACTIVE)
    for memory in heapq.nlargest(most, active, key=lambda m: (m.pinned, standing(m, now), m.id)):
        fence.add_memory(memory)
    return fence


def standing(memory: Memory, now: datetime) -> float:
    """Importance, and a little of how often and how lately it came up. Being injected is not a use."""
    uses = max(0, len(memory.receipts) - 1)
    days = max(0.0, (now - memory.last_said).total_seconds() / 86400)
    hotness = (1 + uses) / (2 + uses) * math.exp(-days / 7)  # The first factor is sigmoid(log1p(uses)).
    return 0.7 * memory.importance + 0.3 * hotness
