"""What an agent is told at the start, when there is no prompt to go by."""

import math
from collections.abc import Iterable
from contextlib import suppress

from curator.errors import ByheartError
from curator.files import read_text
from curator.language.redaction import redact
from curator.language.text import count_tokens
from curator.model import Memory
from curator.model.requests import ContextRequest
from curator.recall.areas import areas_at
from curator.recall.fence import Fence
from curator.recall.resuming import Resumption, resumption
from curator.recall.scope import Visibility
from curator.recall.standing import best_first, in_order, is_a_habit, times_met
from curator.recall.workplaces import Here
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import uses

CHEATSHEET = 5
_HANDOFF_SHARE = 0.35
_PROFILE_SHARE = 0.25
# More of it may follow the handoff.
_REPEATED_SHARE = 0.5
_AREA_SHARE = 0.3
_REPEATED = "The user has had to say these more than once:"


def add_brief(
    fence: Fence, store: Store, state: State, *, visible: Visibility, request: ContextRequest, session: str | None
) -> None:
    """Rules, what is about this folder, what the person had to repeat, the profile, the handoff, then the rest.

    `session` is the one that asks."""
    now, used, room = store.clock(), uses(store.home), fence.room
    active = visible.recalled(state)
    for rule in sorted((memory for memory in active if memory.rule), key=lambda memory: memory.created_at):
        fence.add_memory(rule, "The user's rules:", "it is a rule, and rules come first", visible.project)
    order = in_order(state, visible, used, now)[: CHEATSHEET if request.cheatsheet else None]

    tried = {memory.id for memory in active if memory.rule}

    def add(memories: Iterable[Memory], until: float, heading: str, reason: str = "") -> None:
        for memory in memories:
            if fence.room > until and memory.id not in tried:
                tried.add(memory.id)
                fence.add_memory(memory, heading, reason or _reason(memory), visible.project)

    add((memory for memory in order if memory.pinned), fence.room - room * _REPEATED_SHARE, "Memories:")
    for area in [] if request.cheatsheet or request.scope.project else areas_at(request.scope.folder):
        about = best_first(area.memories(state, visible))
        add(about, fence.room - room * _AREA_SHARE, f"About {area.name}:", f"it is about {area.name}")
    add((memory for memory in order if memory.times_said > 1), fence.room - room * _REPEATED_SHARE, _REPEATED)
    if not request.cheatsheet:
        _share_out(fence, _profile(store), int(room * _PROFILE_SHARE), "it is in your profile folder")
    if visible.project and request.query is None and not request.cheatsheet:
        found = resumption(state, Here.of(state, request.scope), now, but=session)
        add_resumption(fence, found, int(room * _HANDOFF_SHARE))
    add(order, -math.inf, "Memories:")
    for memory in (m for m in visible.memories(state) if m.recallable) if request.explain else ():
        _explain_absence(fence, memory, visible)


def _reason(memory: Memory) -> str:
    if memory.pinned:
        return "it is pinned"
    if (times := times_met(memory)) > 1:
        return f"the agent ran into it in {times} sessions" if memory.error else f"you said it in {times} sessions"
    if is_a_habit(memory):
        return "it is a way of working, which no prompt's words would bring up"
    return "there is room, and it is among the most important and recent"


def _explain_absence(fence: Fence, memory: Memory, visible: Visibility) -> None:
    if memory.id in visible.early:
        fence.pass_over(memory, "it is dated ahead, and does not hold yet")
    elif visible.branch in memory.retired_on:
        fence.pass_over(memory, "another memory has taken its place on this branch")
    elif not visible.recalls(memory):
        fence.pass_over(memory, f"it is about code that only the branch {memory.branch} has")
    elif memory.stale and not (memory.rule or memory.pinned):
        fence.pass_over(memory, f"it may be out of date: {memory.stale}")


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
    _share_out(fence, lines, tokens - kept, "it says where the work stands, from the handoff or the last session")
    if elsewhere:
        fence.add_within(elsewhere, "", kept, "it names the recent work on other branches")


def _share_out(fence: Fence, lines: list[tuple[str, str]], tokens: int, reason: str) -> None:
    """Each line gets an equal share, and what the short ones leave goes to those after them."""
    for i, (heading, text) in enumerate(lines):
        before = fence.room
        fence.add_within(f"- {text}", heading, max(tokens // (len(lines) - i), min(tokens, 40)), reason)
        tokens -= before - fence.room
