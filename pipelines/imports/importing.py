"""One import: redacted, without duplicates, and in one commit."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
from msgspec.structs import replace

from curator.config import Config
from curator.errors import BadUsage
from curator.index.indexes import Indexes
from curator.language.redaction import redact
from curator.language.text import digest
from curator.lifecycle.category import guess
from curator.lifecycle.saving import clean_tags
from curator.model import (
    Action,
    Category,
    Change,
    Fact,
    Memory,
    Origin,
    Passage,
    Project,
    Run,
    Setting,
    Source,
    Speaker,
    Status,
)
from curator.model.making import new_memory
from curator.model.memory import NOTE_KEEPERS, OTHER_TOOLS
from curator.model.requests import Scope
from curator.model.setting import IMPORTED
from curator.model.views import MemoryView
from curator.store.state import State
from curator.store.store import Store
from pipelines.imports import own
from pipelines.imports.context import in_context
from pipelines.imports.document import Document, Opened
from pipelines.imports.item import Item, Skip
from pipelines.imports.placing import Placing
from pipelines.imports.reconciling import Said, reconcile, words_of
from pipelines.imports.report import Imported, Skipped
from pipelines.ingest import require_archive
from pipelines.passages import passage, pieces

_EMBEDDED_AT_ONCE = 2000
# Below the least that the local judge gives to the person's words, 0.45.
_SECONDHAND_IMPORTANCE = 0.4


def import_into(
    store: Store,
    indexes: Indexes | None,
    config: Config,
    *,
    opened: Opened,
    scope: Scope | None,
    run: Run | None = None,
) -> Imported:
    """Records that name no project go to the scope's, or with none are global.

    With no indexes, as for a scratch store, passages are only counted.
    """
    run, now = run or Run.new("import"), store.clock()
    report = Imported(run.id, opened.format, warnings=list(opened.warnings))
    is_named = scope is not None and scope.project is not None and len(opened.folders) < 2
    placing = Placing(store, config.privacy, scope, default_was_named=is_named)
    history, passages = own.read(opened.own) if opened.format == "byheart" else ([], [])
    read = [(document, _take(document, placing, report, passages=passages, now=now)) for document in opened.documents]
    report.warnings += [
        f"A folder of Claude Code's notes has gone, so they went to {name}. `byheart project merge` moves them."
        for name in sorted(placing.guessed - store.read()[Project].keys())
    ]
    if passages and indexes:
        require_archive(config.archive)
        report.passages = indexes.archive.add([replace(p, origin=p.origin or IMPORTED + run.id) for p in passages])
    else:
        report.passages = len(passages)

    def decide(state: State) -> list[Change]:
        restored = list(own.unknown(state, history))
        outcome = reconcile(state, read, folders=opened.folders, default=placing.default, now=now)
        brought = _memories_in(restored)
        report.memories = [MemoryView.of(memory) for memory in (*brought, *outcome.added)]
        report.retired = [MemoryView.of(memory) for memory in outcome.retired]
        report.added, report.replaced, report.updated = len(report.memories), len(report.retired), outcome.updated
        report.duplicates = outcome.duplicates + len(_memories_in(history)) - len(brought)
        report.duplicates += len(passages) - report.passages
        changes = restored + outcome.changes
        if report.passages:
            changes.append(Change(Setting(IMPORTED + run.id, ""), Action.IMPORTED))
        return _enrolled(state, placing, changes, passages) + changes

    added = [memory for memory in _memories_in(store.commit(run, decide)) if memory.live]
    if added and indexes:
        indexes.vectors.fill(added, _EMBEDDED_AT_ONCE if len(added) <= _EMBEDDED_AT_ONCE else 0)
    return report


def _take(
    document: Document, placing: Placing, report: Imported, *, passages: list[Passage], now: datetime
) -> list[Said]:
    """Its memories. Its passages are added to those given, and what is left out to the report."""
    said = []
    for name, item in document.items:
        try:
            if item.left_out:
                raise Skip(item.left_out)
            owner = placing.owner(item)
            if item.is_passage:
                passages += _passages(item, owner, document.tool, now)
            else:
                memory = _memory(item, owner, document.tool, now)
                # Never of words that were redacted: even a digest could give a short secret away.
                is_plain = memory.text.endswith(item.text)
                record = digest(item.id or words_of(item.text if is_plain else memory.text))
                origin = Origin(document.tool, document.path, record, not item.names_its_project)
                said.append(Said(memory, origin, words_of(item.text if is_plain else redact(item.text))))
        except (Skip, BadUsage) as reason:
            report.skipped.append(Skipped(name, redact(reason.cause if isinstance(reason, BadUsage) else str(reason))))
    return said


def _memories_in(changes: Sequence[Change]) -> list[Memory]:
    """The last version of each."""
    return list({c.record.id: c.record for c in changes if isinstance(c.record, Memory)}.values())


def _enrolled(state: State, placing: Placing, changes: Sequence[Change], passages: Sequence[Passage]) -> list[Change]:
    owners = {memory.project for memory in _memories_in(changes)} | {p.project for p in passages}
    known = {*state[Project], *(c.record.name for c in changes if isinstance(c.record, Project))}
    new = sorted(name for name in owners if name and name not in known)
    return [Change(placing.projects.get(name) or Project(name), Action.SEEN) for name in new]


def _memory(item: Item, project: str | None, tool: str, now: datetime) -> Memory:
    if not item.text:
        raise Skip("it has no text")
    memory = new_memory(
        in_context(item, project),
        Category.ENTITY,
        project,
        now,
        name=item.name,
        detail=item.detail,
        said_at=item.said_at,
        identity=f"{tool}:{item.said_at if tool == 'zep' else ''}",
    )
    usual = _SECONDHAND_IMPORTANCE if tool in OTHER_TOOLS else memory.importance
    return replace(
        memory,
        category=item.category or guess(memory.text),
        created_at=item.said_at or now,
        status=Status.SUPERSEDED if item.until and item.until <= now else Status.ACTIVE,
        retired_at=item.until if item.until and item.until <= now else None,
        importance=usual if item.importance is None else item.importance,
        tags=clean_tags(item.tags),
        pinned=item.pinned and tool not in NOTE_KEEPERS,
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
