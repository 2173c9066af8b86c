"""The records that the journal holds. A released field is never renamed, and a new one has a default."""

from curator.model.call import Call, Submission
from curator.model.entry import Action, Change, Entry, Made, Record, Run
from curator.model.handoff import Handoff
from curator.model.link import Link, Relation
from curator.model.memory import BY_HAND, REPOSITORY, TEAM, Anchor, Category, Fact, Memory, Origin, Receipt, Status
from curator.model.passage import Batch, Passage
from curator.model.progress import FailedStretch, Judged, Watermark
from curator.model.project import Project
from curator.model.record import Keyed
from curator.model.session import Recap, Session, SessionStatus
from curator.model.setting import Setting
from curator.model.source import Source, Speaker

__all__ = [
    "BY_HAND",
    "REPOSITORY",
    "TEAM",
    "Action",
    "Anchor",
    "Batch",
    "Call",
    "Category",
    "Change",
    "Entry",
    "Fact",
    "FailedStretch",
    "Handoff",
    "Judged",
    "Keyed",
    "Link",
    "Made",
    "Memory",
    "Origin",
    "Passage",
    "Project",
    "Recap",
    "Receipt",
    "Record",
    "Relation",
    "Run",
    "Session",
    "SessionStatus",
    "Setting",
    "Source",
    "Speaker",
    "Status",
    "Submission",
    "Watermark",
]
