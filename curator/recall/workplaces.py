"""Whose work a session or a handoff is: this branch's or worktree's, or another's."""

import os
from datetime import datetime
from functools import cached_property
from pathlib import Path

from curator.branches import Branches, worked_on
from curator.model import Project
from curator.model.requests import Scope
from curator.model.workplace import DETACHED, Workplace
from curator.repository import find_repository
from curator.store import projects
from curator.store.state import State


def workplace_at(folder: str) -> Workplace:
    checkout = checkout_of(folder)
    return Workplace(worked_on(Path(checkout)) or DETACHED, checkout) if checkout else Workplace()


def checkout_of(folder: str) -> str:
    """Empty if the folder is gone, or in no repository."""
    if not (os.path.isabs(folder) and os.path.isdir(folder)):
        return ""
    repository = find_repository(Path(os.path.realpath(folder)))
    return str(repository.checkout) if repository else ""


class Here:
    """The workplace from which a project is asked about. From outside its checkouts, all its work counts as here."""

    def __init__(self, project: str, place: Workplace) -> None:
        self.project = project
        self.place = place

    @classmethod
    def of(cls, state: State, scope: Scope) -> "Here":
        project = projects.choose(state, scope.project, scope.folder).name
        is_inside = scope.project is None or projects.locate(state[Project], scope.folder).name == project
        place = workplace_at(scope.folder) if is_inside else Workplace()
        return cls(project, Workplace(scope.branch, place.checkout or scope.folder) if scope.branch else place)

    def owns(self, place: Workplace) -> bool:
        """Work goes with its branch, and with its checkout if it has none. The trunk has what was done nowhere."""
        if not self.place.is_known:
            return True
        if not place.is_known:
            return self.is_trunk
        if place.has_branch:
            return place.branch in self._names
        return self.shares_checkout(place) and place.branch in ("", self.place.branch)

    def is_bygone(self, place: Workplace, at: datetime) -> bool:
        """It was done on a branch that was deleted, and whose name a new one has taken."""
        return place.has_branch and self.place.is_known and self._branches.was_another(place.branch, at)

    def shares_checkout(self, place: Workplace) -> bool:
        return place.checkout == self.place.checkout

    def is_near(self, place: Workplace) -> bool:
        """Not the work of another worktree."""
        return self.owns(place) or self.shares_checkout(place) or not place.is_known

    def is_twin(self, place: Workplace) -> bool:
        """Another checkout, such as a second clone, that is on this branch too."""
        if not (self.place.has_branch and place.checkout) or self.shares_checkout(place):
            return False
        return workplace_at(place.checkout) == Workplace(self.place.branch, place.checkout)

    def fate(self, place: Workplace, since: datetime) -> str:
        """How the work that was last done there at that time has ended: merged or gone. Empty if it has not."""
        if not self.place.is_known or self.owns(place):
            return ""
        if not place.has_branch:
            return "gone" if place.checkout and not os.path.isdir(place.checkout) else ""
        if self._branches.was_merged(place.branch, since):
            return "merged"
        return "" if self._branches.exists(place.branch) else "gone"

    @property
    def is_trunk(self) -> bool:
        return self.place.has_branch and self.place.branch == self._branches.trunk

    @cached_property
    def _names(self) -> set[str]:
        return {self.place.branch, *self._branches.former_names(self.place.branch)}

    @cached_property
    def _branches(self) -> Branches:
        return Branches(Path(self.place.checkout or "/"))
