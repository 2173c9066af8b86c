"""Where a ledger's files are."""

from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, Protocol

from curator.files import write_atomically
from curator.store import lance


class Place(Protocol):
    def connect(self) -> Any: ...

    def stamp(self, name: str) -> str:
        """Changes with every commit. Empty if there is no such table."""

    def synced(self, name: str) -> AbstractContextManager[None]:
        """What is written within is durable at its end."""

    def insert(self, table: Any, rows: Any) -> bool:
        """False if one of their numbers is taken."""

    def highest(self, name: str) -> int:
        """The last number that was appended, if that is known apart from the table."""

    def tidy(self, table: Any, name: str, seq: int) -> None:
        """After an append."""


class LocalPlace:
    """A folder on this machine, whose writers hold a lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def connect(self) -> Any:
        return lance.connect(self._folder)

    def stamp(self, name: str) -> str:
        return lance.stamp(self._path(name))

    def synced(self, name: str) -> AbstractContextManager[None]:
        return lance.synced(self._path(name))

    def insert(self, table: Any, rows: Any) -> bool:
        table.add(rows)
        return True

    def highest(self, name: str) -> int:
        with suppress(OSError, ValueError):
            return int((self._path(name) / "highest").read_text())
        return 0

    def tidy(self, table: Any, name: str, seq: int) -> None:
        # Without it, losing the newest manifest would go unnoticed.
        write_atomically(self._path(name) / "highest", str(seq).encode(), durable=False)
        if len(lance.manifests(self._path(name))) > lance.COMPACT_EVERY:
            lance.compact(table, self._path(name), lance.LEDGER_FRAGMENT)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.lance"
