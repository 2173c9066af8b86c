"""One version of a project's note to whoever works on it next."""

from datetime import datetime

from curator.model.record import Keyed


class Handoff(Keyed, frozen=True):
    project: str
    version: int
    at: datetime
    sections: dict[str, str]

    @property
    def key(self) -> str:
        return f"{self.project}:{self.version}"
