"""Across projects: groups, merging two identities, and links worth making."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from curator.errors import BadUsage
from curator.index.indexes import Indexes
from curator.model import Action, Change, Link, Memory, Project, Recap, Run, Session
from curator.model.views import MemoryView
from curator.recall.handoffs import versions
from curator.store import projects
from curator.store.finding import with_free_slug
from curator.store.state import State
from curator.store.store import Store

_WORTH_LINKING = 0.75
_MOST_SUGGESTIONS = 50


class Suggestion(Struct, frozen=True):
    source: MemoryView
    target: MemoryView
    weight: float


def groups(state: State) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for project in state[Project].values():
        for group in project.groups:
            found.setdefault(group, []).append(project.name)
    return found


def set_membership(store: Store, group: str, members: Sequence[Project], *, joined: bool) -> None:
    def decide(state: State) -> list[Change]:
        current = (state[Project].get(member.name, member) for member in members)
        return [
            Change(
                replace(p, groups=tuple(sorted({*p.groups, group} if joined else {*p.groups} - {group}))),
                Action.GROUPED,
            )
            for p in current
        ]

    store.commit(Run.new("group"), decide)


def merge_projects(store: Store, old: str, new: str, *, folder: str) -> None:
    """Everything of the old project becomes the new one's, its folders and remotes too. The new may be the folder's."""

    def decide(state: State) -> list[Change]:
        source, target = projects.existing(state, old), projects.locate(state[Project], folder)
        target = target if target.name == new else projects.named(state, new)
        if source.name == target.name:
            raise BadUsage("A project cannot be merged into itself.", "Name two different ones.")
        joined = {
            name: tuple(dict.fromkeys(getattr(target, name) + getattr(source, name)))
            for name in ("paths", "roots", "remotes", "stack", "groups", "aliases")
        }
        target = replace(
            target,
            **joined | {"aliases": (*joined["aliases"], old)},
            description=target.description or source.description,
        )
        moved = [with_free_slug(replace(memory, project=target.name), state) for memory in state.memories_of(old)]
        tracked: list[Session | Recap] = [*state[Session].values(), *state[Recap].values()]
        changes = [
            Change(source, Action.MERGED, removed=True),
            Change(target, Action.MERGED),
            *(Change(m, Action.MOVED, f"from {old}") for m in moved),
        ]
        changes += [
            Change(replace(record, project=target.name), Action.MOVED) for record in tracked if record.project == old
        ]
        notes, first = versions(state, old)[::-1], len(versions(state, target.name)) + 1
        changes += [Change(note, Action.MOVED, removed=True) for note in notes]
        return changes + [
            Change(replace(note, project=target.name, version=first + i), Action.MOVED) for i, note in enumerate(notes)
        ]

    store.commit(Run.new("project"), decide)


def suggest_links(store: Store, indexes: Indexes, project: str) -> list[Suggestion]:
    state = store.read()
    active = [memory for memory in state[Memory].values() if memory.recallable and memory.project]
    own, others = [m for m in active if m.project == project], [m for m in active if m.project != project]
    if not (own and others) or (vectors := indexes.vectors.complete_matrix(own + others)) is None:
        return []
    linked = {frozenset((link.source, link.target)) for link in state[Link].values()}
    ours, theirs, found = vectors[: len(own)], vectors[len(own) :], []
    for memory, vector in zip(own, ours, strict=True):
        cosines = theirs @ vector
        closest, cosine = others[int(cosines.argmax())], float(cosines.max())
        if cosine >= _WORTH_LINKING and frozenset((memory.id, closest.id)) not in linked:
            found.append(Suggestion(MemoryView.of(memory), MemoryView.of(closest), round(min(1.0, cosine), 2)))
    return sorted(found, key=lambda suggestion: -suggestion.weight)[:_MOST_SUGGESTIONS]
