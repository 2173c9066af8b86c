"""Where a ledger's files are."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from curator.store import lance


class Place(Protocol):
    @property
    def folder(self) -> Path | None:
        """None where it is not on this machine, so that no file lock protects it."""

    def connect(self) -> Any: ...

    def stamp(self, name: str) -> str: ...

    def synced(self, name: str) -> AbstractContextManager[None]: ...

    def compact(self, table: Any, name: str, seq: int, rows_per_fragment: int) -> None:
        """If it is due."""


class Folder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def connect(self) -> Any:
        return lance.connect(self.folder)

    def stamp(self, name: str) -> str:
        return lance.stamp(self._path(name))

    def synced(self, name: str) -> AbstractContextManager[None]:
        return lance.synced(self._path(name))

    def compact(self, table: Any, name: str, seq: int, rows_per_fragment: int) -> None:
        if len(lance.manifests(self._path(name))) > lance.COMPACT_EVERY:
            lance.compact(table, self._path(name), rows_per_fragment)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.lance"
