"""Standing where an agent would, for a door that has only a project's name and a branch."""

from msgspec import Struct

from curator.branches import worked_on
from curator.code import Code
from curator.model import Project
from curator.model.requests import Scope
from curator.model.workplace import DETACHED
from curator.recall import handoffs
from curator.recall.sessions import sessions_of
from curator.store import projects
from curator.store.state import State
from pipelines.shared_files import checkouts


class KnownBranches(Struct, frozen=True):
    """`current` is checked out in the project's folder. Without one, it is that of the latest session."""

    current: str | None
    names: list[str]
    checked_out: list[str]


def branches_of(state: State, project: str) -> KnownBranches:
    """Those that are checked out, then those that byheart knows something of, then git's others."""
    folders = checkouts(state, project, None)
    checked_out = [worked_on(checkout) for checkout in folders]
    names = checked_out + [session.branch for session in sessions_of(state, project)]
    current = next((name for name in names if name not in ("", DETACHED)), None)
    names += [note.branch for note in handoffs.versions(state, project)]
    names += [name for m in state.memories_of(project) if m.live for name in (m.branch or "", *m.retired_on)]
    for folder in folders[:1]:
        names += (Code(folder).git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads") or "").split()
    return KnownBranches(current, [name for name in dict.fromkeys(names) if name not in ("", DETACHED)], checked_out)


def scope_on(state: State, project: str, branch: str) -> Scope:
    """In the checkout that is on that branch, else in the project's folder, so that its CLAUDE.md counts."""
    known = state[Project].get(project)
    there = [str(checkout) for checkout in checkouts(state, project, None) if worked_on(checkout) == branch]
    for folder in (*there, *(known.paths + known.roots if known else ())):
        if folder.startswith("/") and projects.locate(state[Project], folder).name == project:
            return Scope(folder, branch=branch)
    return Scope("/", project, branch=branch)
