"""The journal in the store's own folder."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from curator.model import Entry
from curator.store import lance
from curator.store.folder import StoreFolder
from curator.store.journal import Contents


class FolderJournal:
    author = ""
    pause = 0.0
    changes_in_an_entry: int | None = 500

    def __init__(self, folder: StoreFolder) -> None:
        self._folder = folder

    def history(self) -> str:
        header = self._folder.follow()
        return header.id if header else ""

    def stamp(self) -> str:
        header = self._folder.header()
        return self._folder.ledger(header.journal).stamp() if header else ""

    def read(self, after: int) -> Iterator[Entry]:
        if header := self._folder.header():
            rows = self._folder.ledger(header.journal).read(after)
            yield from self._folder.codec(header.sealing).unpack_rows(rows, Entry)

    def pick(self, numbers: Sequence[int]) -> list[Entry]:
        if not (header := self._folder.header()):
            return []
        rows = self._folder.ledger(header.journal).pick(numbers)
        return list(self._folder.codec(header.sealing).unpack_rows(rows, Entry))

    def writing(self) -> AbstractContextManager[None]:
        lance.preload()  # Not while others wait for the lock.
        return self._folder.writing()

    def append(self, entries: Sequence[Entry]) -> bool:
        header = self._folder.create()
        self._folder.sweep()
        return self._folder.ledger(header.journal).append(list(self._folder.codec(header.sealing).pack_rows(entries)))

    def rewrite(self, contents: Contents, after: int | None) -> None:
        self._folder.rewrite(contents)
