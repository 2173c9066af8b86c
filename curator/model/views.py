"""The shapes that programs see. docs/interface.md promises them."""

from datetime import datetime
from typing import Any

from msgspec import Struct

from curator.model import Category, Fact, Memory, Passage, Source, Speaker, Status


class MemoryView(Struct, frozen=True, kw_only=True):
    id: str
    uri: str
    name: str
    text: str
    detail: str | None
    category: Category
    project: str | None
    status: Status
    importance: float
    tags: tuple[str, ...]
    pinned: bool
    created_at: datetime
    said_at: datetime
    retired_at: datetime | None
    evidence: str | None
    source: Source
    superseded_by: str | None
    scope: str
    rule: bool
    command: str
    blocks: bool
    asks: bool
    derived: bool
    stale: str | None
    branch: str | None
    fact: Fact | None
    shared_file: str | None
    times_said: int
    remedy: str
    noted_by: tuple[str, ...]

    @classmethod
    def of(cls, memory: Memory) -> "MemoryView":
        return cls(**memory_fields(memory))

    @property
    def acts(self) -> str:
        """What a rule does at its command, in words."""
        return "blocks" if self.blocks else "asks before" if self.asks else "reminds before"


class PassageView(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    project: str | None
    said_at: datetime
    source: Source
    speaker: Speaker
    origin: str

    @classmethod
    def of(cls, passage: Passage) -> "PassageView":
        return cls(**passage_fields(passage))


class MemoryHit(MemoryView, frozen=True, kw_only=True, tag_field="kind", tag="memory"):
    score: float
    explain: dict[str, float] | None


class PassageHit(PassageView, frozen=True, kw_only=True, tag_field="kind", tag="passage"):
    score: float
    explain: dict[str, float] | None


Hit = MemoryHit | PassageHit


class Decision(Struct, frozen=True):
    id: str
    text: str
    included: bool
    reason: str
    # For a prompt: how near it is, where 0.31 is near enough.
    relevance: float | None = None


class Context(Struct, frozen=True):
    text: str
    tokens: int
    memories: list[MemoryView]
    passages: list[PassageView] = []
    explain: list[Decision] | None = None
    # The same for the lines that are no memory and no passage, such as the handoff's. They have no id.
    explain_notes: list[Decision] | None = None


def memory_fields(memory: Memory) -> dict[str, Any]:
    return {name: getattr(memory, name) for name in MemoryView.__struct_fields__}


def passage_fields(passage: Passage) -> dict[str, Any]:
    return {name: getattr(passage, name) for name in PassageView.__struct_fields__}
