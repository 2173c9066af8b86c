"""What the orchestrator knows of a repository's issues and pull requests."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Column(StrEnum):
    """By its role. The config gives each its name."""

    READY = "ready"
    IN_PROGRESS = "in_progress"
    REVIEW = "review"
    APPROVED = "approved"
    DONE = "done"
    PARKED = "parked"


@dataclass(frozen=True)
class Repo:
    id: str
    url: str
    default_branch: str
    boards: tuple[str, ...]


@dataclass(frozen=True)
class Card:
    number: int
    column: Column | None
    is_open: bool = True
    blocked: bool = False


@dataclass(frozen=True)
class Move:
    """Someone put the issue into the column or label of this name."""

    name: str
    actor: str
    at: datetime
    automated: bool = False


@dataclass(frozen=True)
class Comment:
    """A comment, a review or a remark within a review. `ours` was written under the orchestrator's account."""

    id: str
    author: str
    body: str
    at: datetime
    url: str = ""
    edited_at: datetime | None = None
    editor: str = ""
    ours: bool = False
    # Of a remark on the diff. The hunk ends at the line that is meant.
    path: str = ""
    line: int | None = None
    hunk: str = ""


@dataclass(frozen=True)
class Placement:
    """The issue's card on one board."""

    board_id: str
    item_id: str
    status: Move | None


@dataclass(frozen=True)
class Issue:
    id: str
    number: int
    title: str
    is_open: bool
    text: Comment
    revisions: tuple[Comment, ...]
    renames: tuple[Move, ...]
    comments: tuple[Comment, ...]
    labels: tuple[str, ...]
    moves: tuple[Move, ...]
    placements: tuple[Placement, ...]


@dataclass(frozen=True)
class Review:
    summary: Comment
    state: str
    remarks: tuple[Comment, ...]


@dataclass(frozen=True)
class Check:
    """One that failed. `job` is its number, if it may be an Actions job."""

    name: str
    said: tuple[str, ...] = ()
    job: int | None = None


@dataclass(frozen=True)
class PullRequest:
    """`checks` is SUCCESS, FAILURE, ERROR, PENDING or EXPECTED, or empty when there are none.

    `merge_state` and `review_decision` are GitHub's words. They are only read for a single pull request.
    """

    id: str
    number: int
    url: str
    state: str
    branch: str
    head: str
    conflicting: bool
    checks: str
    failures: tuple[Check, ...]
    checked_since: datetime | None
    force_pushed_at: datetime | None
    text: Comment
    comments: tuple[Comment, ...]
    reviews: tuple[Review, ...]
    merge_state: str = "UNKNOWN"
    review_decision: str = ""
    is_draft: bool = False
    has_queue: bool = False
    is_in_queue: bool = False


def branch_of(number: int) -> str:
    """From the number alone: no text of an issue ever reaches a ref."""
    return f"byheart/issue-{number:d}"


def issue_of(branch: str) -> int | None:
    found = re.fullmatch(r"byheart/issue-([1-9][0-9]{0,8})", branch)
    return int(found[1]) if found else None
