"""Which project a folder is: a registered path wins, then the git remote, the repository's root, the folder."""

import os
import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from curator.errors import BadUsage, NotFound
from curator.model import Action, Change, Project
from curator.repository import find_repository
from curator.store.state import State

_AGENT_WORKTREE = re.compile(r"/\.(?:claude|agents)/worktrees/.*")


def locate(projects: Mapping[str, Project], folder: str) -> Project:
    """The folder's project, with what was newly seen of it. It is not in `projects` yet if the folder is new."""
    path = Path(_AGENT_WORKTREE.sub("", folder.replace("\0", "")))
    repository = None
    if path.is_absolute():
        path = Path(os.path.realpath(path))
        repository = find_repository(path)
    root = repository.root if repository else path
    remote = repository.remote if repository else None

    for place in (*_upwards(path), *_upwards(root)):
        for project in projects.values():
            if place in project.paths:
                return project
    known = (
        next((p for p in projects.values() if remote in p.remotes), None)
        or next((p for p in projects.values() if str(root) in p.roots or remote in p.roots), None)
        or next((p for p in projects.values() if str(root) in p.remotes), None)
        or (None if repository or os.path.exists(path) else _former_owner(projects, path))
    )
    if known and not repository:
        return known
    project = known or _new(projects, root)
    return replace(project, roots=_with(project.roots, str(root)), remotes=_with(project.remotes, remote))


def enrol(state: State, project: Project | None) -> list[Change]:
    """The change, if one is needed, that makes the project known."""
    if project is None or state[Project].get(project.name) == project:
        return []
    return [Change(project, Action.SEEN)]


def named(state: State, name: str) -> Project:
    """The project of that name, new if there is none."""
    name = name.strip()
    if not name or len(name) > 100 or not name.isprintable():
        raise BadUsage(f"{name[:100]!r} cannot name a project.", "Use 1 to 100 printable characters.")
    return state[Project].get(name) or Project(name)


def existing(state: State, name: str) -> Project:
    if name not in state[Project]:
        raise NotFound(f"There is no project named {name!r}.", "`byheart project list` shows them.")
    return state[Project][name]


def choose(state: State, name: str | None, folder: str) -> Project:
    """The project that `--project` names, or else the folder's."""
    return locate(state[Project], folder) if name is None else named(state, name)


def register(state: State, name: str, folder: Path, description: str | None, stack: tuple[str, ...]) -> list[Change]:
    from curator.language.redaction import redact  # Compiling its patterns would slow every search.

    path = str(folder.resolve())
    project = named(state, name)
    repository = find_repository(Path(path))
    remote = repository.remote if repository and str(repository.root) == path else None
    project = replace(
        project,
        paths=_with(project.paths, path),
        remotes=_with(project.remotes, remote),
        description=project.description if description is None else redact(description),
        stack=stack or project.stack,
    )
    former = [
        replace(p, paths=tuple(x for x in p.paths if x != path), remotes=tuple(x for x in p.remotes if x != remote))
        for p in state[Project].values()
        if p.name != project.name and (path in p.paths or remote in p.remotes)
    ]
    return [Change(record, Action.REGISTERED) for record in (*former, project)]


def _upwards(path: Path) -> list[str]:
    return [str(place) for place in (path, *path.parents)]


def _former_owner(projects: Mapping[str, Project], gone: Path) -> Project | None:
    """A folder that no longer exists belongs to the nearest known root above it that is gone too."""
    for place in _upwards(gone)[1:]:
        if os.path.exists(place) or len(Path(place).parts) <= 3:
            break
        for project in projects.values():
            if place in project.roots:
                return project
    return None


def _new(projects: Mapping[str, Project], root: Path) -> Project:
    base = re.split(r"[\\/]", str(root).rstrip("\\/"))[-1].removesuffix(".git").strip(".")[:80] or "root"
    taken = projects.get(base)
    if taken is None:
        return Project(base)
    if not (taken.paths or taken.roots or taken.remotes):
        return taken  # It was made by name alone, and this is the first folder to bear that name.
    if root.parent.name and f"{root.parent.name}-{base}" not in projects:
        return Project(f"{root.parent.name}-{base}")
    return Project(next(name for n in count(2) if (name := f"{base}-{n}") not in projects))


def _with(values: tuple[str, ...], value: str | None) -> tuple[str, ...]:
    return values if value is None or value in values else (*values, value)
