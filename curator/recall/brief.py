"""What an agent is told at the start, when there is no prompt to go by."""

import heapq
import math
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from curator.clock import ago
from curator.curator import Curator
from curator.lifecycle import handoff, sessions
from curator.model import Memory
from curator.recall.fence import Fence
from curator.recall.uses import Use, uses
from curator.requests import ContextRequest
from curator.store.state import State

CHEATSHEET = 5
_MOST = 300
_HANDOFF_SHARE = 0.4
# Where an automatic recap is older than this, the work has moved on.
_RECAP_LASTS = timedelta(days=30)


def brief(
    curator: Curator,
    state: State,
    project: str | None,
    request: ContextRequest,
    given: Collection[str],
    session: str | None,
) -> Fence:
    """The last handoff, then the top memories that were not `given`. `session` is the one that asks."""
    budget = curator.config.context.budget if request.budget is None else request.budget
    fence, now, used = Fence(budget), curator.clock(), uses(curator.home)
    if project and request.handoff and not request.cheatsheet:
        _hand_over(fence, state, project, session, now, int(budget * _HANDOFF_SHARE))
    active = (memory for memory in state.visible_in(project) if memory.recallable and memory.id not in given)
    most = CHEATSHEET if request.cheatsheet else _MOST
    for memory in heapq.nlargest(most, active, key=lambda m: (m.pinned, standing(m, used, now), m.id)):
        fence.add_memory(memory, "Memories:")
    return fence


def standing(memory: Memory, used: Mapping[str, Use], now: datetime) -> float:
    """Importance, and a little of how often and how lately it came up. Being injected is not a use."""
    times, last = used.get(memory.id) or (0, memory.said_at)
    times += max(0, len(memory.receipts) - 1)
    days = max(0.0, (now - max(last, memory.last_said)).total_seconds() / 86400)
    hotness = (1 + times) / (2 + times) * math.exp(-days / 7)  # The first factor is sigmoid(log1p(uses)).
    return 0.7 * memory.importance + 0.3 * hotness


def _hand_over(fence: Fence, state: State, project: str, session: str | None, now: datetime, tokens: int) -> None:
    lines: list[tuple[str, str]] = []
    if note := handoff.current(state, project):
        lines += [(f"Handoff ({ago(note.at, now)}):", f"{name}: {text}") for name, text in note.sections.items()]
    last = sessions.last_worked(state, project, but=session)
    if last and now - last.last_active < _RECAP_LASTS and not (note and note.at > last.last_active):
        heading = f"Last session ({last.agent}, {ago(last.last_active, now)}):"
        lines += [
            (heading, text)
            for text in (*last.working_state.split("\n"), last.summary and f"Summary: {last.summary}")
            if text
        ]
    for i, (heading, text) in enumerate(lines):
        before = fence.room
        fence.add_within(f"- {text}", heading, max(tokens // (len(lines) - i), min(tokens, 40)))
        tokens -= before - fence.room
