"""Which memories a request may see."""

from collections.abc import Callable, Mapping

from curator import projects
from curator.model import Memory
from curator.requests import Scope
from curator.store.state import State

Admits = Callable[[Memory], bool]


def project_of(state: State, scope: Scope) -> str | None:
    """None for all projects."""
    return None if scope.all_projects else projects.choose(state, scope.project, scope.folder).name


def shelves(state: State, project: str | None) -> list[list[Memory]]:
    """The state's own lists, for which vectors stay cached. With no project, every memory."""
    if project is None:
        return [state.derive(Memory, _all)]
    return [memories for memories in (state.memories_of(None), state.memories_of(project)) if memories]


def _all(memories: Mapping[str, Memory]) -> list[Memory]:
    return list(memories.values())
