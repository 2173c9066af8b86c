"""What the HTTP API gives, beyond the shapes that the CLI has."""

from typing import Generic, TypeVar

from msgspec import Struct

from curator.lifecycle.history import Quote, Why
from curator.lifecycle.review import Item
from curator.model import Handoff, Status
from curator.model.views import Hit, MemoryView, PassageView
from curator.recall.effect import Effect
from curator.recall.injections import Injection
from curator.recall.sessions import SessionView
from orchestrator.runs import RunRecord
from pipelines.activity import Day
from pipelines.status import Overview

T = TypeVar("T")


class Written(Struct, frozen=True):
    """In the reply to every write. `run` is null if nothing changed. `notices` tell of shared files."""

    run: str | None
    notices: list[str]


class Memories(Struct, frozen=True):
    items: list[MemoryView]


class Page(Struct, Generic[T], frozen=True):
    items: list[T]
    total: int
    limit: int
    offset: int


class Results(Page[Hit], frozen=True):
    in_archive: bool


class Found(Page[T], frozen=True):
    """The first `matches` of the `total` have the words, and the rest are close in meaning."""

    matches: int


class Sketch(Struct, frozen=True):
    id: str
    status: Status
    project: str | None
    pinned: bool


class Waiting(Item, frozen=True, kw_only=True):
    # By the id of each memory in it.
    said: dict[str, list[Quote]]


class Queue(Page[Waiting], frozen=True):
    """`behind` counts the candidates that move up as these are answered."""

    behind: int


class Handoffs(Struct, frozen=True):
    current: Handoff
    earlier: list[Handoff]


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
    given: Effect
    # The agents whose hooks are set up.
    connected: list[str]


class Receipt(Struct, frozen=True):
    why: Why
    conversation: list[PassageView]


class SessionDetail(Struct, frozen=True):
    session: SessionView
    injections: list[Injection]
    # The text of each memory that it was given.
    texts: dict[str, str]


class RunDetail(Struct, frozen=True):
    run: RunRecord
    log: str


class Shared(Struct, frozen=True):
    path: str


class Problem(Struct, frozen=True):
    error: str
    hint: str
