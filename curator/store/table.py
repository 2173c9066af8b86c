"""The records of one kind, and the indexes over them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec

from curator.model import Keyed
from curator.store.overlay import Overlay

R = TypeVar("R", bound=Keyed)

Groups = Overlay[Hashable, tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Index(Generic[R]):
    """Finds a record by each of the values that `values_of` gives. It is built on first use, and commits keep it up."""

    kind: type[R]
    values_of: Callable[[R], Iterable[Hashable]]


class Table(Generic[R]):
    def __init__(self, rows: Overlay[str, R], packed: msgspec.Raw | None = None) -> None:
        self.rows = rows
        self.derived: dict[object, Any] = {}
        self._packed = packed
        self._indexes: dict[Index[R], Groups] = {}

    @classmethod
    def unpack(cls, kind: type[R], packed: msgspec.Raw | None) -> Table[R]:
        """It is decoded on first use, so a command pays only for the kinds that it reads."""

        @cache
        def decode() -> dict[str, R]:
            records: list[R] = []
            if packed:
                records = msgspec.msgpack.decode(packed, type=list[kind])  # type: ignore[valid-type]
            return {record.key: record for record in records}

        return cls(Overlay(decode), packed)

    def pack(self) -> msgspec.Raw:
        return self._packed or msgspec.Raw(msgspec.msgpack.encode(list(self.rows.values())))

    def groups(self, index: Index[R]) -> Groups:
        """The records' keys for each value, in the order in which they came to have it."""
        if index not in self._indexes:
            found: dict[Hashable, list[str]] = defaultdict(list)
            for key, record in self.rows.items():
                for value in index.values_of(record):
                    found[value].append(key)
            groups = {value: tuple(keys) for value, keys in found.items()}
            self._indexes[index] = Overlay(lambda: groups)
        return self._indexes[index]

    def updated(self, changes: Mapping[str, R | None]) -> Table[R]:
        table = Table(self.rows.updated(changes))
        for index, groups in self._indexes.copy().items():  # Another thread may be adding one.
            table._indexes[index] = groups.updated(self._regrouped(index, groups, changes))
        return table

    def _regrouped(
        self, index: Index[R], groups: Groups, changes: Mapping[str, R | None]
    ) -> dict[Hashable, tuple[str, ...] | None]:
        joined: dict[Hashable, list[str]] = defaultdict(list)
        left: dict[Hashable, set[str]] = defaultdict(set)
        for key, after in changes.items():
            old, new = (set(index.values_of(record) if record else ()) for record in (self.rows.get(key), after))
            for value in new - old:
                joined[value].append(key)
            for value in old - new:
                left[value].add(key)
        regrouped = {}
        for value in joined.keys() | left.keys():
            keys = groups.get(value, ())
            if value in left:
                keys = tuple(key for key in keys if key not in left[value])
            regrouped[value] = keys + tuple(joined[value]) or None
        return regrouped
