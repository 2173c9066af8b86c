"""Where derived LanceDB tables stand. They can always be rebuilt, so a damaged one is dropped."""

import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from curator.errors import ByheartError
from curator.home import Home
from curator.store import lance
from curator.store.locks import locked

T = TypeVar("T")

_LOCK_SECONDS = 120
_ROWS_PER_FRAGMENT = 100_000


class Shelf:
    """On disk under the home's cache, or without a home in this process's memory."""

    def __init__(self, home: Home | None) -> None:
        self._home = home
        self._folder = home.cache / "index" if home else None
        self._database: Any = None
        self._tables: dict[str, tuple[int, Any]] = {}
        self._writing = threading.RLock()
        self._depth = 0

    def stamp(self, name: str) -> str:
        """Changes whenever the table does. Empty if there is none."""
        if self._folder:
            return lance.stamp(self._folder / f"{name}.lance")
        return str(self._tables[name][1].version) if name in self._tables else ""

    def open(self, name: str) -> Any | None:
        if not self.stamp(name):
            return None
        if self._tables.get(name, (None,))[0] != (identity := self._identity(name)):
            self._tables[name] = (identity, self._connect().open_table(name))
        return self._tables[name][1]

    def add(self, name: str, rows: Any, prepare: Callable[[Any], None] | None = None) -> None:
        """Append the Arrow rows. `prepare` makes the table's indexes, and is called when they may be missing."""
        with self.writing():
            if table := self.open(name):
                table.add(rows)
            else:
                self.drop(name)
                table = self._connect().create_table(name, rows)
                self._tables[name] = (self._identity(name), table)
            if prepare and not table.list_indices():
                prepare(table)

    def tidy(self, name: str, *, now: bool = False) -> None:
        """Compact the table and bring its indexes up to date, if many commits have piled up."""
        with self.writing():
            if (table := self.open(name)) and (now or len(table.list_versions()) > lance.COMPACT_EVERY):
                lance.compact(table, None, _ROWS_PER_FRAGMENT)

    def drop(self, name: str) -> None:
        with self.writing():
            known = self._tables.pop(name, None)
            if self._folder:
                shutil.rmtree(self._folder / f"{name}.lance", ignore_errors=True)
                self._database = None  # Its caches know the old table by the same name.
            elif known:
                self._connect().drop_table(name)

    def names(self) -> list[str]:
        return sorted(p.stem for p in self._folder.glob("*.lance")) if self._folder else sorted(self._tables)

    def attempt(self, name: str, work: Callable[[], T]) -> T:
        """Do the work. If it fails, again with writers shut out; if it fails still, again without the table."""
        try:
            return work()
        except lance.FAULTS:
            pass
        try:
            with self.writing():
                try:
                    self._tables.pop(name, None) if self._folder else None
                    return work()
                except lance.FAULTS:
                    self.drop(name)
                    return work()
        except lance.FAULTS as error:
            cause = f"The search index could not be built: {str(error)[:200]}."
            raise ByheartError(cause, "Check the free space and the permissions of byheart's home.") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._writing:
            if self._home:
                self._home.prepare()
            outermost = self._home if not self._depth else None
            with locked(outermost.run / "index.lock", _LOCK_SECONDS) if outermost else nullcontext():
                self._depth += 1
                try:
                    yield
                finally:
                    self._depth -= 1

    def _identity(self, name: str) -> int:
        """Tells a table from an earlier one of its name, which another process may have dropped."""
        if not self._folder:
            return 0
        mark = self._folder / f"{name}.lance" / "made"
        if not mark.exists():
            mark.touch()
        identity = mark.stat().st_mtime_ns
        if self._tables.get(name, (identity,))[0] != identity:
            self._database = None
        return identity

    def _connect(self) -> Any:
        if self._database is None:
            self._database = lance.connect(self._folder or "memory://")
        return self._database
