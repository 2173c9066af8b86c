"""What the HTTP API takes and gives, beyond the shapes that the CLI has."""

from typing import Annotated, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from curator.lifecycle.history import Why
from curator.lifecycle.review import Kind
from curator.model import Category
from curator.model.requests import Mode, Scope, Within
from curator.model.views import Hit, MemoryView, PassageView
from curator.recall.injections import Injection
from curator.recall.sessions import SessionView
from orchestrator.runs import RunRecord
from pipelines.activity import Day
from pipelines.status import Overview

T = TypeVar("T")
Share = Annotated[float, Meta(ge=0, le=1)]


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


class Listing(Paged, frozen=True, kw_only=True):
    category: Category | None = None
    status: Literal["active", "candidate", "superseded", "forgotten", "all"] = "active"
    scope: Literal["all", "project", "shared"] = "all"
    rules: bool = False
    q: str = ""


class Searching(Paged, frozen=True, kw_only=True):
    q: str
    within: Within = "memories"
    mode: Mode = "hybrid"
    category: Category | None = None


class Prompting(InProject, frozen=True, kw_only=True):
    query: str | None = None
    budget: Annotated[int, Meta(ge=0, le=10**6)] | None = None
    explain: bool = False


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


class Editing(ById, frozen=True, kw_only=True):
    text: str | None = None
    category: Category | None = None
    importance: Share | None = None
    tags: tuple[str, ...] | None = None
    name: str | None = None
    detail: str | None = None
    pinned: bool | None = None


class Settling(ById, frozen=True, kw_only=True):
    accept: bool
    kind: Kind | None = None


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


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    total: int
    limit: int
    offset: int


class Results(Page[Hit], frozen=True):
    in_archive: bool


class MemoryHealth(Struct, frozen=True):
    enabled: bool
    store_path: str
    total_memories: int
    drawer_count: int
    encryption_enabled: bool


class Health(Struct, frozen=True):
    status: str
    memory: MemoryHealth | None = None


class Dashboard(Struct, frozen=True):
    status: Overview
    days: list[Day]
    recent: list[MemoryView]
    review: int


class Receipt(Struct, frozen=True):
    why: Why
    conversation: list[PassageView]


class SessionDetail(Struct, frozen=True):
    session: SessionView
    injections: list[Injection]


class RunDetail(Struct, frozen=True):
    run: RunRecord
    log: str


class Shared(Struct, frozen=True):
    path: str


class Problem(Struct, frozen=True):
    error: str
    hint: str
