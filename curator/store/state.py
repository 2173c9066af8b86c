"""The projection: the latest value of every record, as of one journal entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar, get_args

import msgspec

from curator.model import Action, Change, Entry, Keyed, Memory, Record, Run
from curator.store import revisions, team
from curator.store.table import Index, Table

R = TypeVar("R", bound=Keyed)
T = TypeVar("T")


class Commit(Keyed, frozen=True):
    """An entry that changed something of the user's, so that history is looked up and not searched for."""

    seq: int
    at: datetime
    run: Run
    # Each is the `address` of a record.
    touched: tuple[str, ...]
    # It only noted a project's folder.
    is_incidental: bool = False
    author: str = ""

    @property
    def key(self) -> str:
        return str(self.seq)


def address(record: Keyed) -> str:
    return f"{type(record).__name__}:{record.key}"


BY_PROJECT = Index(Memory, lambda memory: [memory.project])
COMMITS_BY_RECORD = Index(Commit, lambda commit: commit.touched)
COMMITS_BY_RUN = Index(Commit, lambda commit: [commit.run.id])
_KINDS = (*get_args(Record), Commit)


class State:
    """Immutable, so threads share it freely and a dry run can branch from it. `history` names its journal's history."""

    def __init__(self, history: str = "", seq: int = 0, tables: Mapping[type, Table[Any]] | None = None) -> None:
        self.history = history
        self.seq = seq
        self._tables = tables or {kind: Table.unpack(kind, None) for kind in _KINDS}

    def __getitem__(self, kind: type[R]) -> Mapping[str, R]:
        return self._tables[kind].rows

    def groups(self, index: Index[R]) -> Mapping[Hashable, tuple[str, ...]]:
        return self._tables[index.kind].groups(index)

    def find(self, index: Index[R], value: Hashable) -> list[R]:
        rows = self[index.kind]
        return [rows[key] for key in self.groups(index).get(value, ())]

    def derive(self, kind: type[R], build: Callable[[Mapping[str, R]], T], key: object = None) -> T:
        """`build` of one kind's records, remembered under the key, or under itself, until one of them changes."""
        table, key = self._tables[kind], key or build
        if key not in table.derived:
            table.derived[key] = build(table.rows)
        result: T = table.derived[key]
        return result

    def memories_of(self, project: str | None) -> list[Memory]:
        """One project's memories, or with None the global ones, in any status. It is the same list each time."""
        return self.derive(Memory, lambda _: self.find(BY_PROJECT, project), (BY_PROJECT, project))

    def commits(self, after: int = 0) -> Iterator[Commit]:
        """Latest first."""
        return filter(None, (self[Commit].get(str(seq)) for seq in range(self.seq, after, -1)))

    def memories_changed(self, after: int) -> set[str]:
        """The ids of those that later entries made, changed or removed."""
        addresses = (touched.partition(":") for commit in self.commits(after) for touched in commit.touched)
        return {key for kind, _, key in addresses if kind == Memory.__name__}

    def apply(self, entries: Iterable[Entry]) -> State:
        seq = self.seq
        changed: dict[type, dict[str, Any]] = defaultdict(dict)
        for entry in entries:
            if entry.seq > seq:
                seq = entry.seq
                self._note(entry, changed)
        tables = {kind: self._tables[kind].updated(rows) for kind, rows in changed.items()}
        return State(self.history, seq, {**self._tables, **tables})

    def supposing(self, run: Run, changes: Iterable[Change], now: datetime) -> State:
        """As it would be after them, for a decision whose next step rests on the last."""
        return self.apply([Entry(self.seq + 1, now, run, tuple(changes))])

    def detached(self) -> State:
        """The same records, of no history, so that nothing that is made from it is taken for the real store's."""
        return State("", self.seq, self._tables)

    def pack(self) -> dict[str, msgspec.Raw]:
        return {kind.__name__: table.pack() for kind, table in self._tables.items()}

    @classmethod
    def unpack(cls, history: str, seq: int, packed: Mapping[str, msgspec.Raw]) -> State:
        return cls(history, seq, {kind: Table.unpack(kind, packed.get(kind.__name__)) for kind in _KINDS})

    def _note(self, entry: Entry, changed: dict[type, dict[str, Any]]) -> None:
        for change in entry.changes:
            record, rows = change.record, changed[type(change.record)]
            if entry.author or entry.revision < revisions.REVISION:
                before = rows[record.key] if record.key in rows else self[type(record)].get(record.key)
                record = team.with_own_trust(change, before) if entry.author else record
                record = revisions.with_later_fields(record, before, entry.revision)
            rows[record.key] = None if change.removed else record
        if revertible := [change for change in entry.changes if change.is_revertible]:
            touched = tuple(dict.fromkeys(address(change.record) for change in revertible))
            is_incidental = all(change.action is Action.SEEN for change in revertible)
            changed[Commit][str(entry.seq)] = Commit(
                entry.seq, entry.at, entry.run, touched, is_incidental, entry.author
            )
