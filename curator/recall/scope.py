"""Which memories a request may see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from curator.clock import now
from curator.model import Memory, Project, Status
from curator.model.requests import Scope
from curator.repository import branch_at
from curator.store import projects
from curator.store.finding import BY_SUCCESSOR
from curator.store.state import State
from curator.store.table import Index

Admits = Callable[[Memory], bool]
_DATED_AHEAD = Index(Memory, lambda memory: [True] if memory.fact and memory.said_at > memory.created_at else ())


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
    # Facts that are dated ahead and have not begun, and those that hold until then though they are closed.
    early: frozenset[str] = frozenset()
    lasting: frozenset[str] = frozenset()

    @classmethod
    def of(cls, state: State, scope: Scope) -> "Visibility":
        early, lasting = _out_of_step(state)
        if (name := project_of(state, scope)) is None:
            return cls(None, everything=True, reader=scope.reader, early=early, lasting=lasting)
        known = state[Project]
        groups = set(known[name].groups) if name in known else set()
        fellows = tuple(
            other.name for other in known.values() if other.name != name and groups.intersection(other.groups)
        )
        parent = around.name if (around := projects.enclosing(known, name)) else None
        branch = scope.branch or branch_at(scope.folder)
        return cls(
            name, fellows=fellows, branch=branch, reader=scope.reader, parent=parent, early=early, lasting=lasting
        )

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

    def holds(self, memory: Memory) -> bool:
        """It is active, by the calendar too."""
        return memory.id not in self.early if memory.status is Status.ACTIVE else memory.id in self.lasting

    def recalls(self, memory: Memory) -> bool:
        """Whether it may be given unasked. A fact about unmerged code stays with its branch."""
        holds_here = memory.branch in (None, self.branch) and self.branch not in memory.retired_on
        return self.holds(memory) and not memory.derived and self.sees(memory) and holds_here

    def lists(self, state: State) -> list[list[Memory]]:
        """The state's own lists, for which vectors stay cached. They hold more than `sees` allows."""
        if self.owners is None:
            return [state.derive(Memory, _all)]
        return [memories for owner in self.owners if (memories := state.memories_of(owner))]

    def recalled(self, state: State) -> list[Memory]:
        return state.derive(Memory, lambda _: [memory for memory in self.memories(state) if self.recalls(memory)], self)

    def memories(self, state: State) -> list[Memory]:
        return [memory for memories in self.lists(state) for memory in memories if self.sees(memory)]


def _out_of_step(state: State) -> tuple[frozenset[str], frozenset[str]]:
    present = now()
    early = [memory for memory in state.find(_DATED_AHEAD, True) if memory.said_at > present]
    closed = (older for memory in early for older in state.find(BY_SUCCESSOR, memory.id))
    return frozenset(m.id for m in early), frozenset(m.id for m in closed if m.holds_at(present))


def _all(memories: Mapping[str, Memory]) -> list[Memory]:
    return list(memories.values())
