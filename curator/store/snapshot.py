"""The state on disk, so that a command need not replay the journal. It is only a cache.

One file holds a whole state, and a second the entries since, so that saving costs what has changed.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from curator.errors import ByheartError
from curator.files import write_atomically
from curator.model import Entry
from curator.store.codec import Codec, Corrupt
from curator.store.folder import StoreFolder
from curator.store.locks import locked
from curator.store.revisions import REVISION
from curator.store.state import State

# Every command applies them at its start.
_MOST_CHANGES = 400


class Projection(NamedTuple):
    """A state, and the journal's stamp at that time.

    `tail` leads to it from the last whole snapshot, if that is near.
    """

    state: State
    stamp: str = ""
    tail: tuple[Entry, ...] | None = None

    def advanced(self, entries: Sequence[Entry], stamp: str) -> "Projection":
        fresh = [entry for entry in entries if entry.seq > self.state.seq]
        tail = None if self.tail is None else (*self.tail, *fresh)
        if tail and sum(len(entry.changes) + 1 for entry in tail) > _MOST_CHANGES:
            tail = None
        return Projection(self.state.apply(fresh) if fresh else self.state, stamp, tail)


class _Whole(msgspec.Struct):
    history: str
    stamp: str
    seq: int
    tables: dict[str, msgspec.Raw]
    revision: int = 0


class _Tail(msgspec.Struct):
    history: str
    stamp: str
    entries: tuple[Entry, ...]
    revision: int


class Snapshots:
    def __init__(self, folder: StoreFolder) -> None:
        self._folder = folder
        self._whole, self._tail = folder.home.cache / "state", folder.home.cache / "state.tail"

    def written(self) -> tuple[int, ...]:
        """Changes when one is saved."""
        with suppress(OSError):
            return tuple(path.stat().st_mtime_ns for path in (self._whole, self._tail) if path.exists())
        return ()

    def load(self, history: str, codec: Codec, *, of_any_revision: bool = False) -> Projection | None:
        """Another revision's lacks what this one keeps, and serves only where there is nothing better."""
        try:
            whole = codec.unpack(self._whole.read_bytes(), _Whole)
        except (OSError, Corrupt):
            return None
        if whole.history != history or not (of_any_revision or whole.revision == REVISION):
            return None
        loaded = Projection(State.unpack(history, whole.seq, whole.tables), whole.stamp, ())
        with suppress(OSError, Corrupt):
            tail = codec.unpack(self._tail.read_bytes(), _Tail)
            follows = any(entry.seq == whole.seq + 1 for entry in tail.entries)
            if follows and (tail.history, tail.revision) == (history, REVISION):
                return loaded.advanced(tail.entries, tail.stamp)
        return loaded

    def save(self, projection: Projection, is_current: Callable[[], bool]) -> Projection | None:
        """Returns it as it would now be loaded, or None if it was not saved."""
        state, stamp, tail = projection
        with suppress(OSError, ByheartError), locked(self._folder.home.run / "index.lock", 2):
            codec = self._folder.codec(self._folder.sealing())
            if not is_current():  # Asked after the codec was chosen, so that it is this history's.
                return None
            if tail and self._whole.exists():
                saved = _Tail(state.history, stamp, tail, REVISION)
                write_atomically(self._tail, codec.pack(saved, compress=False), durable=False)
                return projection
            whole = _Whole(state.history, stamp, state.seq, state.pack(), REVISION)
            write_atomically(self._whole, codec.pack(whole, compress=False), durable=False)
            self._tail.unlink(missing_ok=True)
            return Projection(state, stamp, ())
        return None
