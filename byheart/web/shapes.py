"""What the HTTP API takes."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from curator.lifecycle.correcting import Enforcement
from curator.lifecycle.review import Answer, Kind
from curator.lifecycle.sorts import Sort
from curator.model import Category, Fact
from curator.model.requests import Mode, Scope, Within

Share = Annotated[float, Meta(ge=0, le=1)]
Moment = Annotated[datetime, Meta(tz=True)]


class Nothing(Struct, frozen=True, kw_only=True):
    pass


class InProject(Nothing, frozen=True, kw_only=True):
    """With no project, a read covers all of them and a write is global."""

    project: str | None = None

    @property
    def where(self) -> Scope:
        return Scope("/", self.project or None, not self.project)

    @property
    def owner(self) -> Scope | None:
        return self.where if self.project else None


class Paged(InProject, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=500)] = 50
    offset: Annotated[int, Meta(ge=0, le=10**9)] = 0


class InZone(InProject, frozen=True, kw_only=True):
    """`utc_offset` is in minutes east of UTC, and says when a day starts."""

    utc_offset: Annotated[int, Meta(ge=-1440, le=1440)] = 0


class Listing(Paged, frozen=True, kw_only=True):
    category: Category | None = None
    status: Literal["active", "candidate", "superseded", "forgotten", "all"] = "active"
    scope: Literal["all", "project", "shared"] = "all"
    rules: bool = False
    q: str = ""


class Browsing(Listing, frozen=True, kw_only=True):
    only: Sort = ""


class Typing(Paged, frozen=True, kw_only=True):
    q: str = ""


class Searching(Paged, frozen=True, kw_only=True):
    q: str
    within: Within = "memories"
    mode: Mode = "hybrid"
    category: Category | None = None


class Reviewing(Typing, frozen=True, kw_only=True):
    kind: Kind | None = None


class Prompting(InProject, frozen=True, kw_only=True):
    query: str | None = None
    budget: Annotated[int, Meta(ge=0, le=10**6)] | None = None
    explain: bool = False
    branch: Annotated[str, Meta(max_length=255)] | None = None


class ById(Nothing, frozen=True, kw_only=True):
    id: str


class Adding(InProject, frozen=True, kw_only=True):
    text: str
    category: Category | None = None
    importance: Share | None = None
    tags: tuple[str, ...] = ()
    name: str | None = None
    detail: str | None = None
    rule: bool = False
    # A rule's pattern, and what it does before such a command.
    command: str = ""
    enforcement: Enforcement | None = None


class Stating(InProject, frozen=True, kw_only=True):
    fact: Fact
    since: Moment | None = None


class Trying(InProject, frozen=True, kw_only=True):
    command: Annotated[str, Meta(max_length=20_000)]


class Editing(ById, frozen=True, kw_only=True):
    text: str | None = None
    category: Category | None = None
    importance: Share | None = None
    tags: tuple[str, ...] | None = None
    name: str | None = None
    detail: str | None = None
    pinned: bool | None = None
    rule: bool | None = None
    command: str | None = None
    enforcement: Enforcement | None = None
    fact: Fact | None = None
    since: Moment | None = None
    # A project's name, or "" to make it global.
    move_to: str | None = None
    # The text as it was shown. If it is another by now, nothing is changed.
    was: str | None = None


class Changing(Nothing, frozen=True, kw_only=True):
    ids: Annotated[list[str], Meta(min_length=1)]
    action: Literal["forget", "restore", "pin", "unpin", "move"]
    move_to: str = ""
    # By id, the texts that were shown. If one is another by now, nothing is changed.
    was: dict[str, str] = {}


class Settling(ById, frozen=True, kw_only=True):
    accept: bool
    kind: Kind | None = None
    others: tuple[str, ...] | None = None


class Answering(Nothing, frozen=True, kw_only=True):
    answers: Annotated[list[Answer], Meta(min_length=1, max_length=5000)]
    was: dict[str, str] = {}


class Reading(ById, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=500)] = 30
    offset: Annotated[int, Meta(ge=0, le=10**9)] | None = None


class Undoing(Nothing, frozen=True, kw_only=True):
    run: str | None = None


class Importing(InProject, frozen=True, kw_only=True):
    """`content` is the text of the file. With a `name`, it replaces what was imported under that name before."""

    content: str
    name: str = ""
    dry_run: bool = False
    format: Literal[
        "auto",
        "byheart",
        "rememora",
        "mem0",
        "zep",
        "openmemory",
        "markdown",
        "claude-code",
        "vibedoc",
        "claude-mem",
        "codex",
    ] = "auto"


class Restoring(Nothing, frozen=True, kw_only=True):
    project: str
    version: int


class Rewriting(Nothing, frozen=True, kw_only=True):
    """`version` is the one that was shown. With none, it is the first for the `branch`, or for the whole project."""

    project: str
    sections: dict[str, str]
    version: int | None = None
    branch: Annotated[str, Meta(max_length=255)] = ""
