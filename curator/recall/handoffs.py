"""The versions of a project's handoff."""

from curator.model import Handoff
from curator.store.state import State


def versions(state: State, project: str | None) -> list[Handoff]:
    """Latest first."""
    return sorted(
        (h for h in state[Handoff].values() if h.project == project), key=lambda h: (h.at, h.version), reverse=True
    )


def current(state: State, project: str | None) -> Handoff | None:
    return next(iter(versions(state, project)), None)
