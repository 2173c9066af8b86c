"""An append-only LanceDB table of numbered values. The journal is one, and the archive another."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from curator.errors import StoreDamaged
from curator.store import lance
from curator.store.frames import frame, unframe
from curator.store.place import Place

Row = tuple[int, bytes]

_BYTES_AT_ONCE = 16 << 20
# Rows are read in steps that start small and grow, since an archive's are a thousand times the size of most entries.
_FIRST_STEP, _LONGEST_STEP = 32, 4096


class Ledger:
    def __init__(self, place: Place, name: str) -> None:
        self.name = name
        self._place = place
        self._opened: Any = None

    def stamp(self) -> str:
        """Changes with every commit. Empty if there is no table."""
        return self._place.stamp(self.name)

    def highest(self) -> int:
        return self._place.highest(self.name)

    def create(self, rows: Iterable[Row] = ()) -> None:
        with self._place.synced(self.name):
            self._opened = self._place.connect().create_table(self.name, schema=_schema(), exist_ok=True)
            waiting: list[Row] = []
            size = 0
            for row in rows:
                waiting.append(row)
                size += len(row[1])
                if len(waiting) == lance.LEDGER_FRAGMENT or size > _BYTES_AT_ONCE:
                    self._opened.add(_arrow(waiting))
                    waiting, size = [], 0
            if waiting:
                self._opened.add(_arrow(waiting))

    def numbers(self, start: int = 0) -> list[int]:
        """In order."""
        return sorted(self._select(["seq"], lambda seq: seq >= start)["seq"].to_pylist())

    def read(self, after: int) -> Iterator[Row]:
        """The rows past `after`, checked to be without a gap."""
        expected = max(after, self.highest())
        numbers, first = self.numbers(after), max(after, 1)
        if numbers != list(range(first, first + len(numbers))) or expected > max(numbers, default=0):
            raise StoreDamaged(f"entries are missing from the {self.name}")
        start, step = after + 1, _FIRST_STEP
        while start < first + len(numbers):
            rows = self._between(start, start + step)
            yield from rows
            start += step
            if sum(len(data) for _, data in rows) < _BYTES_AT_ONCE // 4:
                step = min(_LONGEST_STEP, step * 4)

    def pick(self, numbers: Sequence[int]) -> list[Row]:
        rows = self._rows(lambda seq: seq.isin(list(numbers))) if numbers else []
        if len(rows) != len(set(numbers)):
            raise StoreDamaged(f"entries are missing from the {self.name}")
        return rows

    def append(self, rows: Sequence[Row]) -> bool:
        """Returns once they are durable. False if a writer on another machine took a number first."""
        table = self._table()
        with self._place.synced(self.name):
            if not self._place.insert(table, _arrow(rows)):
                return False
        with suppress(*lance.FAULTS):  # The rows are safe, and the next commit tries again.
            self._place.tidy(table, self.name, rows[-1][0])
        return True

    def overwrite(self, data: bytes) -> None:
        """Put this in the place of every row's value, and keep no older version. The numbers stay taken."""
        table = self._table()
        if self.pick([1]) != [(1, data)]:
            rows = _arrow([(seq, data) for seq in self.numbers()])
            table.merge_insert("seq").when_matched_update_all().execute(rows)
        if len(table.list_versions()) > 1:
            lance.compact(table, None, lance.LEDGER_FRAGMENT)

    def _between(self, start: int, end: int) -> list[Row]:
        return self._rows(lambda seq: (seq >= start) & (seq < end))

    def _rows(self, condition: Callable[[Any], Any]) -> list[Row]:
        found = self._select(["seq", "entry"], condition).sort_by("seq")
        rows = []
        for seq, stored in zip(found["seq"].to_pylist(), found["entry"].to_pylist(), strict=True):
            row = unframe(stored)
            if row is None or row[0] != seq:
                raise StoreDamaged(f"entry {seq} of the {self.name} has a wrong checksum")
            rows.append(row)
        return rows

    def _select(self, columns: list[str], condition: Callable[[Any], Any]) -> Any:
        try:
            table = self._table()
            from lancedb.expr import col

            return table.search().where(condition(col("seq"))).select(columns).limit(None).to_arrow()
        except lance.FAULTS as error:
            self._opened = None
            self._place.stamp(self.name)  # A bucket that is away says so here, and is not taken for damage.
            raise StoreDamaged(f"the {self.name} cannot be read ({str(error)[:200]})") from error

    def _table(self) -> Any:
        if self._opened is None:
            self._opened = self._place.connect().open_table(self.name)
        return self._opened


def _arrow(rows: Sequence[Row]) -> Any:
    import pyarrow as pa

    return pa.table({"seq": [seq for seq, _ in rows], "entry": [frame(*row) for row in rows]}, schema=_schema())


def _schema() -> Any:
    import pyarrow as pa

    key = pa.field("seq", pa.int64(), nullable=False, metadata={"lance-schema:unenforced-primary-key": "true"})
    return pa.schema([key, pa.field("entry", pa.large_binary(), metadata={"lance-encoding:compression": "none"})])
