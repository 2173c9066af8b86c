"""A conversation, in the form that every reader gives and every judge takes."""

from datetime import datetime

from msgspec import Struct

from curator.model import Source, Speaker

SHELL, EDIT, QUESTION = "shell", "edit", "question"


class Turn(Struct, frozen=True, gc=False):
    """One thing said or done.

    A tool's turn is its call and its result together: `target` is the command or the path, and `text` the output.
    On a person's turn, `tool` and `target` name the call that was rejected or the question that was answered.
    """

    id: str
    speaker: Speaker
    text: str
    at: datetime
    cwd: str = ""
    branch: str = ""
    tool: str = ""
    target: str = ""
    failed: bool = False
    offset: int = 0
    # Not speech: the person went back to before the turn with this id.
    rewinds: bool = False
    # It was stamped in the future, so `at` is only when it was read.
    undated: bool = False
    # The repository's address, where the agent recorded it.
    remote: str = ""

    @property
    def quotable(self) -> str:
        return f"{self.target}\n{self.text}" if self.speaker is Speaker.TOOL else self.text


class Excerpt(Struct, frozen=True):
    """Redacted turns of one project. Those before `start` were curated earlier and are here as context."""

    turns: tuple[Turn, ...]
    start: int
    project: str | None
    source: Source
    origin: str = ""
