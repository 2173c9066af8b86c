"""What an agent is told at the start, when there is no prompt to go by."""

import heapq
import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from curator.errors import ByheartError
from curator.files import read_text
from curator.language.redaction import redact
from curator.language.text import count_tokens
from curator.model import Memory
from curator.model.requests import ContextRequest
from curator.recall.fence import Fence
from curator.recall.resuming import Resumption, resumption
from curator.recall.scope import Visibility
from curator.recall.workplaces import Here
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import Use, uses

CHEATSHEET = 5
_MOST = 200
_HANDOFF_SHARE = 0.35
_PROFILE_SHARE = 0.25
# More of it may follow the handoff.
_REPEATED_SHARE = 0.5
_REPEATED = "The user has had to say these more than once:"


def add_brief(
    fence: Fence, store: Store, state: State, *, visible: Visibility, request: ContextRequest, session: str | None
) -> None:
    """Rules, what the person had to repeat, the profile, the last handoff, then the top memories.

    `session` is the one that asks."""
    now, used, room = store.clock(), uses(store.home), fence.room
    active = visible.recalled(state)
    for rule in sorted((memory for memory in active if memory.rule), key=lambda memory: memory.created_at):
        fence.add_memory(rule, "The user's rules:", "it is a rule", visible.project)
    order = _in_order(state, visible, used, now)[: CHEATSHEET if request.cheatsheet else _MOST]
    until = fence.room - room * _REPEATED_SHARE
    first = list(takewhile(lambda memory: memory.pinned or memory.times_said > 1, order))
    while first and fence.room > until:
        memory = first.pop(0)
        order.remove(memory)
        fence.add_memory(
            memory, "Memories:" if memory.pinned else _REPEATED, _reason(memory, used, now), visible.project
        )
    if not request.cheatsheet:
        _share_out(fence, _profile(store), int(room * _PROFILE_SHARE))
    if visible.project and request.query is None and not request.cheatsheet:
        found = resumption(state, Here.of(state, request.scope), now, but=session)
        add_resumption(fence, found, int(room * _HANDOFF_SHARE))
    for memory in active:
        if memory.stale and not (memory.rule or memory.pinned):
            fence.pass_over(memory, f"it is stale: {memory.stale}")
    for memory in order:
        fence.add_memory(memory, "Memories:", _reason(memory, used, now), visible.project)


def _in_order(state: State, visible: Visibility, used: Mapping[str, Use], now: datetime) -> list[Memory]:
    def rank(memory: Memory) -> tuple[bool, int, bool, bool, float, str]:
        is_own = memory.project in (None, visible.project)
        times = max(1, memory.times_said)
        return memory.pinned, times, not memory.secondhand, is_own, standing(memory, used, now), memory.id

    def ranked(_: object) -> list[Memory]:
        return heapq.nlargest(
            _MOST, (m for m in visible.recalled(state) if not m.rule and (m.pinned or not m.stale)), rank
        )

    # Standing drifts slowly, so the order is kept for the hour, or until something is used or changed.
    return state.derive(Memory, ranked, (visible, now.date(), now.hour, sum(use.times for use in used.values())))


def _reason(memory: Memory, used: Mapping[str, Use], now: datetime) -> str:
    if memory.pinned:
        return "it is pinned"
    return (
        f"it was said in {memory.times_said} sessions"
        if memory.times_said > 1
        else f"standing {standing(memory, used, now):.2f}"
    )


def standing(memory: Memory, used: Mapping[str, Use], now: datetime) -> float:
    """Importance, and a little of how often and how lately it came up. Being injected is not a use."""
    times, last = used.get(memory.id) or (0, memory.said_at)
    times += max(0, len(memory.receipts) - 1)
    days = max(0.0, (now - max(last, memory.last_said)).total_seconds() / 86400)
    hotness = (1 + times) / (2 + times) * math.exp(-days / 7)  # The first factor is sigmoid(log1p(uses)).
    return 0.7 * memory.importance + 0.3 * hotness


def _profile(store: Store) -> list[tuple[str, str]]:
    lines = []
    for path in sorted(path for path in store.home.profile.glob("*") if path.suffix.lower() == ".md"):
        with suppress(ByheartError, OSError):  # A bad file must not cost the agent the rest of its brief.
            text = redact(read_text(path, 1 << 20)[:20_000]).strip()
            if text:
                lines.append(("About the user:", f"{path.stem.lower()}: {text}"))
    return lines


def add_resumption(fence: Fence, found: Resumption, tokens: int, *, in_full: bool = False) -> None:
    """The line on other branches comes last, and takes at most a third where there is more to say."""
    lines, elsewhere = found.lines(in_full=in_full), found.elsewhere
    kept = min(count_tokens(elsewhere), tokens // 3 if lines else tokens)
    _share_out(fence, lines, tokens - kept)
    if elsewhere:
        fence.add_within(elsewhere, "", kept)


def _share_out(fence: Fence, lines: list[tuple[str, str]], tokens: int) -> None:
    """Each line gets an equal share, and what the short ones leave goes to those after them."""
    for i, (heading, text) in enumerate(lines):
        before = fence.room
        fence.add_within(f"- {text}", heading, max(tokens // (len(lines) - i), min(tokens, 40)))
        tokens -= before - fence.room
