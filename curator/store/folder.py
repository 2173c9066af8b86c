"""The store's folder: a header, and the two ledgers that it names.

History is only ever rewritten into new ledgers, followed by one atomic change of the header. So erasing, encrypting,
restoring and repairing are all safe against a kill at any point.
"""

import secrets
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from curator.errors import ByheartError, StoreDamaged
from curator.files import write_atomically
from curator.home import Home
from curator.model import Batch, Entry
from curator.store import lance
from curator.store.codec import Codec
from curator.store.journal import Contents
from curator.store.ledger import Ledger
from curator.store.locks import Busy, locked
from curator.store.place import LocalPlace
from curator.store.sealing import Locked, Sealing, new_sealing, unlock

T = TypeVar("T")

FORMAT = 1
_LOCK_SECONDS = 60


class Header(msgspec.Struct, frozen=True):
    """store.json. `id` names one history: whatever was derived under another id is thrown away."""

    format: int
    id: str = ""
    journal: str = "journal"
    archive: str = "archive"
    sealing: Sealing | None = None
    # The address of the table that a bucket's journal last moved to, which the archive has been brought in line with.
    bucket: str = ""


class StoreFolder:
    """`ask_key` gives the key of an encrypted store, or None."""

    def __init__(self, home: Home, ask_key: Callable[[], str | None] = lambda: None, *, seal_new: bool = False) -> None:
        self.home = home
        self.ask_key = ask_key
        # The header of the history that this process holds in memory.
        self.followed: Header | None = None
        self._seal_new = seal_new
        self._tidied: Header | None = None
        self._ledgers: dict[str, Ledger] = {}
        self._codecs: dict[Sealing | None, Codec] = {None: Codec()}
        self._holding = threading.local()

    def header(self) -> Header | None:
        """None for a store that was never written to. Raises for one that is newer or damaged."""
        path = self.home.store / "store.json"
        try:
            header = msgspec.json.decode(path.read_bytes(), type=Header)
        except FileNotFoundError:
            # The header is written after the empty ledger, and before its first entry.
            if any(self.home.store.glob("*.lance/data")):
                if path.exists():
                    return self.header()
                raise StoreDamaged(f"{path} is missing") from None
            return None
        except (msgspec.DecodeError, UnicodeError) as error:
            raise StoreDamaged(f"{path} cannot be read ({error})") from None
        if header.format > FORMAT:
            raise ByheartError(
                f"The store has format {header.format}, and this byheart knows only up to {FORMAT}.",
                "Upgrade byheart. The store was not touched.",
            )
        return header

    def follow(self) -> Header | None:
        """The header, for a reader that goes on to use its history."""
        self.followed = header = self.header()
        if header and header != self._tidied and not self._is_held():
            self._finish_rewrite(header)
        return header

    def has_moved_on(self) -> bool:
        """Whether the history has been rewritten since it was last followed."""
        header = self.header()
        return self.followed is not None and (header is None or header.id != self.followed.id)

    def sealing(self) -> Sealing | None:
        header = self.header()
        return header.sealing if header else None

    def ledger(self, name: str) -> Ledger:
        if name not in self._ledgers:
            self._ledgers[name] = Ledger(LocalPlace(self.home.store), name)
        return self._ledgers[name]

    def codec(self, sealing: Sealing | None) -> Codec:
        if sealing and sealing not in self._codecs:
            self._codecs[sealing] = Codec(unlock(sealing, self.ask_key()))
        return self._codecs[sealing]

    def seal_with(self, key: str) -> Sealing:
        sealing = new_sealing(key)
        self._codecs[sealing] = Codec(unlock(sealing, key))
        return sealing

    def batches(self, after: int = 0) -> Iterator[Batch]:
        """The archive."""
        if header := self.header():
            yield from self.codec(header.sealing).unpack_rows(self.ledger(header.archive).read(after), Batch)

    def patiently(self, read: Callable[[], T]) -> T:
        """Read without the lock. If that fails, a writer may have compacted the version away, so read under it."""
        try:
            return read()
        except StoreDamaged:
            with self.exclusive():
                return read()

    @contextmanager
    def exclusive(self, timeout: float = _LOCK_SECONDS) -> Iterator[None]:
        """Keep this machine's other writers out."""
        if self._is_held():
            yield
            return
        self.home.prepare()
        with locked(self.home.run / "store.lock", timeout):
            self._holding.lock = True
            try:
                yield
            finally:
                self._holding.lock = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock, and say what a failed write means. All that follows is called within it."""
        with self.exclusive():
            try:
                yield
            except lance.FAULTS as error:
                raise ByheartError(
                    f"The store could not be written: {str(error)[:200]}.",
                    f"Check the free space and the permissions of {self.home.root}, then run this again.",
                ) from error

    def create(self) -> Header:
        """Make the store if there is none."""
        if header := self.header():
            return header
        key = self.ask_key() if self._seal_new else None
        if self._seal_new and not key:
            raise Locked(
                "The config asks for an encrypted store, and there is no key.",
                "Set BYHEART_KEY, or give --no-encryption.",
            )
        self.home.store.mkdir(mode=0o700, exist_ok=True)
        header = Header(FORMAT, secrets.token_hex(8), sealing=self.seal_with(key) if key else None)
        for name in (header.journal, header.archive):
            shutil.rmtree(self._path(name), ignore_errors=True)  # At most an interrupted attempt's.
            self.ledger(name).create()
        self._swap(header)
        return header

    def rewrite(self, contents: Contents, bucket: str = "") -> None:
        """Replace the whole history, and leave nothing of the old one."""
        self._drop_caches()  # Before, so that a kill leaves no plain cache beside a sealed store.
        codec = self.codec(contents.sealing)
        journal, archive = self._write(codec, journal=contents.entries, archive=contents.batches)
        self._swap(Header(FORMAT, secrets.token_hex(8), journal, archive, contents.sealing, bucket))
        self._drop_caches()
        self.sweep()  # Last, since the old ledgers are what tells the next command that something is left to do.

    def rewrite_archive(self, batches: Iterable[Batch]) -> None:
        header = self.create()
        [archive] = self._write(self.codec(header.sealing), archive=batches)
        self._swap(replace(header, archive=archive))
        self.sweep()

    def sweep(self) -> None:
        for table in self._leftovers():
            shutil.rmtree(table)

    def _write(self, codec: Codec, **ledgers: Iterable[Entry] | Iterable[Batch]) -> list[str]:
        mark = secrets.token_hex(4)
        names = [f"{kind}-{mark}" for kind in ledgers]
        try:
            for name, rows in zip(names, ledgers.values(), strict=True):
                self.ledger(name).create(codec.pack_rows(rows))
        except (ByheartError, *lance.FAULTS):
            for name in names:
                shutil.rmtree(self._path(name), ignore_errors=True)
            raise
        return names

    def _swap(self, header: Header) -> None:
        for folder in (self._path(header.journal), self.home.store):  # The first is a spare, for a repair.
            write_atomically(folder / "store.json", msgspec.json.encode(header))

    def _leftovers(self) -> list[Path]:
        """The ledgers that a rewrite has left behind, or is still writing. None in a store that has lost its own."""
        header, tables = self.header(), set(self.home.store.glob("*.lance"))
        own = {self._path(header.journal), self._path(header.archive)} if header else set()
        return sorted(tables - own) if own and own <= tables else []

    def _finish_rewrite(self, header: Header) -> None:
        """A kill just after the swap leaves the old history on the disk. If the lock is taken, the next read tries."""
        with suppress(Busy, OSError):
            if self._leftovers():
                with self.exclusive(timeout=0):
                    current = self.create().id
                    for path in self.home.cache.glob("state*"):
                        path.unlink()
                    for folder in self.home.cache.glob("*-*"):
                        if not folder.name.endswith(current):
                            shutil.rmtree(folder, ignore_errors=True)
                    self.sweep()
            self._tidied = header

    def _drop_caches(self) -> None:
        with locked(self.home.run / "index.lock", _LOCK_SECONDS):
            shutil.rmtree(self.home.cache, ignore_errors=True)
            self.home.cache.mkdir(mode=0o700, exist_ok=True)

    def _is_held(self) -> bool:
        return getattr(self._holding, "lock", False)

    def _path(self, ledger: str) -> Path:
        return self.home.store / f"{ledger}.lance"
