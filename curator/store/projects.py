"""Which project a folder is: a registered path wins, then the git remote, the repository's root, the folder."""

import hashlib
import os
import re
from collections.abc import Mapping
from itertools import count, islice
from pathlib import Path

from msgspec.structs import replace

from curator.branches import Branches
from curator.errors import BadUsage, NotFound
from curator.model import Action, Change, Project
from curator.repository import Repository, find_repository, first_commit
from curator.store.state import State

_AGENT_WORKTREE = re.compile(r"/\.(?:claude|agents)/worktrees/.*")
_FOR_EVERYTHING = frozenset("desktop documents downloads tmp code projects repos work workspace dev git src".split())
_MOST_NEIGHBOURS = 200
_HASH_LENGTH = 64


def locate(projects: Mapping[str, Project], folder: str, *, remote: str = "", branch: str = "") -> Project:
    """The folder's project, with what was newly seen of it. It is not in `projects` yet if the folder is new.

    The `remote` and the `branch` that an agent recorded tell whose a folder was that no longer exists.
    """
    path = Path(_AGENT_WORKTREE.sub("", folder.replace("\0", "")))
    repository = None
    if path.is_absolute():
        path = Path(os.path.realpath(path))
        repository = find_repository(path) or (None if remote else _former_repository(projects, path, branch))
    root = repository.root if repository else path
    address = repository.remote if repository else remote or None

    for place in (*_upwards(path), *_upwards(root)):
        for project in projects.values():
            if place in project.paths:
                return project
    known = (
        next((p for p in projects.values() if address in p.remotes), None)
        or next((p for p in projects.values() if str(root) in p.roots or address in p.roots), None)
        or next((p for p in projects.values() if str(root) in p.remotes), None)
        or _by_hash(projects, root)
    )
    if repository:
        project = known or _moved(projects, root) or _new(projects, root)
        return replace(project, roots=_with(project.roots, str(root)), remotes=_with(project.remotes, address))
    if address and not known:
        return replace(_new(projects, Path(address)), remotes=(address,))
    return known or _around(projects, path) or replace(_new(projects, root), roots=(str(root),))


def enrol(state: State, project: Project | None) -> list[Change]:
    """The change, if one is needed, that makes the project known."""
    if project and not (project.remotes or project.first_commit):
        roots = (Path(root) for root in (*project.roots, *project.paths) if os.path.isdir(f"{root}/.git"))
        project = replace(project, first_commit=next(map(first_commit, roots), ""))
    if project is None or state[Project].get(project.name) == project:
        return []
    return [Change(project, Action.SEEN)]


def enclosing(projects: Mapping[str, Project], name: str) -> Project | None:
    """The project around a folder with no git that became a project before its parent did."""
    project = projects.get(name)
    if not project or project.paths or project.remotes or project.first_commit or len(project.roots) != 1:
        return None
    around = _around(projects, root := Path(project.roots[0]))
    return around if around and root.is_dir() and not find_repository(root) else None


def homeless(projects: Mapping[str, Project]) -> list[Project]:
    """Those that have no remote, and whose folders are all gone."""
    placed = (project for project in projects.values() if (project.roots or project.paths) and not project.remotes)
    return [project for project in placed if not any(map(os.path.exists, (*project.roots, *project.paths)))]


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


def _around(projects: Mapping[str, Project], path: Path) -> Project | None:
    """The project of the nearest folder above one that is in no repository. A place for everything owns nothing."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    for place in path.parents:
        if len(place.parts) <= 2 or place in (home, *home.parents) or place.parent.name in ("home", "Users"):
            break
        if place.name.lower() in _FOR_EVERYTHING:
            continue
        for project in projects.values():
            if str(place) in project.roots:
                return project
    return None


def _former_repository(projects: Mapping[str, Project], path: Path, branch: str) -> Repository | None:
    """The one of which a folder that is gone was a worktree: a known one, or one beside it."""
    if os.path.exists(path):
        return None
    beside = (git.parent for parent in path.parents[:2] for git in islice(parent.glob("*/.git"), _MOST_NEIGHBOURS))
    roots = dict.fromkeys((*(Path(root) for project in projects.values() for root in project.roots), *beside))
    found = [root for root in roots if Branches(root).had_worktree(path, branch)]
    return find_repository(found[0]) if len(found) == 1 else None


def _moved(projects: Mapping[str, Project], root: Path) -> Project | None:
    lost = {project.first_commit: project for project in homeless(projects) if project.first_commit}
    return lost.get(first_commit(root)) if lost else None


def _by_hash(projects: Mapping[str, Project], root: Path) -> Project | None:
    """Gemini CLI names its folder for a project by the hash of the project's path."""

    def is_hash_of(name: str, path: str) -> bool:
        return len(name) == _HASH_LENGTH and hashlib.sha256(path.encode(errors="replace")).hexdigest() == name

    for project in projects.values():
        for known in (*project.roots, *project.paths):
            if is_hash_of(root.name, known) or is_hash_of(os.path.basename(known), str(root)):
                return project
    return None


def _new(projects: Mapping[str, Project], root: Path) -> Project:
    base = re.split(r"[\\/]", str(root).rstrip("\\/"))[-1].removesuffix(".git").strip(".")[:80] or "root"
    if re.fullmatch(r"[0-9a-f]{64}", base):
        base = f"gemini-{base[:8]}"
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
