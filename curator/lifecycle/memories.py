"""Making, finding and retiring a memory. All pure."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from urllib.parse import quote, unquote

from msgspec.structs import replace

from curator.errors import BadUsage, NotFound
from curator.model import Category, Memory, Receipt, Status
from curator.redact import redact
from curator.store.state import State
from curator.text import digest, one_line, shorten, slugify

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


def with_free_slug(memory: Memory, state: State, pending: Mapping[str, Memory] | None = None) -> Memory:
    """The memory under a URI that no other has."""
    holder = state.derive(Memory, _by_uri).get(memory.uri)
    if (holder and holder.id != memory.id) or any(
        m.uri == memory.uri and m.id != memory.id for m in (pending or {}).values()
    ):
        return replace(memory, slug=f"{memory.slug}-{memory.id[:6]}")
    return memory


def twin_of(memory: Memory, state: State) -> Memory | None:
    """A live memory of the same project with the same text."""
    text = memory.text.casefold().rstrip(".")
    others = state.memories_of(memory.project)
    return next((other for other in others if other.live and other.text.casefold().rstrip(".") == text), None)


def retired(memory: Memory, at: datetime, successor: Memory | None = None) -> Memory:
    if successor:
        return replace(memory, status=Status.SUPERSEDED, superseded_by=successor.id, retired_at=at)
    return replace(memory, status=Status.FORGOTTEN, retired_at=at)


def uri_parts(ref: str) -> list[str] | None:
    found = re.fullmatch(r"(?:byheart|rememora)://(.*?)/*", ref.strip(), re.I | re.S)
    return [unquote(part) for part in found[1].split("/")] if found else None


def find(state: State, ref: str) -> Memory:
    """By id, a unique prefix of one, or URI."""
    if (parts := uri_parts(ref)) is not None:
        if len(parts) > 1 and parts[0] == "projects":
            parts[1] = quote(parts[1], safe="", errors="replace")
        found = [memory] if (memory := state.derive(Memory, _by_uri).get("byheart://" + "/".join(parts))) else []
    elif (prefix := ref.strip().lower()) in state[Memory]:
        found = [state[Memory][prefix]]
    else:
        found = [memory for key, memory in state[Memory].items() if prefix and key.startswith(prefix)]
    if not found:
        raise NotFound(f"There is no memory {shorten(ref, 200)!r}.", "`byheart list` and `byheart search` show ids.")
    if len(found) > 1:
        some = ", ".join(memory.id for memory in found[:3])
        raise NotFound(f"{len(found)} ids start with {ref!r}, such as {some}.", "Give more of the id.")
    return found[0]


def _by_uri(memories: Mapping[str, Memory]) -> dict[str, Memory]:
    return {memory.uri: memory for memory in memories.values()}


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
