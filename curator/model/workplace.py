"""Where in a project some work was done."""

from pathlib import PurePath
from typing import NamedTuple

from curator.model.record import Keyed

# As git and Claude Code name the branch of a detached HEAD.
DETACHED = "HEAD"


class Workplace(NamedTuple):
    """A branch, and the folder in which it was checked out. Each is empty where it is not known, as without git."""

    branch: str = ""
    checkout: str = ""

    @property
    def is_known(self) -> bool:
        return bool(self.branch or self.checkout)

    @property
    def has_branch(self) -> bool:
        return self.branch not in ("", DETACHED)

    @property
    def name(self) -> str:
        if self.has_branch:
            return self.branch
        folder = PurePath(self.checkout).name
        return f"detached HEAD in {folder}" if self.branch else folder


class Placed(Keyed, frozen=True, kw_only=True):
    """A record that belongs to a workplace."""

    branch: str = ""
    checkout: str = ""

    @property
    def place(self) -> Workplace:
        return Workplace(self.branch, self.checkout)
