"""Which memories a request may see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from curator.model import Memory, Project
from curator.model.requests import Scope
from curator.repository import branch_at
from curator.store import projects
from curator.store.state import State

Admits = Callable[[Memory], bool]


def project_of(state: State, scope: Scope) -> str | None:
    """None for all projects."""
    return None if scope.all_projects else projects.choose(state, scope.project, scope.folder).name


@dataclass(frozen=True)
class Visibility:
    """A project sees its own memories, the global ones, its parent folder's, and what its groups have shared."""

    project: str | None
    everything: bool = False
    fellows: tuple[str, ...] = ()
    branch: str | None = None
    reader: str = ""
    parent: str | None = None

    @classmethod
    def of(cls, state: State, scope: Scope) -> "Visibility":
        if (name := project_of(state, scope)) is None:
            return cls(None, everything=True, reader=scope.reader)
        known = state[Project]
        groups = set(known[name].groups) if name in known else set()
        fellows = tuple(
            other.name for other in known.values() if other.name != name and groups.intersection(other.groups)
        )
        parent = around.name if (around := projects.enclosing(known, name)) else None
        return cls(name, fellows=fellows, branch=branch_at(scope.folder), reader=scope.reader, parent=parent)

    @property
    def owners(self) -> tuple[str | None, ...] | None:
        return None if self.everything else tuple(dict.fromkeys((None, self.project, self.parent, *self.fellows)))

    def sees(self, memory: Memory) -> bool:
        if self.reader and self.reader in memory.noted_by:
            return False
        return (
            self.everything
            or memory.project in (None, self.project, self.parent)
            or (memory.in_group and memory.project in self.fellows)
        )

    def recalls(self, memory: Memory) -> bool:
        """Whether it may be given unasked. A fact about unmerged code stays with its branch."""
        holds_here = memory.branch in (None, self.branch) and self.branch not in memory.retired_on
        return memory.recallable and self.sees(memory) and holds_here

    def lists(self, state: State) -> list[list[Memory]]:
        """The state's own lists, for which vectors stay cached. They hold more than `sees` allows."""
        if self.owners is None:
            return [state.derive(Memory, _all)]
        return [memories for owner in self.owners if (memories := state.memories_of(owner))]

    def recalled(self, state: State) -> list[Memory]:
        return state.derive(Memory, lambda _: [memory for memory in self.memories(state) if self.recalls(memory)], self)

    def memories(self, state: State) -> list[Memory]:
        return [memory for memories in self.lists(state) for memory in memories if self.sees(memory)]


def _all(memories: Mapping[str, Memory]) -> list[Memory]:
    return list(memories.values())
