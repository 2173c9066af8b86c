"""The journal in a bucket. The archive, the indexes and a copy of the state stay on each machine.

A bucket has no lock, and the one atomic step that it offers is taking the next number. So a rewrite fills a new table,
and then appends to the old one a row that says where the journal has moved. Each machine that meets this row brings its
own folder in line.
"""

import getpass
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress

import msgspec
from msgspec.structs import replace

from curator.config import StoreConfig
from curator.errors import ByheartError, Conflict, StoreDamaged
from curator.language.text import digest
from curator.model import Batch, Change, Entry, Handoff, Memory, Recap, Session
from curator.store import lance
from curator.store.archive import without
from curator.store.bucket import Bucket
from curator.store.finding import erased_sources
from curator.store.folder import FORMAT, Header, StoreFolder
from curator.store.folder_journal import FolderJournal
from curator.store.journal import Contents, Rewritten
from curator.store.ledger import Ledger, Row
from curator.store.sealing import Sealing
from curator.store.state import State

# A later table adds its generation, the last entry that it was made from, and a random mark to this name.
_FIRST = f"journal-format-{FORMAT}"
_CUT = re.compile(rb"\[(?:erased|REDACTED)\]")
_MOVED = b"the journal has moved: "


class _Move(msgspec.Struct, frozen=True):
    table: str
    sealing: Sealing | None

    def row(self) -> bytes:
        return _MOVED + msgspec.json.encode(self)


