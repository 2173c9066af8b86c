"""The one way to read and to write."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from curator.clock import Clock
from curator.errors import Conflict, Unreachable
from curator.model import Change, Entry, Run
from curator.store.folder import StoreFolder
from curator.store.journal import Contents, Journal, MemoryJournal, Rewritten
from curator.store.revisions import REVISION, understood
from curator.store.snapshot import Projection, Snapshots
from curator.store.state import State
from curator.store.team import as_seen_by

_MOST_RACES = 50
_RETRY_SECONDS = 15

Decide = Callable[[State], Sequence[Change]]
# It is called without the lock, with the state as it was before.
AfterCommit = Callable[["Store", State, Run, Sequence[Change]], None]


class Store:
    """A read looks at the journal if the last look is `patience` seconds old.

    By default that is the journal's pause.
    """

    def __init__(
        self,
        folder: StoreFolder,
        journal: Journal,
        clock: Clock,
        *,
        notify: Callable[[str], None] = lambda _: None,
        patience: float | None = None,
        after_commit: AfterCommit = lambda *_: None,
    ) -> None:
        self.folder = folder
        self.home = folder.home
        self.journal = journal
        self.clock = clock
        self._notify = notify
        self._after_commit = after_commit
        self._patience = journal.pause if patience is None else patience
        self._snapshots = Snapshots(folder)
        self._projection = self._saved = Projection(State())
        self._looked = time.monotonic() - journal.pause
        self._snapshot_time: tuple[int, ...] = ()
        self._changing = threading.RLock()
        self._thread = threading.local()

    def read(self) -> State:
        """The state as of the last commit by any process. With a fresh snapshot this does not load LanceDB."""
        if time.monotonic() - self._looked >= self._patience:
            self.pull()
        else:
            self._take_newer_snapshot()
        return self._projection.state

    def pull(self) -> None:
        """Look at the journal now. A bucket that is away leaves the local copy standing."""
        try:
            self.folder.patiently(self.refresh)
            self._looked = time.monotonic()
        except Unreachable:
            self._notify("The bucket cannot be reached, so this is the local copy.")
            self._looked = time.monotonic() + _RETRY_SECONDS
            self._take_newer_snapshot()

    def refresh(self) -> State:
        """As `read`, but never from a copy: it raises if the journal cannot be reached."""
        while True:
            with suppress(Rewritten):
                stamp = self.journal.stamp()
                state, known, _ = self._follow_history()
                if not stamp or stamp != known:
                    self._advance(state.history, self._visible(self.journal.read(state.seq)), stamp)
                return self._projection.state

    def commit(self, run: Run, decide: Decide) -> Sequence[Change]:
        """Write what `decide` makes of the current state, in one durable step. It must be quick and pure."""
        before, changes = self._commit(run, decide)
        if hasattr(self._thread, "runs") and run.actor != "upkeep" and any(c.is_revertible for c in changes):
            self._thread.runs.append(run.id)
        self._after_commit(self, before, run, changes)
        return changes

    @contextmanager
    def noting_runs(self) -> Iterator[list[str]]:
        """The runs in which this thread changes something meanwhile, whatever others write. Upkeep is not its doing."""
        self._thread.runs = runs = list[str]()
        try:
            yield runs
        finally:
            del self._thread.runs

    def _commit(self, run: Run, decide: Decide) -> tuple[State, Sequence[Change]]:
        with self.journal.writing():
            for race in range(_MOST_RACES):
                state = self.refresh()
                changes = decide(state)
                if not changes or self._append(state, run, changes):
                    return state, changes
                time.sleep(random.uniform(0, min(1, 0.02 * 2**race)))
        raise Conflict("Other writers kept getting to the store first.", "Try again.")

    def entry(self, seq: int, run: Run, changes: Iterable[Change]) -> Entry:
        return Entry(seq, self.clock(), run, tuple(changes), self.journal.author, REVISION)

    def entries(self, numbers: Sequence[int] | None = None) -> list[Entry]:
        """Those of these numbers, or the whole history, as far as it is this person's to see."""
        self.read()
        return self.folder.patiently(
            lambda: self._visible(self.journal.read(0) if numbers is None else self.journal.pick(numbers))
        )

    def contents(self) -> Contents:
        """Everybody's entries and the archive, to be written out again. The caller holds the lock while it reads."""
        self.refresh()
        return Contents(self.folder.sealing(), map(understood, self.journal.read(0)), self.folder.batches())

    def rewrite(self, change: Callable[[Contents, State], Contents]) -> None:
        """Replace the whole history by what `change` makes of it, and leave nothing of the old one."""
        with self.journal.writing():
            self.folder.create()
            contents, state = self.contents(), self._projection.state
            self.journal.rewrite(change(contents, state), state.seq)
            self.refresh()

    def scratch(self) -> Store:
        """For a dry run: it starts from this one's state, and its commits stay in this process."""
        return self._detached(self.read())

    def as_last_saved(self) -> Store:
        """A scratch store from the last snapshot, even if that is behind. It needs no lock and no LanceDB."""
        loaded = self._load(self.journal.history(), of_any_revision=True)
        return self._detached(loaded.state if loaded else State())

    def checkpoint(self) -> None:
        """Save the state for the next process, if it is news."""
        projection = self._projection
        history, saved = projection.state.history, self._saved
        if not history or (history, projection.stamp) == (saved.state.history, saved.stamp):
            return
        if stored := self._snapshots.save(projection, lambda: self.journal.history() == history):
            with self._changing:
                self._saved = stored
                if self._projection is projection:
                    self._projection = stored

    def _detached(self, state: State) -> Store:
        store = Store(self.folder, MemoryJournal(), self.clock)
        store._projection = Projection(state.detached())
        return store

    def _append(self, state: State, run: Run, changes: Sequence[Change]) -> bool:
        size = self.journal.changes_in_an_entry or len(changes)
        parts = [changes[start : start + size] for start in range(0, len(changes), size)]
        entries = [self.entry(seq, run, part) for seq, part in enumerate(parts, state.seq + 1)]
        if not self.journal.append(entries):
            return False
        # Where others write without the lock, the stamp may already be a later commit's.
        stamp = f"after {entries[-1].seq}" if self.journal.author else self.journal.stamp()
        self._advance(self._follow_history().state.history, entries, stamp)
        self._looked = time.monotonic()
        return True

    def _advance(self, history: str, entries: Sequence[Entry], stamp: str) -> None:
        with self._changing:
            if history == self._projection.state.history:
                self._projection = self._projection.advanced(entries, stamp)

    def _follow_history(self) -> Projection:
        with self._changing:
            history = self.journal.history()
            if history != self._projection.state.history:
                self._projection = self._saved = self._load(history) or Projection(State(history))
            return self._projection

    def _take_newer_snapshot(self) -> None:
        """So that the server sees at once what a command on this machine has just written to a bucket."""
        with self._changing:
            state, written = self._follow_history().state, self._snapshots.written()
            if written != self._snapshot_time:
                self._snapshot_time, loaded = written, self._load(state.history)
                if loaded and loaded.state.seq > state.seq:
                    self._projection = self._saved = loaded

    def _load(self, history: str, *, of_any_revision: bool = False) -> Projection | None:
        codec = self.folder.codec(self.folder.sealing())
        return self._snapshots.load(history, codec, of_any_revision=of_any_revision)

    def _visible(self, entries: Iterable[Entry]) -> list[Entry]:
        return [as_seen_by(self.journal.author, entry) for entry in entries]
