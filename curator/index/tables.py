"""Where derived LanceDB tables stand. They can always be rebuilt, so a damaged one is dropped."""

import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

from curator.errors import ByheartError, Conflict
from curator.files import write_atomically
from curator.home import Home
from curator.store import lance
from curator.store.codec import Corrupt
from curator.store.folder import StoreFolder
from curator.store.journal import Rewritten
from curator.store.locks import locked
from curator.store.sealing import Sealing

T = TypeVar("T")

_LOCK_SECONDS = 600
_ROWS_PER_FRAGMENT = 100_000


class IndexTables:
    """On disk under the home's cache. For an encrypted store, or with no store, in this process's memory.

    What is costly to make again, the vectors, is then also kept on disk in sealed parts.
    """

    def __init__(self, home: Home, store: StoreFolder | None) -> None:
        self._home = home
        self._store = store
        self._history: str | None = None
        self._folder: Path | None = None
        self._sealing: Sealing | None = None
        self._database: Any = None
        self._tables: dict[str, tuple[int, Any]] = {}
        self._parts: set[Path] = set()
        self._writing = threading.RLock()
        self._depth = 0

    def stamp(self, name: str) -> str:
        """Changes whenever the table does. Empty if there is none."""
        self._follow_store()
        if self._folder:
            return lance.stamp(self._folder / f"{name}.lance")
        self._load_sealed(name)
        return (
            f"{self._history}:{self._tables[name][0]}:{self._tables[name][1].version}" if name in self._tables else ""
        )

    def open(self, name: str) -> Any | None:
        if not self.stamp(name):
            return None
        if self._folder and self._tables.get(name, (None,))[0] != (identity := self._identity(self._folder, name)):
            self._database = None  # Its caches may know an earlier table by the same name.
            self._tables[name] = (identity, self._connect().open_table(name))
        return self._tables[name][1]

    def add(self, name: str, rows: Any, *, costly: bool = False) -> Any:
        """Append the Arrow rows, and return the table."""
        with self.writing():
            if table := self.open(name):
                table.add(rows)
            else:
                self.drop(name)
                table = self._create(name, rows)
            if costly and self._store and not self._folder:
                self._seal(self._store, name, rows)
            return table

    def tidy(self, name: str, *, now: bool = False) -> None:
        """Compact the table and bring its indexes up to date, if many commits have piled up."""
        with self.writing():
            if (table := self.open(name)) and (now or len(table.list_versions()) > lance.COMPACT_EVERY):
                lance.compact(table, None, _ROWS_PER_FRAGMENT)

    def drop(self, name: str) -> None:
        with self.writing():
            known = self._tables.pop(name, None)
            if self._store:
                shutil.rmtree(self._sealed(name), ignore_errors=True)
            if self._folder:
                shutil.rmtree(self._folder / f"{name}.lance", ignore_errors=True)
                self._database = None
            elif known:
                self._connect().drop_table(name)

    def names(self) -> list[str]:
        self._follow_store()
        if self._folder:
            return sorted(path.stem for path in self._folder.glob("*.lance"))
        return sorted({*self._tables, *(path.name for path in self._sealed("").glob("*"))})

    def attempt(self, name: str, work: Callable[[], T]) -> T:
        """Do the work. If it fails, again with writers shut out; if it fails still, again without the table."""
        with suppress(*lance.FAULTS, Conflict):
            return work()
        try:
            with self.writing():
                if self._folder:
                    self._tables.pop(name, None)
                with suppress(*lance.FAULTS):
                    return work()
                self.drop(name)
                return work()
        except lance.FAULTS as error:
            cause = f"The search index could not be built: {str(error)[:200]}."
            raise ByheartError(cause, "Check the free space and the permissions of byheart's home.") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._writing:
            outermost = self._store is not None and not self._depth
            if outermost:
                self._home.prepare()
            with locked(self._home.run / "index.lock", _LOCK_SECONDS) if outermost else nullcontext():
                # What this process holds may be erased text, or plain text of a store that is now sealed.
                if outermost and self._store and self._store.has_moved_on():
                    raise Rewritten
                self._depth += 1
                try:
                    yield
                finally:
                    self._depth -= 1

    def _follow_store(self) -> None:
        header = (self._store.followed or self._store.header()) if self._store else None
        history = header.id if header else ""
        if history != self._history:
            self._history, self._database, self._tables, self._parts = history, None, {}, set()
            self._sealing = header.sealing if header else None
            self._folder = self._home.cache / f"index-{history}" if header and not header.sealing else None

    def _create(self, name: str, rows: Any) -> Any:
        table = self._connect().create_table(name, rows)
        self._tables[name] = (self._identity(self._folder, name) if self._folder else time.time_ns(), table)
        return table

    def _sealed(self, name: str) -> Path:
        return self._home.cache / f"sealed-{self._history}" / name

    def _seal(self, store: StoreFolder, name: str, rows: Any) -> None:
        import pyarrow as pa

        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, rows.schema) as stream:
            stream.write_table(rows)
        if self._sealing:
            part = self._sealed(name) / f"{time.time_ns()}-{secrets.token_hex(4)}"
            self._parts.add(part)
            sealed = store.codec(self._sealing).pack(sink.getvalue().to_pybytes(), compress=False)
            write_atomically(part, sealed, durable=False)

    def _load_sealed(self, name: str) -> None:
        if not (self._store and (parts := set(self._sealed(name).glob("[0-9]*")) - self._parts)):
            return
        import pyarrow as pa

        with self._writing:
            try:
                found = [
                    pa.ipc.open_stream(self._store.codec(self._sealing).unpack(p.read_bytes(), bytes)).read_all()
                    for p in sorted(parts - self._parts)
                ]
            except Corrupt:
                shutil.rmtree(self._sealed(name), ignore_errors=True)
                return
            self._parts |= parts
            if found:
                rows = pa.concat_tables(found).combine_chunks()
                if name in self._tables:
                    self._tables[name][1].add(rows)
                else:
                    self._create(name, rows)

    @staticmethod
    def _identity(folder: Path, name: str) -> int:
        """Tells a table from an earlier one of its name, which another process may have dropped."""
        mark = folder / f"{name}.lance" / "made"
        if not mark.exists():
            mark.touch()
        return mark.stat().st_mtime_ns

    def _connect(self) -> Any:
        if self._database is None:
            self._database = lance.connect(self._folder or f"memory://{secrets.token_hex(8)}")
        return self._database


def highest(table: Any, column: str) -> int:
    """0 with no table or no rows."""
    numbers = table.search().select([column]).limit(None).to_arrow()[column].to_numpy() if table else []
    return int(numbers.max()) if len(numbers) else 0  # type: ignore[union-attr]
