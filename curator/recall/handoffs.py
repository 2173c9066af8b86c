"""The versions of a project's handoffs. They are numbered through all its branches."""

from curator.model import Handoff
from curator.recall.workplaces import Here
from curator.store.state import State


def versions(state: State, project: str | None) -> list[Handoff]:
    """Latest first."""
    return sorted(
        (h for h in state[Handoff].values() if h.project == project), key=lambda h: (h.at, h.version), reverse=True
    )


def by_workplace(state: State, project: str | None) -> list[list[Handoff]]:
    """Each workplace's versions, latest first. With no project, those of all."""
    found: dict[tuple[str, str], list[Handoff]] = {}
    notes = (note for note in state[Handoff].values() if project in (None, note.project))
    for note in sorted(notes, key=lambda note: (note.at, note.version), reverse=True):
        found.setdefault((note.project, note.branch if note.place.has_branch else note.checkout), []).append(note)
    return list(found.values())


def next_version(state: State, project: str) -> int:
    return max((note.version for note in versions(state, project)), default=0) + 1


def current(state: State, here: Here) -> Handoff | None:
    """This branch's. Until it has one, what was written in this checkout with no branch, or for the whole project."""
    notes = versions(state, here.project)
    general = [note for note in notes if not note.place.is_known]
    if here.place.is_known and general and not general[0].sections:  # Cleared, it hides no branch's.
        notes = [note for note in notes if note.place.is_known]
    own = (note for note in notes if here.owns(note.place) and not here.is_bygone(note.place, note.at))
    unbound = (note for note in notes if not note.place.has_branch and here.is_near(note.place))
    return next(own, None) or next(unbound, None)
