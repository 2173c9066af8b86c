"""The archive's rows."""

from datetime import datetime

from curator.model.record import Value
from curator.model.source import Source, Speaker


class Passage(Value, frozen=True):
    """`n` orders the archive. `origin` is the path of a document."""

    id: str
    text: str
    project: str | None
    said_at: datetime
    source: Source
    speaker: Speaker
    turn: str = ""
    origin: str = ""
    n: int = 0
    # A command, or an agent's short remark between two tool calls: found by its words, and not worth a vector.
    words_only: bool = False


class Batch(Value, frozen=True):
    """One row of the archive. It takes the place of all earlier passages from the origins that it `replaces`."""

    seq: int
    passages: tuple[Passage, ...]
    replaces: tuple[str, ...] = ()
