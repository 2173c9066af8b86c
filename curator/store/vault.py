"""The store's folder: a label, and the two ledgers that it names.

History is only ever rewritten into new ledgers, followed by one atomic change of the label. So erasing, encrypting,
restoring and repairing are all safe against a kill at any point.
"""

import secrets
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from curator.errors import ByheartError, StoreDamaged
from curator.files import write_atomically
from curator.store import lance
from curator.store.codec import Codec
from curator.store.ledger import Ledger
from curator.store.place import Folder
from curator.store.sealing import Sealing, unlock

FORMAT = 1

Rows = Iterable[tuple[int, bytes]]


class Label(msgspec.Struct, frozen=True):
    """store.json. `id` names one history: whatever was derived under another id is thrown away."""

    format: int
    id: str = ""
    journal: str = "journal"
    archive: str = "archive"
    sealing: Sealing | None = None


class Vault:
    """`ask_key` gives the key of an encrypted store, or None."""

    def __init__(self, folder: Path, ask_key: Callable[[], str | None]) -> None:
        self.folder = folder
        self.ask_key = ask_key
        self._ledgers: dict[str, Ledger] = {}
        self._codecs: dict[Sealing | None, Codec] = {None: Codec()}

    def label(self) -> Label | None:
        """None for a store that was never written to. Raises for one that is newer or damaged."""
        path = self.folder / "store.json"
        try:
            label = msgspec.json.decode(path.read_bytes(), type=Label)
        except FileNotFoundError:
            # The label is written after the empty ledger, and before its first entry.
            if any(self.folder.glob("*.lance/data")):
                if path.exists():
                    return self.label()
                raise StoreDamaged(f"{path} is missing") from None
            return None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise StoreDamaged(f"{path} cannot be read ({error})") from None
        if label.format > FORMAT:
            raise ByheartError(
                f"The store has format {label.format}, and this byheart knows only up to {FORMAT}.",
                "Upgrade byheart. The store was not touched.",
            )
        return label

    def ledger(self, name: str) -> Ledger:
        if name not in self._ledgers:
            self._ledgers[name] = Ledger(Folder(self.folder), name)
        return self._ledgers[name]

    def codec(self, sealing: Sealing | None) -> Codec:
        if sealing not in self._codecs:
            assert sealing
            self._codecs[sealing] = Codec(unlock(sealing, self.ask_key()))
        return self._codecs[sealing]

    def use_key(self, sealing: Sealing, key: str) -> Codec:
        self._codecs[sealing] = Codec(unlock(sealing, key))
        return self._codecs[sealing]

    def create(self, sealing: Sealing | None) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        label = Label(FORMAT, secrets.token_hex(8), sealing=sealing)
        for name in (label.journal, label.archive):
            shutil.rmtree(self.folder / f"{name}.lance", ignore_errors=True)  # At most an interrupted attempt's.
            self.ledger(name).create()
        self.relabel(label)

    def rewrite(self, sealing: Sealing | None, journal: Rows | None, archive: Rows | None) -> None:
        """Replace the ledgers for which rows are given. The caller holds the store's lock."""
        mark = secrets.token_hex(4)
        before = Label(FORMAT) if journal is not None and archive is not None else self.label()
        assert before
        names = {}
        try:
            for kind, rows in (("journal", journal), ("archive", archive)):
                if rows is not None:
                    names[kind] = f"{kind}-{mark}"
                    self.ledger(names[kind]).create(rows)
        except (ByheartError, *lance.FAULTS):
            for name in names.values():
                shutil.rmtree(self.folder / f"{name}.lance", ignore_errors=True)
            raise
        history = before.id if journal is None else secrets.token_hex(8)
        self.relabel(msgspec.structs.replace(before, id=history, sealing=sealing, **names))

    def relabel(self, label: Label) -> None:
        for folder in (self.folder / f"{label.journal}.lance", self.folder):  # The first is a spare, for a repair.
            write_atomically(folder / "store.json", msgspec.json.encode(label))
        self.sweep()

    def leftovers(self) -> list[Path]:
        """The ledgers that a rewrite has left behind, or is still writing. None in a store that has lost its own."""
        label, tables = self.label(), {table.stem: table for table in self.folder.glob("*.lance")}
        if label is None or not {label.journal, label.archive} <= tables.keys():
            return []
        return [table for name, table in tables.items() if name not in (label.journal, label.archive)]

    def sweep(self) -> None:
        """The caller holds the store's lock."""
        for table in self.leftovers():
            shutil.rmtree(table)
