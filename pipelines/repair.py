"""Rebuilding a damaged store from whatever is whole, and saying what was not."""

from contextlib import suppress
from typing import get_args

import msgspec

from curator.errors import ByheartError, StoreDamaged
from curator.model import Action, Batch, Change, Entry, Record, Run
from curator.store import lance
from curator.store.codec import Corrupt
from curator.store.folder import Header, StoreFolder
from curator.store.frames import carve
from curator.store.journal import Contents
from curator.store.revisions import understood
from curator.store.snapshot import Snapshots
from curator.store.state import State
from curator.store.store import Store
from pipelines.backup import set_aside


class Repaired(msgspec.Struct):
    """The lost lists hold the numbers of journal entries and of archive batches."""

    damage: str | None = None
    kept_entries: int = 0
    lost_entries: list[int] = []
    lost_batches: list[int] = []
    recovered_records: int = 0
    lost_nothing: bool = True
    damaged_copy: str | None = None


def verify(store: Store) -> int:
    """Read every row. Returns how many journal entries there are, or raises StoreDamaged."""
    store.read()
    store.folder.patiently(lambda: sum(1 for _ in store.folder.batches()))
    return len(store.entries())


def repair(store: Store) -> Repaired:
    with store.journal.writing():
        try:
            return Repaired(kept_entries=verify(store))
        except StoreDamaged as damage:
            report = Repaired(damage.cause)
        if store.journal.author:
            raise ByheartError(
                f"{report.damage} A store in a bucket is not repaired in place.",
                "Point store.uri at a new prefix, and restore a backup there.",
            )
        header = _header(store.folder)
        codec = store.folder.codec(header.sealing)
        saved = Snapshots(store.folder).load(header.id, codec, of_any_revision=True)
        rows, report.lost_entries = _carved(store.folder, header.journal, saved.state.seq if saved else 0)
        passages, report.lost_batches = _carved(store.folder, header.archive, 0)
        try:
            entries = [understood(codec.unpack(data, Entry)) for data in rows]
            batches = [codec.unpack(data, Batch) for data in passages]
        except Corrupt as error:
            raise ByheartError(f"The store cannot be repaired: {error}.", "Restore a backup.") from None
        report.kept_entries, run = len(entries), Run.new("repair")
        entries = sorted(entries + [store.entry(n, run, ()) for n in report.lost_entries], key=lambda entry: entry.seq)
        batches = sorted(batches + [Batch(n, ()) for n in report.lost_batches], key=lambda batch: batch.seq)
        if saved and any(n <= saved.state.seq for n in report.lost_entries):
            # The snapshot still has the outcome of the lost entries, though not their history.
            last = entries[saved.state.seq - 1]
            missed = _difference(State().apply(entries[: last.seq]), saved.state)
            entries[last.seq - 1] = msgspec.structs.replace(last, changes=last.changes + missed)
            report.recovered_records = len(missed)
        report.lost_nothing = not (report.lost_entries or report.lost_batches)
        report.damaged_copy = set_aside(store)
        store.journal.rewrite(Contents(header.sealing, entries, batches), None)
        return report


def _carved(folder: StoreFolder, ledger: str, at_least: int) -> tuple[list[bytes], list[int]]:
    """The rows that are whole, and the numbers of those that are not."""
    rows = dict(carve(folder.home.store / f"{ledger}.lance"))
    last = max(folder.ledger(ledger).highest(), at_least, *rows)
    return list(rows.values()), [n for n in range(1, last + 1) if n not in rows]


def _header(folder: StoreFolder) -> Header:
    with suppress(StoreDamaged, *lance.FAULTS):
        if (header := folder.header()) and (folder.home.store / f"{header.journal}.lance").exists():
            return header
    for copy in sorted(folder.home.store.glob("*.lance/store.json"), key=lambda path: -path.stat().st_mtime_ns):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(copy.read_bytes(), type=Header)
    raise ByheartError("The store's header and its copies are all lost.", "Restore a backup.")


def _difference(replayed: State, saved: State) -> tuple[Change, ...]:
    changes = []
    for kind in get_args(Record):
        changes += [
            Change(record, Action.RECOVERED) for key, record in saved[kind].items() if replayed[kind].get(key) != record
        ]
        changes += [
            Change(record, Action.RECOVERED, removed=True)
            for key, record in replayed[kind].items()
            if key not in saved[kind]
        ]
    return tuple(changes)
