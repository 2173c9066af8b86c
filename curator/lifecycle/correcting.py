"""Changing a memory by hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from curator.errors import BadUsage, Conflict
from curator.language.redaction import redact
from curator.language.text import shorten
from curator.lifecycle.fact_line import reread
from curator.lifecycle.revising import Revision, revise
from curator.lifecycle.saving import Note, check_group, check_importance, check_pattern, clean_tags
from curator.model import BY_HAND, REPOSITORY, TEAM, Action, Memory, Status
from curator.model.making import new_memory, reopened, retired
from curator.model.memory import BY_AGENT
from curator.store import projects
from curator.store.finding import find, twin_of
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import record_uses

# What a rule does before a command that fits its pattern.
Enforcement = Literal["remind", "ask", "block"]


@dataclass(frozen=True)
class Move:
    """To a project, or with None out of all."""

    project: str | None


def edit(
    store: Store, ref: str, note: Note, *, retag: bool = False, move: Move | None = None, actor: str = ""
) -> Memory:
    """What the note leaves empty stays as it is."""
    revision = in_turn([*([moved(move)] if move else []), reworded(note, retag=retag)])
    return revise(store, [ref], Action.MOVED if move else Action.EDITED, revision, actor)[0]


def pin(store: Store, refs: Sequence[str], *, pinned: bool) -> list[Memory]:
    return revise(store, refs, Action.PINNED if pinned else Action.UNPINNED, with_pin(pinned))


def move(store: Store, refs: Sequence[str], to: Move) -> list[Memory]:
    return revise(store, refs, Action.MOVED, moved(to))


def forget(store: Store, refs: Sequence[str], actor: str = "") -> list[Memory]:
    def forgotten(memory: Memory, _: State) -> Memory:
        return memory if memory.status is Status.FORGOTTEN else replace(retired(memory, store.clock()), pinned=False)

    return revise(store, refs, Action.FORGOTTEN, forgotten, actor)


def restore(store: Store, refs: Sequence[str]) -> list[Memory]:
    """Make active what was forgotten or replaced. What replaced it stays."""

    def restored(memory: Memory, state: State) -> Memory:
        if memory.live:
            return memory
        later = state[Memory].get(memory.superseded_by or "")
        if memory.fact and memory.status is Status.SUPERSEDED and later and later.status is not Status.FORGOTTEN:
            raise BadUsage(f"“{later.name}” follows it.", "Forget that fact if it is wrong, or add this one anew.")
        if memory.erased or memory.is_withdrawal:
            raise BadUsage(f"{memory.id[:8]} has no words to bring back.", "Save a new memory.")
        if not memory.fact and (twin := twin_of(memory, state)):
            raise Conflict(f"{twin.id[:8]} says “{memory.name}” already.", "Leave this one out.")
        return replace(reopened(memory), dismissed=False, judge=_kept_by(memory))

    memories = revise(store, refs, Action.RESTORED, restored)
    record_uses(store.home, (memory.id for memory in memories), store.clock())  # Or an old event would go again.
    return memories


def rewording(memory: Memory, text: str) -> Note:
    """From an editor that showed its whole text, so that the rest of a long one goes too."""
    return Note(check_text(text), detail=None if memory.whole_text == memory.text else "")


def in_turn(revisions: Sequence[Revision]) -> Revision:
    def revision(memory: Memory, state: State) -> Memory:
        for step in revisions:
            memory = step(memory, state)
        return memory

    return revision


def check_shown(state: State, texts: Mapping[str, str]) -> None:
    """Refuses to act on words that the person has not seen. `texts` are those shown, by id."""
    for key, text in texts.items():
        if (memory := find(state, key)).text != text:
            raise Conflict(f"It has been changed meanwhile, to “{shorten(memory.text, 300)}”", "Nothing was done.")


def check_text(text: str) -> str:
    if not any(character.isprintable() for character in "".join(text.split())):
        raise BadUsage("A memory cannot be empty.", "Give it some words, or forget it.")
    return text


def reworded(note: Note, *, retag: bool = False) -> Revision:
    importance = check_importance(note.importance)

    def revision(memory: Memory, state: State) -> Memory:
        if memory.erased:
            raise BadUsage(f"{memory.id[:8]} was erased.", "Save a new memory.")
        detail = memory.detail if note.detail is None else note.detail
        fresh = new_memory(
            note.text or memory.text, memory.category, None, memory.created_at, name=note.name, detail=detail
        )
        named_by_its_text = memory.text.startswith(memory.name.rstrip("…"))
        if fresh.text != memory.text or (note.text and memory.by_an_agent):
            memory = _worded(memory, by_an_agent=note.by_an_agent)
        if fresh.text != memory.text:
            memory = replace(memory, anchors=None, stale=None, status=Status.ACTIVE if memory.live else memory.status)
            memory = replace(memory, fact=memory.fact and reread(memory.fact, memory.text, fresh.text))
        return replace(
            memory,
            in_group=check_group(state, memory.project, note.in_group, memory.in_group),
            text=fresh.text,
            detail=fresh.detail,
            name=fresh.name if note.name or (named_by_its_text and fresh.text != memory.text) else memory.name,
            category=note.category or memory.category,
            importance=memory.importance if importance is None else importance,
            tags=clean_tags(note.tags) if retag else memory.tags,
        )

    return revision


def moved(to: Move) -> Revision:
    """It lets go of the code that it named and of its shared file, and no judge moves it back."""

    def revision(memory: Memory, state: State) -> Memory:
        owner = None if to.project is None else projects.existing(state, to.project).name
        if owner == memory.project:
            return memory
        if memory.shared_file and memory.source.agent in (TEAM, REPOSITORY):
            cause = f"{memory.id[:8]} is shared through {memory.shared_file}."
            raise BadUsage(cause, "Save a copy where you want it.")
        memory = replace(memory, shared_file=None, shared_digest="", judge=_kept_by(memory))
        return replace(memory, project=owner, in_group=False, anchors=None if owner else (), stale=None, branch=None)

    return revision


def with_pin(pinned: bool) -> Revision:
    def revision(memory: Memory, _: State) -> Memory:
        may_still_hold = memory.fact and memory.status is Status.SUPERSEDED
        return replace(_vouched_for(memory, "pinned") if pinned and not may_still_hold else memory, pinned=pinned)

    return revision


def ruled(is_a_rule: bool | None, command: str | None, enforcement: Enforcement | None) -> Revision:
    """None leaves that part as it is. A memory's own `command`, that of a case, is no pattern."""

    def revision(memory: Memory, _: State) -> Memory:
        if not (memory.rule if is_a_rule is None else is_a_rule):
            if command or enforcement not in (None, "remind"):
                raise BadUsage("Only a rule can watch for a command.", "Make it a rule too.")
            return replace(memory, rule=False, command="", blocks=False, asks=False) if memory.rule else memory
        if not memory.rule:
            memory = replace(_vouched_for(memory, "a rule"), rule=True, command="", judge=BY_HAND)
        if enforcement:
            memory = replace(memory, blocks=enforcement == "block", asks=enforcement == "ask")
        pattern = memory.command if command is None else redact(command).strip()
        return replace(memory, command=check_pattern(pattern, is_needed=memory.blocks or memory.asks))

    return revision


def _vouched_for(memory: Memory, to_be: str) -> Memory:
    if not memory.live:
        raise BadUsage(f"{memory.id[:8]} is {memory.status}.", f"Only an active memory or a candidate can be {to_be}.")
    return replace(_worded(memory, by_an_agent=False) if memory.by_an_agent else memory, status=Status.ACTIVE)


def _worded(memory: Memory, *, by_an_agent: bool) -> Memory:
    receipts = tuple(replace(receipt, outworded=by_an_agent) for receipt in memory.receipts)
    return replace(memory, receipts=receipts, judge=BY_AGENT if by_an_agent else BY_HAND)


def _kept_by(memory: Memory) -> str:
    """The person's from now on, so that no judge takes it back, unless the words are an agent's."""
    return BY_AGENT if memory.by_an_agent else BY_HAND
