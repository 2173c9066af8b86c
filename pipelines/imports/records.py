"""Each tool's record as an Item. Each function raises Skip."""

import json
from collections.abc import Callable
from contextlib import suppress

from curator.model import Fact
from curator.store.finding import uri_parts
from pipelines.imports.item import GLOBAL, Fields, Item, Skip


def rememora(record: Fields) -> Item:
    if record.text("context_type").lower() not in ("", "memory"):
        raise Skip(f"it is a {record.text('context_type')[:20]}, not a memory")
    if record.text("superseded_by"):
        raise Skip("it was superseded")
    place = uri_parts(record.text("uri")) or []
    content = record.text("content", "overview", "abstract")
    text = content if len(content) <= 400 else record.text("abstract", "overview") or content
    return Item(
        text,
        name=record.text("name"),
        detail=content if content != text else "",
        category=record.category("category"),
        project=place[1]
        if len(place) > 1 and place[0].lower() == "projects"
        else GLOBAL
        if place[:1] == ["global"]
        else None,
        tags=record.tags("tags"),
        importance=record.share("importance"),
        said_at=record.moment("created_at"),
        session=record.text("source_session"),
    )


def mem0(record: Fields) -> Item:
    extra = record.inner("metadata")
    return Item(
        record.text("memory", "text", "data"),
        category=extra.category("category"),
        project=extra.text("project") or None,
        tags=record.tags("categories") + extra.tags("tags"),
        said_at=record.moment("created_at"),
        session=record.text("run_id"),
    )


def zep(record: Fields) -> Item:
    """An edge that was invalidated is history, not truth."""
    text = record.text("fact")
    ends = (record.text(f"{end}_node_name", f"{end}_name") for end in ("source", "target"))
    fact = Fact(
        next(ends) or record.text("source_node_uuid") or "?", record.text("name") or "states", next(ends) or text
    )
    return Item(
        text,
        fact=fact,
        said_at=record.moment("valid_at", "created_at"),
        until=record.moment("invalid_at", "expired_at"),
    )


def openmemory(record: Fields) -> Item:
    """Two tools have this name: mem0's has a state, and VibeCody's a sector and a salience."""
    if record.text("state").lower() in ("deleted", "archived") or record.text("deleted_at"):
        raise Skip(f"it was {record.text('state').lower() or 'deleted'}")
    if record.flag("encrypted"):
        raise Skip("it is encrypted; export it in plain text")
    return Item(
        record.text("content"),
        category=record.category("sector"),
        project=record.text("project_id") or None,
        tags=record.tags("tags", "categories"),
        importance=record.share("salience"),
        pinned=record.flag("pinned"),
        said_at=record.moment("created_at"),
        session=record.text("session_id"),
    )


def claude_mem(record: Fields) -> Item:
    if record.text("type").lower() == "sensitive" or record.flag("sensitive"):
        raise Skip("it is marked sensitive")
    facts = ""
    with suppress(ValueError, TypeError):
        facts = "\n".join(f"- {fact}" for fact in json.loads(record.text("facts")))
    title = record.text("title")
    return Item(
        ". ".join(filter(None, (title.rstrip("."), record.text("subtitle")))) or record.text("text", "narrative"),
        name=title,
        detail=f"{record.text('narrative', 'text')}\n{facts}".strip(),
        category=record.category("type"),
        project=record.text("project") or None,
        tags=record.tags("concepts"),
        said_at=record.moment("created_at", "created_at_epoch"),
        session=record.text("memory_session_id", "sdk_session_id"),
    )


def mempalace(record: Fields) -> Item:
    project, at = record.text("wing") or None, record.moment("filed_at")
    return Item(
        record.text("chroma:document"), project=project, said_at=at, session=record.text("source_file"), is_passage=True
    )


def note(record: Fields) -> Item:
    """What pipelines.imports.markdown makes of a file."""
    return Item(
        record.text("text"),
        name=record.text("name"),
        detail=record.text("detail"),
        category=record.category("type"),
        project=record.text("project") or None,
        tags=record.tags("tags"),
        importance=record.share("salience"),
        pinned=record.flag("pinned"),
        in_group=record.text("scope").lower() == "group",
        said_at=record.moment("created", "date", "updated"),
    )


BY_FORMAT: dict[str, Callable[[Fields], Item]] = {
    "rememora": rememora,
    "mem0": mem0,
    "zep": zep,
    "openmemory": openmemory,
    "claude-mem": claude_mem,
    "mempalace": mempalace,
}
