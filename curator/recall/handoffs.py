"""The versions of a project's handoffs. They are numbered through all its branches."""

from curator.model import Handoff
from curator.recall.workplaces import Here
from curator.store.state import State


def versions(state: State, project: str | None) -> list[Handoff]:
    """Latest first."""
    return sorted(
        (h for h in state[Handoff].values() if h.project == project), key=lambda h: (h.at, h.version), reverse=True
    )


def next_version(state: State, project: str) -> int:
    return max((note.version for note in versions(state, project)), default=0) + 1


def current(state: State, here: Here) -> Handoff | None:
    """This branch's. Until it has one, what was written in this checkout with no branch, or for the whole project."""
    notes = versions(state, here.project)
    own = (note for note in notes if here.owns(note.place) and not here.is_bygone(note.place, note.at))
    unbound = (note for note in notes if not note.place.has_branch and here.is_near(note.place))
    return next(own, None) or next(unbound, None)