class BucketJournal:
    pause = 2.0
    changes_in_an_entry: int | None = None

    def __init__(self, folder: StoreFolder, config: StoreConfig) -> None:
        self.author = config.user or getpass.getuser()
        self._folder = folder
        self._bucket = Bucket(config)
        self._ledgers: dict[str, Ledger] = {}
        self._has_tidied = False

    def history(self) -> str:
        header = self._folder.follow()
        return digest(header.id, self._bucket.uri, self.author) if header else ""

    def stamp(self) -> str:
        return self._current(self._header()).stamp()

    def read(self, after: int) -> Iterator[Entry]:
        header = self._header()
        ledger = self._current(header)
        if ledger.stamp():
            yield from self._entries(header, ledger.read(after))
        elif after or ledger.name != _FIRST:
            raise StoreDamaged(f"{ledger.name} is missing from {self._bucket.uri}")

    def pick(self, numbers: Sequence[int]) -> list[Entry]:
        header = self._header()
        return list(self._entries(header, self._current(header).pick(numbers)))

    def writing(self) -> AbstractContextManager[None]:
        lance.preload()
        return self._folder.writing()

    def append(self, entries: Sequence[Entry]) -> bool:
        header = self._header()
        ledger = self._made(header)
        if (
            header.sealing and ledger.name == _FIRST
        ):  # The first table is always plain, so a sealed store moves at once.
            self._move(ledger, 0, header.sealing, ())
            return False
        with self._bucket.reaching():
            is_written = ledger.append(list(self._folder.codec(header.sealing).pack_rows(entries)))
        if is_written and not self._has_tidied:
            self._has_tidied = True
            with suppress(*lance.FAULTS):
                self._drop_overtaken(ledger.name, entries[-1].seq)
        return is_written

    def rewrite(self, contents: Contents, after: int | None) -> None:
        header = self._header()
        ledger = self._made(header)
        last = max(ledger.numbers(), default=0) if after is None else after
        if self._move_from(ledger) or not self._move(ledger, last, contents.sealing, contents.entries):
            raise Conflict("Another machine wrote to the store meanwhile.", "Nothing was changed. Run this again.")
        self._follow(header, contents.batches)

    def _move(self, ledger: Ledger, last: int, sealing: Sealing | None, entries: Iterable[Entry]) -> bool:
        move = _Move(f"{_FIRST}-{_generation(ledger.name) + 1}-{last}-{secrets.token_hex(4)}", sealing)
        with self._bucket.reaching():
            self._ledger(move.table).create(self._folder.codec(sealing).pack_rows(entries))
            if ledger.append([(last + 1, move.row())]):
                return True
            self._bucket.connect().drop_table(move.table)
        return False

    def _follow(self, header: Header, batches: Iterable[Batch]) -> None:
        """Empty the tables that were left, then seal this machine's folder as the last one is, without what was erased.

        Any machine does it, and the header changes last, so the next command finishes what a kill interrupted.
        """
        with self._folder.writing():
            if header != self._folder.header():
                return
            ledger, sealing = self._current(header), None
            with self._bucket.reaching():
                while move := self._move_from(ledger):
                    ledger.overwrite(move.row())
                    self._drop_rivals(move.table)
                    ledger, sealing = self._ledger(move.table), move.sealing
            state = State().apply(self._folder.codec(sealing).unpack_rows(ledger.read(0), Entry))
            erased, own = erased_sources(state), (_as_in(state, entry) for entry in FolderJournal(self._folder).read(0))
            self._folder.rewrite(Contents(sealing, own, without(batches, erased)), f"{self._bucket.uri}/{ledger.name}")

    def _drop_rivals(self, table: str) -> None:
        """What a killed or a beaten rewrite had filled."""
        for name in self._bucket.journals():
            if name != table and _generation(name) == _generation(table):
                self._bucket.connect().drop_table(name)

    def _drop_overtaken(self, table: str, seq: int) -> None:
        """What a killed rewrite had filled can no longer take over once the number after its last entry is taken."""
        for name in self._bucket.journals():
            if _generation(name) == _generation(table) + 1 and int(name.split("-")[-2]) < seq:
                self._bucket.connect().drop_table(name)

    def _entries(self, header: Header, rows: Iterable[Row]) -> Iterator[Entry]:
        ledger = self._current(header)
        if header.sealing and ledger.name == _FIRST:
            rows = ledger.pick(ledger.numbers()[-1:])
        for row in rows:
            if row[1].startswith(_MOVED):
                self._follow(header, self._folder.batches())
                raise Rewritten
            if header.sealing and ledger.name == _FIRST:
                raise ByheartError(
                    "This home is encrypted, and the bucket is not.",
                    "Unset store.uri, run `byheart decrypt`, and set it again. `byheart encrypt` then seals both.",
                )
            yield from self._folder.codec(header.sealing).unpack_rows([row], Entry)

    def _move_from(self, ledger: Ledger) -> _Move | None:
        for _, data in ledger.pick(ledger.numbers()[-1:]):
            if data.startswith(_MOVED):
                return msgspec.json.decode(data.removeprefix(_MOVED), type=_Move)
        return None

    def _header(self) -> Header:
        if header := self._folder.header():
            return header
        with self._folder.writing():
            return self._folder.create()

    def _current(self, header: Header) -> Ledger:
        uri, _, table = header.bucket.rpartition("/")
        return self._ledger(table if uri == self._bucket.uri else _FIRST)

    def _made(self, header: Header) -> Ledger:
        ledger = self._current(header)
        with self._bucket.reaching():
            try:
                if not ledger.stamp():
                    ledger.create()
            except lance.FAULTS:
                if not ledger.stamp():  # Otherwise another machine made it at the same moment.
                    raise
        return ledger

    def _ledger(self, name: str) -> Ledger:
        return self._ledgers.setdefault(name, Ledger(self._bucket, name))


def _as_in(state: State, entry: Entry) -> Entry:
    """An entry from before this home was pointed at the bucket, without what has since been erased there."""

    def current(change: Change) -> Change:
        record = change.record
        there = state[type(record)].get(record.key) if isinstance(record, Memory | Recap | Session | Handoff) else None
        is_another = isinstance(record, Handoff) and isinstance(there, Handoff) and record.at != there.at
        is_cut = there is not None and not is_another and _CUT.search(msgspec.json.encode(there))
        return replace(change, record=there, reason="") if there and is_cut else change

    return replace(entry, changes=tuple(map(current, entry.changes)))


def _generation(table: str) -> int:
    return int(table.removeprefix(_FIRST).lstrip("-").partition("-")[0] or 0)
