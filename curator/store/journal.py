"""The append-only LanceDB table from which everything else is derived."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from curator.errors import ByheartError, StoreDamaged
from curator.files import write_atomically
from curator.model import Entry
from curator.store import codec, lance

FORMAT = 1
# Full fragments are left alone, so that compaction does not rewrite the whole history each time.
_ROWS_PER_FRAGMENT = 512


class Label(msgspec.Struct, frozen=True):
    """store.json. `id` names one history: whatever was derived under another id is thrown away."""

    format: int
    id: str = ""


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "journal.lance"
        self._opened: tuple[str, Any] | None = None

    def label(self) -> Label | None:
        """None for a store that was never written to. Raises for one that is newer or damaged."""
        try:
            label = msgspec.json.decode((self.folder / "store.json").read_bytes(), type=Label)
        except FileNotFoundError:
            # The label is written last when a store is made, and before its first entry.
            if len(lance.manifests(self.path)) > 1 or (self.path / "data").exists():
                if (self.folder / "store.json").exists():
                    return self.label()
                raise StoreDamaged(f"{self.folder / 'store.json'} is missing") from None
            return None
        except msgspec.DecodeError as error:
            raise StoreDamaged(f"{self.folder / 'store.json'} cannot be read ({error})") from None
        if label.format > FORMAT:
            raise ByheartError(
                f"The store has format {label.format}, and this byheart knows only up to {FORMAT}.",
                "Upgrade byheart. The store was not touched.",
            )
        return label

    def stamp(self) -> str:
        return lance.stamp(self.path)

    def create(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)  # At most the empty table of an interrupted attempt.
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with lance.synced(self.path):
            lance.connect(self.folder).create_table("journal", schema=_schema())
        write_atomically(self.folder / "store.json", msgspec.json.encode(Label(FORMAT, secrets.token_hex(8))))

    def read(self, after: int) -> list[Entry]:
        """The entries past `after`, checked to be whole and without a gap."""
        try:
            table = self._table()
            from lancedb.expr import col, lit

            found = table.search().where(col("seq") >= lit(after)).limit(None).to_arrow().sort_by("seq")
        except lance.FAULTS as error:
            self._opened = None
            raise StoreDamaged(f"the journal cannot be read ({str(error)[:200]})") from error
        numbers, first = found["seq"].to_pylist(), max(after, 1)
        if numbers != list(range(first, first + len(numbers))) or (after and not numbers):
            raise StoreDamaged("entries are missing from the journal")
        rows = zip(numbers, found["entry"].to_pylist(), strict=True)
        return [_unpack(seq, stored) for seq, stored in rows if seq > after]

    def append(self, entry: Entry) -> None:
        """Returns once the entry is on the disk. The caller holds the store's lock."""
        table = self._table()
        import pyarrow as pa

        with lance.synced(self.path):
            table.add(pa.table({"seq": [entry.seq], "entry": [codec.pack(entry)]}, schema=_schema()))
        if len(lance.manifests(self.path)) > lance.COMPACT_EVERY:
            with suppress(*lance.FAULTS):  # The entry is safe, and the next commit tries again.
                lance.compact(table, self.path, _ROWS_PER_FRAGMENT)

    def _table(self) -> Any:
        label = self.label()
        history = label.id if label else ""
        if self._opened is None or self._opened[0] != history:
            self._opened = (history, lance.connect(self.folder).open_table("journal"))
        return self._opened[1]


def _unpack(seq: int, stored: bytes) -> Entry:
    try:
        return codec.unpack(stored, Entry)
    except codec.Corrupt as error:
        raise StoreDamaged(f"journal entry {seq} cannot be read: {error}") from None


def _schema() -> Any:
    import pyarrow as pa

    key = pa.field("seq", pa.int64(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"})
    return pa.schema([key, pa.field("entry", pa.large_binary())])
