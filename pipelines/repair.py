"""Rebuilding a damaged store from whatever is whole, and saying what was not."""

from contextlib import suppress
from typing import get_args

import msgspec

from curator.curator import Curator
from curator.errors import ByheartError, StoreDamaged
from curator.model import Batch, Change, Entry, Record
from curator.store import lance
from curator.store.codec import Corrupt
from curator.store.frames import carve
from curator.store.state import State
from curator.store.vault import Label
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


def verify(curator: Curator) -> int:
    """Read every row. Returns how many journal entries there are, or raises StoreDamaged."""
    curator.store.read()
    curator.store.patiently(lambda: sum(1 for _ in curator.store.batches()))
    return len(curator.store.entries())


def repair(curator: Curator) -> Repaired:
    store, vault = curator.store, curator.store.vault
    with store.writing():
        try:
            return Repaired(kept_entries=verify(curator))
        except StoreDamaged as damage:
            report = Repaired(damage.cause)
        store.require_local("Repairing")
        label = _label(curator)
        codec, run, now = vault.codec(label.sealing), curator.run("repair"), curator.clock()
        rows = [dict(carve(vault.folder / f"{name}.lance")) for name in (label.journal, label.archive)]
        heads = [
            max(vault.ledger(name).highest(), *found, 0)
            for name, found in zip((label.journal, label.archive), rows, strict=True)
        ]
        saved = store.snapshot_of(label)
        heads[0] = max(heads[0], saved.seq if saved else 0)
        report.lost_entries, report.lost_batches = (
            [n for n in range(1, head + 1) if n not in found] for head, found in zip(heads, rows, strict=True)
        )
        try:
            entries = [
                codec.unpack(rows[0][n], Entry) if n in rows[0] else Entry(n, now, run, ())
                for n in range(1, heads[0] + 1)
            ]
            batches = [
                codec.unpack(rows[1][n], Batch) if n in rows[1] else Batch(n, ()) for n in range(1, heads[1] + 1)
            ]
        except Corrupt as error:
            raise ByheartError(f"The store cannot be repaired: {error}.", "Restore a backup.") from None
        if saved and (covered := [n for n in report.lost_entries if n <= saved.seq]):
            # The snapshot still has the outcome of the lost entries, though not their history.
            missed = _difference(State().apply(entries[: saved.seq]), saved)
            entries[saved.seq - 1] = msgspec.structs.replace(
                entries[saved.seq - 1], changes=entries[saved.seq - 1].changes + missed
            )
            report.recovered_records = len(missed) if covered else 0
        report.kept_entries = len(rows[0])
        report.lost_nothing = not (report.lost_entries or report.lost_batches)
        report.damaged_copy = set_aside(curator)
        store.rewrite(label.sealing, entries, batches)
        return report


def _label(curator: Curator) -> Label:
    vault = curator.store.vault
    with suppress(StoreDamaged, *lance.FAULTS):
        if (label := vault.label()) and (vault.folder / f"{label.journal}.lance").exists():
            return label
    for copy in sorted(vault.folder.glob("*.lance/store.json"), key=lambda path: -path.stat().st_mtime_ns):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(copy.read_bytes(), type=Label)
    raise ByheartError("The store's label and its copies are all lost.", "Restore a backup.")


def _difference(replayed: State, saved: State) -> tuple[Change, ...]:
    changes = []
    for kind in get_args(Record):
        changes += [
            Change(record, "recovered") for key, record in saved[kind].items() if replayed[kind].get(key) != record
        ]
        changes += [
            Change(record, "recovered", removed=True)
            for key, record in replayed[kind].items()
            if key not in saved[kind]
        ]
    return tuple(changes)
