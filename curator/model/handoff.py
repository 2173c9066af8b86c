"""One version of a branch's note to whoever works on it next."""

from datetime import datetime

from curator.model.record import Keyed
from curator.model.workplace import Workplace


class Handoff(Keyed, frozen=True):
    project: str
    version: int
    at: datetime
    sections: dict[str, str]
    # With neither, it is for the whole project.
    branch: str = ""
    checkout: str = ""

    @property
    def place(self) -> Workplace:
        return Workplace(self.branch, self.checkout)

    @property
    def key(self) -> str:
        return f"{self.project}:{self.version}"
