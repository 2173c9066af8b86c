"""What an import did."""

from msgspec import Struct

from curator.model.views import MemoryView


class Skipped(Struct, frozen=True):
    record: str
    reason: str


class Imported(Struct):
    """`duplicates` were there already, and `updated` of them changed in more than their text.

    `skipped` could not be taken. `memories` were added, and the `retired` are no longer in their file.
    """

    run: str
    format: str
    added: int = 0
    passages: int = 0
    duplicates: int = 0
    updated: int = 0
    replaced: int = 0
    skipped: list[Skipped] = []
    warnings: list[str] = []
    memories: list[MemoryView] = []
    retired: list[MemoryView] = []
