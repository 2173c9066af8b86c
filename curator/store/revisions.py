"""Old and new byhearts in one journal.

A change is a record's whole value, so a writer leaves out the fields that it does not know. Each entry says which
revision wrote it, and a reader that knows more keeps those fields as they were.
"""

from typing import TypeVar

from msgspec.structs import replace

from curator.errors import ByheartError
from curator.model import (
    Entry,
    Handoff,
    Judged,
    Memory,
    Project,
    Recap,
    Receipt,
    Record,
    Session,
    Submission,
    Watermark,
)
from curator.model.record import Value

V = TypeVar("V", bound=Value)

# What each revision added. The first release is revision 0.
ADDED: list[dict[type[Value], tuple[str, ...]]] = [
    {
        Memory: ("remedy", "judge", "confidence", "dismissed", "retired_on", "origins", "asks"),
        Project: ("first_commit",),
        Receipt: ("undated", "withdraws", "folder", "outworded"),
        Judged: ("judge", "set_aside"),
        Handoff: ("branch", "checkout"),
        Session: ("branch", "checkout"),
        Recap: ("branch", "checkout"),
        Submission: ("remarks",),
        Watermark: ("records", "unknown", "doubt"),
    },
]
REVISION = len(ADDED)


def with_later_fields(record: Record, before: Record | None, revision: int) -> Record:
    if before is None or revision >= REVISION:
        return record
    if isinstance(record, Memory) and isinstance(before, Memory):
        known = {(receipt.turn, receipt.quote): receipt for receipt in before.receipts}
        receipts = (_completed(r, known.get((r.turn, r.quote), r), revision) for r in record.receipts)
        record = replace(record, receipts=tuple(receipts))
    return _completed(record, before, revision)


def understood(entry: Entry) -> Entry:
    """Raises if writing the entry out again would drop something."""
    if entry.revision > REVISION:
        raise ByheartError("A newer byheart has written to this store.", "Upgrade byheart. Nothing was changed.")
    return entry


def _completed(value: V, before: Value, revision: int) -> V:
    names = (name for added in ADDED[revision:] for name in added.get(type(value), ()))
    return replace(value, **{name: getattr(before, name) for name in names if not getattr(value, name)})
