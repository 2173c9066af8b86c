"""Making, merging and retiring a memory. All pure."""

import re
from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace

from curator.errors import BadUsage
from curator.language.redaction import redact
from curator.language.text import digest, one_line, shorten, slugify
from curator.model import Category, Memory, Receipt, Status

LONGEST_NAME = 60
LONGEST_TEXT = 2000
LONGEST_DETAIL = 100_000
_FULL_RECEIPTS = 12


def new_memory(
    text: str,
    category: Category,
    project: str | None,
    now: datetime,
    *,
    name: str | None = None,
    detail: str | None = None,
    said_at: datetime | None = None,
    identity: str | None = None,
) -> Memory:
    """A redacted memory. The same `identity` and text always give the same id."""
    if max(len(text), len(detail or "")) > LONGEST_DETAIL:
        raise BadUsage(f"A memory holds at most {LONGEST_DETAIL:,} characters.", "Save the part that matters.")
    text, detail = redact(text).strip(), redact(detail or "").strip()
    if not text:
        raise BadUsage("There is no text to remember.", "Give some, outside any <private> tags.")
    if len(text) > LONGEST_TEXT:
        text, detail = shorten(text, 400), f"{text}\n\n{detail}".strip()
    name = shorten(one_line(redact(name or "")), 2 * LONGEST_NAME) or _name(text)
    key = digest(project, text, identity or now.isoformat())
    return Memory(key, slugify(name) or key, name, text, category, project, now, said_at or now, detail=detail or None)


def retired(memory: Memory, at: datetime, successor: Memory | None = None) -> Memory:
    if successor:
        return replace(memory, status=Status.SUPERSEDED, superseded_by=successor.id, retired_at=at)
    return replace(memory, status=Status.FORGOTTEN, retired_at=at)


def reopened(memory: Memory) -> Memory:
    return replace(memory, status=Status.ACTIVE, superseded_by=None, retired_at=None)


def _name(text: str) -> str:
    first = re.split(r"(?<=[.!?;。])\s", one_line(text), maxsplit=1)[0]
    return shorten(first.rstrip(".。"), LONGEST_NAME)


def with_receipts(memory: Memory, more: Iterable[Receipt]) -> Memory:
    """One for each turn. Past a few, only those that add a session to the count, and without what led up to them."""
    receipts = list(memory.receipts)
    for receipt in more:
        if len(receipts) < _FULL_RECEIPTS:
            if all(receipt.turn != other.turn for other in receipts):
                receipts.append(receipt)
        elif all(receipt.source != other.source for other in receipts):
            receipts.append(replace(receipt, quote=receipt.quote[:120], origin="", prompted_by=""))
    return replace(memory, receipts=tuple(receipts))


def merged(kept: Memory, gone: Memory) -> Memory:
    """With every source's evidence."""
    receipts, tags = (tuple(dict.fromkeys(getattr(kept, name) + getattr(gone, name))) for name in ("receipts", "tags"))
    detail = "\n\n".join(dict.fromkeys(filter(None, (kept.detail, gone.detail)))) or None
    return replace(kept, receipts=receipts, tags=tags, detail=detail, importance=max(kept.importance, gone.importance))


def may_follow_a_branch(memory: Memory) -> bool:
    """A fact about code does. The person's preferences hold at once."""
    from curator.code import names_in

    return bool(memory.project and memory.category is not Category.PREFERENCE and names_in(memory.text))
