"""The one way to read and to write."""

import random
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

import msgspec

from curator.clock import Clock
from curator.errors import ByheartError, Conflict, StoreDamaged
from curator.files import write_atomically
from curator.home import Home
from curator.model import Batch, Change, Entry, Run
from curator.store import lance
from curator.store.codec import Codec, Corrupt
from curator.store.ledger import Ledger
from curator.store.locks import Busy, locked
from curator.store.sealing import Locked, Sealing, new_sealing
from curator.store.state import State
from curator.store.vault import Label, Vault

T = TypeVar("T")

LOCK_SECONDS = 60
_MOST_RACES = 50

Decide = Callable[[State], Sequence[Change]]


class _Snapshot(msgspec.Struct):
    history: str
    stamp: str
    seq: int
    tables: dict[str, msgspec.Raw]


class Store:
    def __init__(
        self, home: Home, clock: Clock, ask_key: Callable[[], str | None] = lambda: None, *, encrypt_new: bool = False
    ) -> None:
        self.home = home
        self.vault = Vault(home.store, ask_key)
        self.label: Label | None = None
        self._tidied: Label | None = None
        self.frozen = False
        self.resident = False  # In the server, slow upkeep is left to the background.
        self.encrypt_new = encrypt_new
        self._clock = clock
        self._state = State()
        self._stamp = self._saved_stamp = ""
        self._refreshing = threading.RLock()
        self._holding = threading.local()

    @property
    def codec(self) -> Codec:
        return self.vault.codec(self.label.sealing if self.label else None)

    def read(self) -> State:
        """The state as of the last commit by any process. With a fresh snapshot this does not load LanceDB."""
        if self.frozen:
            return self._state
        state = self.patiently(self._refresh)
        if self.label != self._tidied and not getattr(self._holding, "lock", False):
            self._finish_rewrite()
        return state

    def pull(self) -> None:
        """Fetch what other machines have written, where `read` does not wait for that."""

    def is_current(self) -> bool:
        """False if another process has rewritten the history since it was last read."""
        label = self.vault.label()
        return (label and label.id) == (self.label and self.label.id)

    def freeze(self) -> None:
        """From now on answer from the last snapshot, even if it is behind: no lock and no LanceDB."""
        self.frozen = True
        self._follow_label()

    def commit(self, run: Run, decide: Decide) -> Sequence[Change]:
        """Write what `decide` makes of the current state, as one synced journal entry. It must be quick and pure."""
        lance.preload()
        with self.writing():
            for race in range(_MOST_RACES):
                state = self._refresh()
                if not (changes := decide(state)):
                    return changes
                self.create()
                self.vault.sweep()
                entry = Entry(state.seq + 1, self._clock(), run, tuple(changes))
                if self._append(entry):
                    return changes
                time.sleep(random.uniform(0, min(1, 0.02 * 2**race)))
        raise Conflict("Other writers kept getting to the store first.", "Try again.")

    def entries(self) -> list[Entry]:
        """The whole history."""
        return self.patiently(lambda: list(self._entries(0)) if self._follow_label() else [])

    def batches(self, after: int = 0) -> Iterator[Batch]:
        """The archive."""
        if label := self._follow_label():
            yield from self._unpacked(self.vault.ledger(label.archive), after, Batch)

    def create(self) -> Label:
        """Make the store if there is none. The caller holds the lock."""
        if not self._follow_label():
            sealing = None
            if self.encrypt_new:
                if not (key := self.vault.ask_key()):
                    raise Locked(
                        "The config asks for an encrypted store, and there is no key.",
                        "Set BYHEART_KEY, or give --no-encryption.",
                    )
                self.vault.use_key(sealing := new_sealing(key), key)
            self.vault.create(sealing)
            self._follow_label()
        assert self.label
        return self.label

    def rewrite(self, sealing: Sealing | None, entries: Iterable[Entry], batches: Iterable[Batch]) -> None:
        """Replace the whole history, and leave nothing of the old one. The caller holds the lock."""
        self.require_local("Rewriting the history")
        pack = self.vault.codec(sealing).pack
        self.drop_caches()  # Before, so that a kill leaves no plain cache beside a sealed store.
        self.vault.rewrite(sealing, ((e.seq, pack(e)) for e in entries), ((b.seq, pack(b)) for b in batches))
        self.drop_caches()
        self._refresh()

    def snapshot_of(self, label: Label) -> State | None:
        return loaded[0] if (loaded := self._load_snapshot(label)) else None

    def require_local(self, doing: str) -> None:
        """Raises for a store whose history cannot be rewritten from one machine."""

    def drop_caches(self) -> None:
        with locked(self.home.run / "index.lock", LOCK_SECONDS):
            shutil.rmtree(self.home.cache, ignore_errors=True)
            self.home.cache.mkdir(mode=0o700, exist_ok=True)

    def patiently(self, read: Callable[[], T]) -> T:
        """Read without the lock. If that fails, a writer may have compacted the version away, so read under it."""
        try:
            return read()
        except StoreDamaged:
            with self.exclusive():
                return read()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the lock, and say what a failed write means."""
        with self.exclusive():
            try:
                yield
            except lance.FAULTS as error:
                raise ByheartError(
                    f"The store could not be written: {str(error)[:200]}.",
                    f"Check the free space and the permissions of {self.home.root}, then run this again.",
                ) from error

    @contextmanager
    def exclusive(self, timeout: float = LOCK_SECONDS) -> Iterator[None]:
        """Keep this machine's other writers out."""
        if getattr(self._holding, "lock", False):
            yield
            return
        self.home.prepare()
        with locked(self.home.run / "store.lock", timeout):
            self._holding.lock = True
            try:
                yield
            finally:
                self._holding.lock = False

    def checkpoint(self) -> None:
        """Save the state for the next process, if it is news."""
        with self._refreshing:
            state, stamp, label = self._state, self._stamp, self.label
        if label is None or stamp == self._saved_stamp:
            return
        with suppress(OSError, ByheartError), locked(self.home.run / "index.lock", 2):  # It is only a cache.
            if label == self.vault.label() and self._is_latest(label, stamp):
                data = self.codec.pack(_Snapshot(self._history(label), stamp, state.seq, state.pack()), compress=False)
                write_atomically(self.home.cache / "state", data, durable=False)
                self._saved_stamp = stamp

    def _finish_rewrite(self) -> None:
        """A kill just after the swap leaves the old history on the disk. If the lock is taken, the next read tries."""
        with suppress(Busy, OSError):
            if self.label and self.vault.leftovers():
                with self.exclusive(timeout=0):
                    current = self._follow_label()
                    (self.home.cache / "state").unlink(missing_ok=True)
                    for folder in self.home.cache.glob("*-*"):
                        if current and not folder.name.endswith(current.id):
                            shutil.rmtree(folder, ignore_errors=True)
                    self.vault.sweep()
            self._tidied = self.label

    def _journal(self, label: Label) -> Ledger:
        return self.vault.ledger(label.journal)

    def _history(self, label: Label) -> str:
        return label.id

    def _is_latest(self, label: Label, stamp: str) -> bool:
        return stamp == self._journal(label).stamp()

    def _append(self, entry: Entry) -> bool:
        assert self.label
        journal = self._journal(self.label)
        journal.append(entry.seq, self.codec.pack(entry))
        with self._refreshing:
            self._state, self._stamp = self._state.apply([entry]), journal.stamp()
        return True

    def _entries(self, after: int) -> Iterator[Entry]:
        assert self.label
        return self._unpacked(self._journal(self.label), after, Entry)

    def _unpacked(self, ledger: Ledger, after: int, kind: type[T]) -> Iterator[T]:
        codec = self.codec
        for seq, stored in ledger.read(after):
            try:
                yield codec.unpack(stored, kind)
            except Corrupt as error:
                raise StoreDamaged(f"entry {seq} of the {ledger.name} cannot be read: {error}") from None

    def _refresh(self) -> State:
        if label := self._follow_label():
            if not self._stamp == (stamp := self._journal(label).stamp()) != "":
                entries = list(self._entries(self._state.seq))
                with self._refreshing:
                    if label == self.label:
                        self._state, self._stamp = self._state.apply(entries), stamp
        return self._state

    def _load_snapshot(self, label: Label) -> tuple[State, str] | None:
        codec = self.vault.codec(label.sealing)
        with suppress(OSError, Corrupt):
            snapshot = codec.unpack((self.home.cache / "state").read_bytes(), _Snapshot)
            if snapshot.history == self._history(label):
                return State.unpack(snapshot.seq, snapshot.tables), snapshot.stamp
        return None

    def _follow_label(self) -> Label | None:
        with self._refreshing:
            label = self.vault.label()
            if (label and label.id) != (self.label and self.label.id):
                self._state, self._stamp = (label and self._load_snapshot(label)) or (State(), "")
                self._saved_stamp = self._stamp
            self.label = label
            return label


class Rehearsal(Store):
    """A store for dry runs: it starts from a real one's state, and its commits stay in this process."""

    def __init__(self, real: Store, clock: Clock) -> None:
        super().__init__(real.home, clock)
        self.vault = real.vault
        self._real = real
        self._rehearsed: State | None = None

    def read(self) -> State:
        return self._rehearsed or self._real.read()

    def commit(self, run: Run, decide: Decide) -> Sequence[Change]:
        state = self.read()
        changes = decide(state)
        self._rehearsed = state.apply([Entry(state.seq + 1, self._clock(), run, tuple(changes))])
        return changes

    def checkpoint(self) -> None:
        """It has nothing to save."""
