"""An append-only LanceDB table of numbered values. The journal is one, and the archive another."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from curator.errors import StoreDamaged
from curator.files import write_atomically
from curator.store import lance
from curator.store.frames import frame, unframe
from curator.store.place import Place

# Full fragments are left alone, so that compaction does not rewrite the whole history each time.
_ROWS_PER_FRAGMENT = 512
_ROWS_AT_ONCE = 256


class Ledger:
    def __init__(self, place: Place, name: str) -> None:
        self.name = name
        self._place = place
        self._opened: Any = None

    def stamp(self) -> str:
        """Changes with every commit. Empty if there is no table."""
        return self._place.stamp(self.name)

    def create(self, rows: Iterable[tuple[int, bytes]] = ()) -> None:
        with self._place.synced(self.name):
            self._opened = self._place.connect().create_table(self.name, schema=_schema(), exist_ok=True)
            batch: list[tuple[int, bytes]] = []
            for row in rows:
                batch.append(row)
                if len(batch) == _ROWS_PER_FRAGMENT:
                    self._opened.add(_rows(batch))
                    batch = []
            if batch:
                self._opened.add(_rows(batch))

    def numbers(self, after: int = 0) -> list[int]:
        """In order, from `after` itself."""
        return sorted(self._select(["seq"], after, None)["seq"].to_pylist())

    def read(self, after: int) -> Iterator[tuple[int, bytes]]:
        """The rows past `after`, checked to be without a gap."""
        highest = self.highest()
        numbers, first = self.numbers(after), max(after, 1)
        if numbers != list(range(first, first + len(numbers))) or max(after, highest) > max(numbers, default=0):
            raise StoreDamaged(f"entries are missing from the {self.name}")
        step = _ROWS_AT_ONCE * (16 if self.name.startswith("journal") else 1)
        for start in range(after + 1, first + len(numbers), step):
            yield from self.between(start, start + step)

    def between(self, start: int, end: int) -> list[tuple[int, bytes]]:
        found = self._select(["seq", "entry"], start, end).sort_by("seq")
        rows = []
        for seq, stored in zip(found["seq"].to_pylist(), found["entry"].to_pylist(), strict=True):
            if not (row := unframe(stored)) or row[0] != seq:
                raise StoreDamaged(f"entry {seq} of the {self.name} has a wrong checksum")
            rows.append(row)
        return rows

    def highest(self) -> int:
        """The last number that was appended here. Without it, losing the newest manifest would go unnoticed."""
        try:
            return int(self._mark.read_text()) if self._mark else 0
        except (OSError, ValueError):
            return 0

    @property
    def _mark(self) -> Path | None:
        return self._place.folder / f"{self.name}.lance/highest" if self._place.folder else None

    def append(self, seq: int, data: bytes) -> bool:
        """Returns once the row is durable. False if a writer on another machine took that number first."""
        table = self._table()
        if self._place.folder is None:
            # The primary key makes the bucket's conditional write reject the second of two inserts.
            table.merge_insert("seq").when_not_matched_insert_all().execute(_rows([(seq, data)]))
            if self.between(seq, seq + 1) != [(seq, data)]:
                return False
        else:
            with self._place.synced(self.name):
                table.add(_rows([(seq, data)]))
        with suppress(*lance.FAULTS):  # The row is safe, and the next commit tries again.
            if self._mark:
                write_atomically(self._mark, str(seq).encode(), durable=False)
            self._place.compact(table, self.name, seq, _ROWS_PER_FRAGMENT)
        return True

    def _select(self, columns: list[str], start: int, end: int | None) -> Any:
        try:
            table = self._table()
            from lancedb.expr import col, lit

            within = col("seq") >= lit(start) if end is None else (col("seq") >= lit(start)) & (col("seq") < lit(end))
            return table.search().where(within).select(columns).limit(None).to_arrow()
        except lance.FAULTS as error:
            self._opened = None
            self._place.stamp(self.name)  # A bucket that is away says so here, and is not taken for damage.
            raise StoreDamaged(f"the {self.name} cannot be read ({str(error)[:200]})") from error

    def _table(self) -> Any:
        if self._opened is None:
            self._opened = self._place.connect().open_table(self.name)
        return self._opened


def _rows(rows: list[tuple[int, bytes]]) -> Any:
    import pyarrow as pa

    return pa.table({"seq": [seq for seq, _ in rows], "entry": [frame(*row) for row in rows]}, schema=_schema())


def _schema() -> Any:
    import pyarrow as pa

    key = pa.field("seq", pa.int64(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"})
    return pa.schema([key, pa.field("entry", pa.large_binary(), metadata={"lance-encoding:compression": "none"})])
