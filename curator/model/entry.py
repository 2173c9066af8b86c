"""A commit, as the journal holds it."""

import secrets
from datetime import datetime
from enum import StrEnum, auto
from typing import Self

from curator.model.call import Call, Submission
from curator.model.handoff import Handoff
from curator.model.link import Link
from curator.model.memory import Memory
from curator.model.progress import FailedStretch, Judged, Watermark
from curator.model.project import Project
from curator.model.record import Value
from curator.model.session import Recap, Session
from curator.model.setting import DECLINED, IMPORTED, Setting

Record = (
    Memory
    | Link
    | Project
    | Watermark
    | Judged
    | FailedStretch
    | Call
    | Session
    | Recap
    | Handoff
    | Setting
    | Submission
)


class Action(StrEnum):
    """What a change did, as `why` shows it."""

    NONE = ""
    # By a judge.
    ADDED = auto()
    REPEATED = auto()
    REWORDED = auto()
    PROMOTED = auto()
    OUTDATED = auto()
    SUPERSEDED = auto()
    BRANCHED = auto()
    WITHDRAWN = auto()
    CONFLICT = auto()
    REJUDGED = auto()
    # By a person.
    SAVED = auto()
    EDITED = auto()
    PINNED = auto()
    UNPINNED = auto()
    FORGOTTEN = auto()
    ERASED = auto()
    ACCEPTED = auto()
    REJECTED = auto()
    LINKED = auto()
    SHARED = auto()
    IMPORTED = auto()
    MOVED = auto()
    RESTORED = auto()
    UNDONE = auto()
    # By upkeep.
    MERGED = auto()
    ABSORBED = auto()
    PRUNED = auto()
    EXPIRED = auto()
    DERIVED = auto()
    ANCHORED = auto()
    STALE = auto()
    FRESH = auto()
    LANDED = auto()
    RECOVERED = auto()
    # To a project, a handoff or a session.
    SEEN = auto()
    REGISTERED = auto()
    GROUPED = auto()
    TRUSTED = auto()
    WRITTEN = auto()
    STARTED = auto()
    ACTIVE = auto()
    ENDED = auto()
    TRANSFERRED = auto()

    @classmethod
    def _missing_(cls, value: object) -> "Action":
        """A teammate's newer byheart may know more."""
        return cls.NONE

    @property
    def word(self) -> str:
        """For a person, to whom a memory is forgotten whoever did it. Programs get the value."""
        return "forgotten" if self in (Action.WITHDRAWN, Action.PRUNED, Action.EXPIRED) else self.value


class Run(Value, frozen=True):
    """One invocation that writes, however many commits it makes."""

    id: str
    actor: str

    @classmethod
    def new(cls, actor: str) -> Self:
        return cls(secrets.token_hex(5), actor)


class Made(Value, frozen=True):
    """When and by what an imported change was first made."""

    at: datetime
    run: Run


class Change(Value, frozen=True):
    """A record's whole new value, or with `removed` its end. Applying it twice changes nothing."""

    record: Record
    action: Action = Action.NONE
    reason: str = ""
    removed: bool = False
    made: Made | None = None

    @property
    def is_revertible(self) -> bool:
        """It is to something of the user's, and not to byheart's own accounts."""
        if self.action is Action.REJUDGED:
            return True
        if isinstance(self.record, Setting):
            return self.record.name.startswith((IMPORTED, DECLINED))
        return isinstance(self.record, Memory | Link | Handoff | Session | Project)


class Entry(Value, frozen=True):
    seq: int
    at: datetime
    run: Run
    changes: tuple[Change, ...]
    # Set in a store that a team shares.
    author: str = ""
    # Which fields its writer knew: see curator.store.revisions.
    revision: int = 0
