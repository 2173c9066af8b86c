"""Where the entries are kept: in a folder, in a bucket, or for a dry run in memory."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, Protocol

from curator.errors import Conflict
from curator.model import Batch, Entry
from curator.store.sealing import Sealing


class Contents(NamedTuple):
    """All that a store holds, and how it is sealed."""

    sealing: Sealing | None
    entries: Iterable[Entry]
    batches: Iterable[Batch]


class Rewritten(Conflict):
    def __init__(self) -> None:
        super().__init__("The store was rewritten while this ran.", "Run it again.")


class Journal(Protocol):
    # Whose entries these are, where a team shares the journal.
    author: str
    # For so many seconds a reader makes do with its last look.
    pause: float
    # A larger commit is cut into several entries, so that reading one change stays cheap. None where they would
    # not land together.
    changes_in_an_entry: int | None

    def history(self) -> str:
        """Names the history, and changes when it is rewritten. Empty if none is kept. It never waits for a network."""

    def stamp(self) -> str:
        """Changes with every commit."""

    def read(self, after: int) -> Iterator[Entry]:
        """Raises Rewritten if another machine has replaced the history; the next call reads the new one."""

    def pick(self, numbers: Sequence[int]) -> list[Entry]:
        """In order."""

    def writing(self) -> AbstractContextManager[None]:
        """Keeps this machine's other writers out. What follows is called within it."""

    def append(self, entries: Sequence[Entry]) -> bool:
        """Returns once they are durable. False if another machine took their place first."""

    def rewrite(self, contents: Contents, after: int | None) -> None:
        """Put these in the place of the whole store, in one step. Raises Conflict if there are entries past `after`."""


class MemoryJournal:
    author = ""
    pause = 0.0
    changes_in_an_entry: int | None = None

    def __init__(self) -> None:
        self._entries: dict[int, Entry] = {}

    def history(self) -> str:
        return ""

    def stamp(self) -> str:
        return str(len(self._entries))

    def read(self, after: int) -> Iterator[Entry]:
        return (entry for entry in self._entries.values() if entry.seq > after)

    def pick(self, numbers: Sequence[int]) -> list[Entry]:
        return [self._entries[seq] for seq in sorted(numbers) if seq in self._entries]

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def append(self, entries: Sequence[Entry]) -> bool:
        self._entries.update((entry.seq, entry) for entry in entries)
        return True

    def rewrite(self, contents: Contents, after: int | None) -> None:
        self._entries = {entry.seq: entry for entry in contents.entries}
