"""The one way to read and to write."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import msgspec

from curator.clock import Clock
from curator.errors import ByheartError, StoreDamaged
from curator.files import write_atomically
from curator.home import Home
from curator.model import Change, Entry, Run
from curator.store import codec, lance
from curator.store.journal import Journal
from curator.store.locks import locked
from curator.store.state import State

LOCK_SECONDS = 60

Decide = Callable[[State], Sequence[Change]]


class _Snapshot(msgspec.Struct):
    history: str
    stamp: str
    seq: int
    tables: dict[str, msgspec.Raw]


class Store:
    def __init__(self, home: Home, clock: Clock) -> None:
        self.home = home
        self.journal = Journal(home.store)
        self.history = ""
        self.frozen = False
        self._clock = clock
        self._state = State()
        self._stamp = ""
        self._saved_stamp = ""
        self._refreshing = threading.RLock()
        self._holding = threading.local()

    def read(self) -> State:
        """The state as of the last commit by any process. With a fresh snapshot this does not load LanceDB."""
        if self.frozen:
            return self._state
        try:
            return self._refresh()
        except StoreDamaged:
            with self.exclusive():  # A writer may have compacted away the version that was being read.
                return self._refresh()

    def freeze(self) -> None:
        """From now on answer from the last snapshot, even if it is behind: no lock and no LanceDB."""
        label = self.journal.label()
        self.history, self.frozen = label.id if label else "", True
        self._load_snapshot()

    def commit(self, run: Run, decide: Decide) -> Sequence[Change]:
        """Write what `decide` makes of the current state, as one synced journal entry. It must be quick and pure."""
        lance.preload()
        with self.exclusive():
            state = self._refresh()
            changes = decide(state)
            if not changes:
                return changes
            try:
                if not self.history:
                    self.journal.create()
                    self._refresh()
                entry = Entry(state.seq + 1, self._clock(), run, tuple(changes))
                self.journal.append(entry)
            except lance.FAULTS as error:
                raise ByheartError(
                    f"The store could not be written: {str(error)[:200]}.",
                    f"Check the free space and the permissions of {self.home.root}, then run this again.",
                ) from error
            with self._refreshing:
                self._state, self._stamp = self._state.apply([entry]), self.journal.stamp()
            return changes

    def entries(self) -> list[Entry]:
        """The whole history."""
        if self.journal.label() is None:
            return []
        try:
            return self.journal.read(0)
        except StoreDamaged:
            with self.exclusive():
                return self.journal.read(0)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep every other writer out."""
        if getattr(self._holding, "lock", False):
            yield
            return
        self.home.prepare()
        with locked(self.home.run / "store.lock", LOCK_SECONDS):
            self._holding.lock = True
            try:
                yield
            finally:
                self._holding.lock = False

    def checkpoint(self) -> bool:
        """Save the state for the next process, if it is news. Says whether it was."""
        with self._refreshing:
            state, stamp, history = self._state, self._stamp, self.history
        if stamp == self._saved_stamp or stamp != self.journal.stamp():
            return False
        data = codec.pack(_Snapshot(history, stamp, state.seq, state.pack()), compress=False)
        with suppress(OSError):  # It is only a cache.
            write_atomically(self.home.cache / "state", data, durable=False)
        self._saved_stamp = stamp
        return True

    def _refresh(self) -> State:
        with self._refreshing:
            label = self.journal.label()
            history = label.id if label else ""
            if history != self.history:
                self.history = history
                self._load_snapshot()
            if label and not (self._stamp == (stamp := self.journal.stamp()) != ""):
                self._state, self._stamp = self._state.apply(self.journal.read(self._state.seq)), stamp
            return self._state

    def _load_snapshot(self) -> None:
        self._state, self._stamp = State(), ""
        with suppress(OSError, codec.Corrupt):
            snapshot = codec.unpack((self.home.cache / "state").read_bytes(), _Snapshot)
            if snapshot.history == self.history:
                self._state, self._stamp = State.unpack(snapshot.seq, snapshot.tables), snapshot.stamp
        self._saved_stamp = self._stamp


class Rehearsal(Store):
    """A store for dry runs: it starts from the real state, and its commits stay in this process."""

    def __init__(self, home: Home, clock: Clock) -> None:
        super().__init__(home, clock)
        self._rehearsed: State | None = None

    def read(self) -> State:
        return self._rehearsed or super().read()

    def commit(self, run: Run, decide: Decide) -> Sequence[Change]:
        state = self.read()
        changes = decide(state)
        self._rehearsed = state.apply([Entry(state.seq + 1, self._clock(), run, tuple(changes))])
        return changes

    def checkpoint(self) -> bool:
        return False
