"""Each tool's record as an Item. Each function raises Skip."""

from collections.abc import Callable, Mapping

from curator.language.text import well_formed
from curator.model import Fact
from curator.store.finding import uri_parts
from pipelines.imports.item import GLOBAL, Fields, Item, Skip

# By id, the names of the nodes or the categories that an export lists beside its records.
Names = Mapping[str, str]
_NO_NAMES: Names = {}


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
        id=record.text("id", "uri"),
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
        id=record.text("id"),
        category=extra.category("category"),
        project=extra.text("project") or None,
        tags=record.tags("categories") + extra.tags("tags"),
        said_at=record.moment("created_at"),
        session=record.text("run_id"),
    )


def zep(record: Fields, names: Names = _NO_NAMES) -> Item:
    """An edge that was invalidated is history, not truth. One whose nodes have no names is only its sentence."""
    subject, target = (
        record.text(f"{end}_node_name", f"{end}_name")
        or record.inner(f"{end}_node").text("name")
        or names.get(record.text(f"{end}_node_uuid"), "")
        for end in ("source", "target")
    )
    return Item(
        record.text("fact"),
        id=record.text("uuid"),
        fact=Fact(subject, record.text("name") or "states", target) if subject and target else None,
        said_at=record.moment("valid_at", "created_at"),
        until=record.moment("invalid_at", "expired_at"),
    )


def openmemory(record: Fields, names: Names = _NO_NAMES) -> Item:
    """Two tools have this name: mem0's has a state, and VibeCody's a sector and a salience."""
    if record.flag("encrypted"):
        raise Skip("it is encrypted; export it in plain text")
    state = "deleted" if record.text("deleted_at") else record.text("state").lower()
    categories = tuple(names[key] for key in record.tags("category_ids") if key in names)
    return Item(
        record.text("content"),
        id=record.text("id"),
        category=record.category("sector"),
        location=record.text("project_id"),
        tags=record.tags("tags", "categories") + categories,
        importance=record.share("salience"),
        pinned=record.flag("pinned"),
        said_at=record.moment("created_at"),
        session=record.text("session_id"),
        left_out=f"it was {state}" if state in ("deleted", "archived", "paused") else "",
    )


def claude_mem(record: Fields) -> Item:
    """It names a worktree `parent/worktree`, and notes the parent apart only once the branch is merged."""
    if record.text("type").lower() == "sensitive" or record.flag("sensitive"):
        raise Skip("it is marked sensitive")
    facts, title = "\n".join(f"- {well_formed(str(fact))}" for fact in record.entries("facts")), record.text("title")
    project = record.text("merged_into_project", "project").partition("/")[0]
    return Item(
        ". ".join(filter(None, (title.rstrip("."), record.text("subtitle")))) or record.text("text", "narrative"),
        id=record.text("id"),
        name=title,
        detail=f"{record.text('narrative', 'text')}\n{facts}".strip(),
        category=record.category("type"),
        project=None if project in ("", "unknown-project") else project,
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
        id=record.text("id"),
        name=record.text("name"),
        detail=record.text("detail"),
        category=record.category("type"),
        project=record.text("project") or None,
        tags=record.tags("tags"),
        importance=record.share("salience"),
        pinned=record.flag("pinned"),
        in_group=record.text("scope").lower() == "group",
        said_at=record.moment("created", "date", "updated"),
        session=record.text("origin_session_id"),
    )


BY_FORMAT: dict[str, Callable[[Fields], Item]] = {
    "rememora": rememora,
    "mem0": mem0,
    "zep": zep,
    "openmemory": openmemory,
    "claude-mem": claude_mem,
    "mempalace": mempalace,
}
