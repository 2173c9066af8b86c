"""One file that was read for importing, and all that one import reads."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

from pipelines.imports.item import Fields, Item, Skip

# As its tool wrote it, or already an Item.
Record = object


@dataclass(frozen=True)
class Document:
    tool: str
    # Each with a name for the report.
    items: tuple[tuple[str, Item], ...] = ()
    # What names the file from one import to the next. A pipe has nothing.
    path: str = ""
    # What it lacks may be on another page, or could not be read.
    is_partial: bool = False
    # The texts that an earlier release made of it, where they are not the items'.
    former: tuple[str, ...] = ()

    @classmethod
    def of(cls, tool: str, records: Iterable[tuple[str, Record]], convert: Callable[[Fields], Item]) -> Self:
        items = []
        for name, record in records:
            try:
                items.append((name, record if isinstance(record, Item) else convert(Fields(record))))
            except Skip as reason:
                items.append((name, Item("", left_out=str(reason))))
        return cls(tool, tuple(items))


@dataclass(frozen=True)
class Opened:
    format: str
    documents: tuple[Document, ...] = ()
    # All the Markdown in these was read, so a file of theirs that is not among the documents has gone.
    folders: tuple[str, ...] = ()
    # byheart's own export, parsed.
    own: Any = None
    warnings: tuple[str, ...] = ()
