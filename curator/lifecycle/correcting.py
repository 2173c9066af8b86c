"""Changing a memory by hand."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from curator.errors import BadUsage
from curator.lifecycle.saving import Note, check_group, check_importance, clean_tags
from curator.model import BY_HAND, REPOSITORY, TEAM, Action, Change, Memory, Run, Status
from curator.model.making import new_memory, retired
from curator.model.memory import BY_AGENT
from curator.store import projects
from curator.store.finding import LINKS_BY_END, find, with_free_slug
from curator.store.state import State
from curator.store.store import Store


@dataclass(frozen=True)
class Move:
    """To a project, or with None out of all."""

    project: str | None


def revise(
    store: Store, refs: Sequence[str], action: Action, change: Callable[[Memory], Memory], actor: str = ""
) -> list[Memory]:
    """Apply one change to each memory, in one run. Returns them as they then stand."""
    ids = list(dict.fromkeys(find(store.read(), ref).id for ref in refs))

    def decide(state: State) -> list[Change]:
        pairs = ((before := find(state, key), change(before)) for key in ids)
        changed = [with_free_slug(after, state) for before, after in pairs if after != before]
        freed = [older for memory in changed for older in _freed_by(memory, state) if older.id not in ids]
        return [Change(memory, action) for memory in changed] + [Change(m, Action.FRESH) for m in freed]

    store.commit(Run.new(actor or action.value), decide)
    return [find(store.read(), key) for key in ids]


def _freed_by(memory: Memory, state: State) -> Iterator[Memory]:
    """What a branch's fact had taken the place of there holds again once that is forgotten."""
    for link in state.find(LINKS_BY_END, memory.id) if memory.branch and not memory.live else ():
        older = state[Memory].get(link.target)
        if link.source == memory.id and older and memory.branch in older.retired_on:
            yield replace(older, retired_on=tuple(branch for branch in older.retired_on if branch != memory.branch))


def edit(
    store: Store, ref: str, note: Note, *, retag: bool = False, move: Move | None = None, actor: str = ""
) -> Memory:
    """What the note leaves empty stays as it is."""
    importance = check_importance(note.importance)

    def edited(memory: Memory) -> Memory:
        detail = memory.detail if note.detail is None else note.detail
        fresh = new_memory(
            note.text or memory.text, memory.category, None, memory.created_at, name=note.name, detail=detail
        )
        named_by_its_text = memory.text.startswith(memory.name.rstrip("…"))
        if memory.erased:
            raise BadUsage(f"{memory.id[:8]} was erased.", "Save a new memory.")
        if move:
            memory = _moved(memory, move, store.read())
        if fresh.text != memory.text or (note.text and memory.by_an_agent):
            memory = _worded(memory, by_an_agent=note.by_an_agent)
        if fresh.text != memory.text:
            memory = replace(memory, anchors=None, stale=None, status=Status.ACTIVE if memory.live else memory.status)
        return replace(
            memory,
            in_group=check_group(store.read(), memory.project, note.in_group, memory.in_group),
            text=fresh.text,
            detail=fresh.detail,
            name=fresh.name if note.name or named_by_its_text else memory.name,
            category=note.category or memory.category,
            importance=memory.importance if importance is None else importance,
            tags=clean_tags(note.tags) if retag else memory.tags,
        )

    return revise(store, [ref], Action.MOVED if move else Action.EDITED, edited, actor)[0]


def _worded(memory: Memory, *, by_an_agent: bool) -> Memory:
    receipts = tuple(replace(receipt, outworded=by_an_agent) for receipt in memory.receipts)
    return replace(memory, receipts=receipts, judge=BY_AGENT if by_an_agent else BY_HAND)


def _moved(memory: Memory, move: Move, state: State) -> Memory:
    """It lets go of the code that it named and of its shared file, and no judge moves it back."""
    owner = None if move.project is None else projects.existing(state, move.project).name
    if owner == memory.project:
        return memory
    if memory.shared_file and memory.source.agent in (TEAM, REPOSITORY):
        raise BadUsage(f"{memory.id[:8]} is shared through {memory.shared_file}.", "Save a copy where you want it.")
    anchors, judge = None if owner else (), BY_AGENT if memory.by_an_agent else BY_HAND
    memory = replace(memory, shared_file=None, shared_digest="")
    return replace(memory, project=owner, in_group=False, anchors=anchors, stale=None, branch=None, judge=judge)


def pin(store: Store, ref: str, *, pinned: bool) -> Memory:
    def changed(memory: Memory) -> Memory:
        if pinned and not memory.live:
            raise BadUsage(
                f"{memory.id[:8]} is {memory.status}.", "Only an active memory or a candidate can be pinned."
            )
        if pinned and memory.by_an_agent:
            memory = _worded(memory, by_an_agent=False)
        return replace(memory, pinned=pinned, status=Status.ACTIVE if pinned else memory.status)

    return revise(store, [ref], Action.PINNED if pinned else Action.UNPINNED, changed)[0]


def forget(store: Store, refs: Sequence[str], actor: str = "") -> list[Memory]:
    def forgotten(memory: Memory) -> Memory:
        return memory if memory.status is Status.FORGOTTEN else replace(retired(memory, store.clock()), pinned=False)

    return revise(store, refs, Action.FORGOTTEN, forgotten, actor)
