"""The projection: the latest value of every record, as of one journal entry."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar, get_args

import msgspec

from curator.model import Entry, Keyed, Memory, Record

R = TypeVar("R", bound=Keyed)
T = TypeVar("T")


class _Table:
    """The records of one kind. They are decoded on first use, so a command pays only for the kinds that it reads."""

    def __init__(
        self, kind: type[Keyed], packed: msgspec.Raw | None = None, rows: dict[str, Any] | None = None
    ) -> None:
        self._kind = kind
        self._packed = packed
        self._rows = rows
        self.derived: dict[object, Any] = {}

    @property
    def rows(self) -> dict[str, Any]:
        if self._rows is None:
            records = msgspec.msgpack.decode(self._packed, type=list[self._kind]) if self._packed else []  # type: ignore[name-defined]
            self._rows = {record.key: record for record in records}
            self._packed = None
        return self._rows

    def pack(self) -> msgspec.Raw:
        return self._packed or msgspec.Raw(msgspec.msgpack.encode(list(self.rows.values())))


class State:
    """Immutable, so threads share it freely and a dry run can branch from it."""

    def __init__(self, seq: int = 0, tables: Mapping[type[Keyed], _Table] | None = None) -> None:
        self.seq = seq
        self._tables = tables or {kind: _Table(kind) for kind in get_args(Record)}

    def __getitem__(self, kind: type[R]) -> Mapping[str, R]:
        return self._tables[kind].rows

    def derive(self, kind: type[R], build: Callable[[Mapping[str, R]], T], key: object = None) -> T:
        """`build` of one kind's records, remembered under the key, or under itself, until one of them changes."""
        table = self._tables[kind]
        if (key := key or build) not in table.derived:
            table.derived[key] = build(table.rows)
        result: T = table.derived[key]
        return result

    def memories_of(self, project: str | None) -> list[Memory]:
        """One project's memories, or with None the global ones, in any status."""
        return self.derive(Memory, _by_project).get(project, [])

    def visible_in(self, project: str | None) -> list[Memory]:
        return self.memories_of(None) + (self.memories_of(project) if project else [])

    def apply(self, entries: Iterable[Entry]) -> State:
        seq = self.seq
        changed: dict[type[Keyed], dict[str, Any]] = {}
        for entry in entries:
            if entry.seq <= seq:
                continue
            seq = entry.seq
            for change in entry.changes:
                kind = type(change.record)
                if kind not in changed:
                    changed[kind] = dict(self[kind])
                if change.removed:
                    changed[kind].pop(change.record.key, None)
                else:
                    changed[kind][change.record.key] = change.record
        return State(seq, {**self._tables, **{kind: _Table(kind, rows=rows) for kind, rows in changed.items()}})

    def pack(self) -> dict[str, msgspec.Raw]:
        return {kind.__name__: table.pack() for kind, table in self._tables.items()}

    @classmethod
    def unpack(cls, seq: int, packed: Mapping[str, msgspec.Raw]) -> State:
        return cls(seq, {kind: _Table(kind, packed.get(kind.__name__)) for kind in get_args(Record)})


def _by_project(memories: Mapping[str, Memory]) -> dict[str | None, list[Memory]]:
    groups: dict[str | None, list[Memory]] = {}
    for memory in memories.values():
        groups.setdefault(memory.project, []).append(memory)
    return groups
