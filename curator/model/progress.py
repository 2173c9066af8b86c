"""How far curation has got."""

from datetime import datetime

from curator.model.record import Keyed


class Watermark(Keyed, frozen=True):
    """How far a transcript has been curated.

    `fingerprint` shows a replaced file. `size` and `modified` are set once the file was read to its end.
    Reading resumes at `context`, a few turns before `offset`, so that a reply still follows what it answers.
    Of the `records` read, `unknown` were not understood. `doubt` says why its format may have changed.
    """

    path: str
    agent: str
    offset: int = 0
    context: int = 0
    fingerprint: str = ""
    size: int = -1
    modified: int = 0
    read_at: datetime | None = None
    records: int = 0
    unknown: int = 0
    doubt: str = ""

    @property
    def key(self) -> str:
        return self.path


class Judged(Keyed, frozen=True):
    """The ids of remarks that a judge has seen, so that a fork which repeats them is not judged again."""

    signals: tuple[str, ...]
    judge: str = ""
    set_aside: bool = False

    @property
    def key(self) -> str:
        return self.signals[0] + self.judge


class FailedStretch(Keyed, frozen=True, tag="setback"):
    """A stretch of a transcript that a judge failed on. Once it is `set_aside`, curation goes on past it."""

    path: str
    offset: int
    cause: str
    at: datetime
    attempts: int = 1
    set_aside: bool = False

    @property
    def key(self) -> str:
        return f"{self.path}:{self.offset}"
