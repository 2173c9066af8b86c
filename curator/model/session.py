"""An agent's session."""

from datetime import datetime
from enum import StrEnum

from curator.model.workplace import Placed


class SessionStatus(StrEnum):
    ACTIVE = "active"
    ENDED = "ended"
    TRANSFERRED = "transferred"


class Session(Placed, frozen=True):
    """What a hook or a command said of a session."""

    id: str
    agent: str
    project: str | None
    started_at: datetime
    status: SessionStatus = SessionStatus.ACTIVE
    ended_at: datetime | None = None
    parent: str | None = None
    intent: str = ""
    summary: str = ""
    working_state: str = ""

    @property
    def key(self) -> str:
        return self.id


class Recap(Placed, frozen=True):
    """What a session's transcript shows. It is a record of its own, so that curation never overwrites a person."""

    session: str
    agent: str
    project: str | None
    started_at: datetime
    last_at: datetime
    goal: str = ""
    last_prompt: str = ""
    outcome: str = ""
    left: str = ""
    files: tuple[str, ...] = ()
    prompts: int = 0
    actions: int = 0

    @property
    def key(self) -> str:
        return self.session

    @property
    def is_real(self) -> bool:
        """More than one question and its answer."""
        return self.prompts > 1 or bool(self.prompts and self.actions)
