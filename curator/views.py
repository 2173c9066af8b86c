"""The shapes that programs see. docs/interface.md promises them."""

from datetime import datetime

from msgspec import Struct

from curator.model import Category, Memory, Source, Status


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
    evidence: str | None
    source: Source
    superseded_by: str | None

    @classmethod
    def of(cls, memory: Memory) -> "MemoryView":
        return cls(**memory_fields(memory))  # type: ignore[arg-type]


class MemoryHit(MemoryView, frozen=True, kw_only=True, tag_field="kind", tag="memory"):
    score: float


Hit = MemoryHit


class Context(Struct, frozen=True):
    text: str
    tokens: int
    memories: list[MemoryView]


def memory_fields(memory: Memory) -> dict[str, object]:
    fields = {name: getattr(memory, name) for name in MemoryView.__struct_fields__ if name != "evidence"}
    return fields | {"evidence": memory.receipts[0].quote if memory.receipts else None}
