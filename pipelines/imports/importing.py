"""One import: redacted, without duplicates, and in one commit."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec.structs import replace

from curator.config import ArchiveConfig
from curator.errors import BadUsage, ByheartError
from curator.index.indexes import Indexes
from curator.language.redaction import redact
from curator.lifecycle.category import guess
from curator.lifecycle.saving import clean_tags
from curator.model import (
    Action,
    Category,
    Change,
    Fact,
    Handoff,
    Link,
    Memory,
    Passage,
    Project,
    Recap,
    Run,
    Session,
    Setting,
    Source,
    Speaker,
    Status,
)
from curator.model.making import new_memory
from curator.model.requests import Scope
from curator.model.setting import IMPORTED
from curator.store import projects
from curator.store.finding import with_free_slug
from curator.store.state import State
from curator.store.store import Store
from pipelines.export import VERSION, Export
from pipelines.imports import records
from pipelines.imports.item import GLOBAL, Fields, Item, Skip
from pipelines.imports.sources import Opened
from pipelines.ingest import require_archive
from pipelines.passages import passage, pieces

_EMBEDDED_AT_ONCE = 2000
_TEXT_FIELDS = frozenset(
    """text detail name quote prompted_by tags reason summary working_state intent goal last_prompt outcome left
    sections fact""".split()
)


class Skipped(msgspec.Struct, frozen=True):
    record: str
    reason: str


class Imported(msgspec.Struct):
    """`duplicates` were there already. `skipped` could not be taken."""

    run: str
    format: str
    added: int = 0
    passages: int = 0
    duplicates: int = 0
    skipped: list[Skipped] = []
    warnings: list[str] = []


def import_into(
    store: Store, indexes: Indexes | None, config: ArchiveConfig, *, opened: Opened, scope: Scope | None
) -> Imported:
    """Records that name no project go to the scope's, or with none are global.

    With no indexes, as for a scratch store, passages are only counted.
    """
    run, state, now = Run.new("import"), store.read(), store.clock()
    report = Imported(run.id, opened.format, warnings=list(opened.warnings))
    default = projects.choose(state, scope.project, scope.folder) if scope else None
    memories: list[Memory] = []
    history, passages = _own(opened.own) if opened.format == "byheart" else ([], [])
    for name, record in opened.records:
        try:
            fields = Fields(record)
            item = records.note(fields) if opened.as_notes else records.BY_FORMAT[opened.format](fields)
            owner = _owner(state, item, fields.text("claude_folder"), default)
            if item.is_passage:
                passages += _passages(item, owner, opened.format, now)
            else:
                memories.append(_memory(item, owner, opened.format, now))
        except (Skip, BadUsage) as reason:
            report.skipped.append(Skipped(name, redact(reason.cause if isinstance(reason, BadUsage) else str(reason))))

    if passages and indexes:
        require_archive(config)
        report.passages = indexes.archive.add([replace(p, origin=p.origin or IMPORTED + run.id) for p in passages])
    else:
        report.passages = len(passages)

    def decide(state: State) -> list[Change]:
        changes = list(_unknown_history(state, history)) + [
            Change(m, Action.IMPORTED, opened.format) for m in _unknown(state, memories)
        ]
        ids = [
            {change.record.key for change in some if isinstance(change.record, Memory)} for some in (changes, history)
        ]
        report.added, report.duplicates = (
            len(ids[0]),
            len(memories) + len(ids[1]) - len(ids[0]) + len(passages) - report.passages,
        )
        owners = {c.record.project for c in changes if isinstance(c.record, Memory)} | {p.project for p in passages}
        new = owners - {None, *state[Project], *(c.record.name for c in changes if isinstance(c.record, Project))}
        enrolled = [
            Change(default if default and default.name == name else Project(name or ""), Action.SEEN)
            for name in sorted(new, key=str)
        ]
        if report.passages:
            changes.append(Change(Setting(IMPORTED + run.id, ""), Action.IMPORTED))
        return enrolled + changes

    added = [change.record for change in store.commit(run, decide) if isinstance(change.record, Memory)]
    if added and indexes:
        indexes.vectors.fill(added, _EMBEDDED_AT_ONCE if len(added) <= _EMBEDDED_AT_ONCE else 0)
    return report


def _owner(state: State, item: Item, claude_folder: str, default: Project | None) -> str | None:
    if item.project:
        return None if item.project == GLOBAL else projects.named(state, item.project).name
    if claude_folder:  # Claude Code's name for a folder cannot be decoded, but a known folder can be encoded.
        for project in state[Project].values():
            if any(re.sub(r"[\W_]", "-", path) == claude_folder for path in (*project.paths, *project.roots)):
                return project.name
    return default.name if default else None


def _memory(item: Item, project: str | None, tool: str, now: datetime) -> Memory:
    if not item.text:
        raise Skip("it has no text")
    identity = f"{tool}:{item.said_at if item.fact else ''}"
    memory = new_memory(
        item.text,
        Category.ENTITY,
        project,
        now,
        name=item.name,
        detail=item.detail,
        said_at=item.said_at,
        identity=identity,
    )
    return replace(
        memory,
        category=item.category or guess(memory.text),
        created_at=item.said_at or now,
        status=Status.SUPERSEDED if item.until and item.until <= now else Status.ACTIVE,
        retired_at=item.until if item.until and item.until <= now else None,
        importance=0.5 if item.importance is None else item.importance,
        tags=clean_tags(item.tags),
        pinned=item.pinned,
        in_group=item.in_group and project is not None,
        source=Source(tool, redact(item.session) or None),
        fact=Fact(*map(redact, msgspec.structs.astuple(item.fact))) if item.fact else None,
    )


def _passages(item: Item, project: str | None, tool: str, now: datetime) -> list[Passage]:
    if not (text := redact(item.text).strip()):
        raise Skip("it has no text")
    return [
        passage(piece, project, item.said_at or now, Source(tool, item.session or None), Speaker.DOCUMENT)
        for piece in pieces(text)
    ]


def _unknown(state: State, memories: list[Memory]) -> Iterator[Memory]:
    """A text that was forgotten here counts as known, so that an import does not bring it back."""

    def sameness(memory: Memory) -> tuple[object, ...]:
        return memory.project, memory.text.casefold().rstrip("."), memory.retired_at if memory.fact else None

    known, uris = set(map(sameness, state[Memory].values())), set()
    for memory in memories:
        if memory.id not in state[Memory] and sameness(memory) not in known:
            known.add(sameness(memory))
            memory = (
                replace(memory, slug=f"{memory.slug}-{memory.id[:6]}")
                if memory.uri in uris
                else with_free_slug(memory, state)
            )
            uris.add(memory.uri)
            yield memory


def _own(value: Any) -> tuple[list[Change], list[Passage]]:
    try:
        if value["version"] > VERSION:
            raise ByheartError("The export is from a newer byheart.", "Upgrade, then import it.")
        export = msgspec.convert(_redacted({**value, "memories": []}, False), Export)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise ByheartError(
            f"It is not a whole byheart export: {error}.", "Export it again with --format json."
        ) from None
    return [
        c for c in export.history if isinstance(c.record, Memory | Link | Project | Session | Recap | Handoff)
    ], export.passages


def _redacted(value: Any, is_text: bool) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, is_text or key in _TEXT_FIELDS) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, is_text) for item in value]
    return redact(value) if is_text and isinstance(value, str) else value


def _unknown_history(state: State, history: list[Change]) -> Iterator[Change]:
    """For each record, the versions after the one that is here. One that has gone its own way here is left alone."""
    starts: dict[tuple[type, str], int] = {}
    for i, change in enumerate(history):
        key, here = (type(change.record), change.record.key), state[type(change.record)].get(change.record.key)
        starts.setdefault(key, len(history) if here else 0)
        if here == change.record or (change.removed and here is None and state.seq):
            starts[key] = i + 1
    return (change for i, change in enumerate(history) if i >= starts[type(change.record), change.record.key])
