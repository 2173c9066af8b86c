"""One version of a branch's note to whoever works on it next."""

from datetime import datetime

from curator.model.workplace import Placed


class Handoff(Placed, frozen=True):
    """With no place, it is for the whole project."""

    project: str
    version: int
    at: datetime
    sections: dict[str, str]

    @property
    def key(self) -> str:
        return f"{self.project}:{self.version}"
