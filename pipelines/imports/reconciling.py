"""What files say now against what they said before. All pure."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product

from msgspec.structs import replace

from curator.errors import BadUsage
from curator.language.redaction import redact
from curator.language.text import digest
from curator.lifecycle.runs import is_undone
from curator.model import BY_HAND, Action, Category, Change, Memory, Origin, Project, Status
from curator.model.making import new_memory, retired
from curator.model.memory import OTHER_TOOLS
from curator.store.finding import with_free_slug
from curator.store.state import COMMITS_BY_RECORD, State, address
from curator.store.table import Index
from pipelines.imports import markdown, phrasing
from pipelines.imports.document import Document

_BY_FOLDER = Index(Memory, lambda memory: {os.path.dirname(origin.path) for origin in memory.origins})
_IMPORTERS = OTHER_TOOLS | {"markdown"}
# What follows the file while the text stays the same.
_REFRESHED = ("name", "detail", "tags", "importance", "fact", "status", "retired_at")


@dataclass(frozen=True)
class Said:
    """A memory as a file has it now. `words` are those of the record alone, without its context."""

    memory: Memory
    origin: Origin
    words: str


@dataclass
class Outcome:
    changes: list[Change] = field(default_factory=list)
    added: list[Memory] = field(default_factory=list)
    retired: list[Memory] = field(default_factory=list)
    updated: int = 0
    duplicates: int = 0


def reconcile(
    state: State,
    read: Sequence[tuple[Document, list[Said]]],
    *,
    folders: Sequence[str],
    default: str | None,
    now: datetime,
) -> Outcome:
    """`folders` were read whole. `default` is the project of the records that name none."""
    work = _Work(state, default, now)
    # First all that is known, so that what has only moved to another file is not taken for gone.
    unknown = [[one for one in said if not work.claim(one)] for _, said in read]
    for (document, said), fresh in zip(read, unknown, strict=True):
        work.replace_earlier(document, fresh, names_projects=any(not one.origin.by_default for one in said))
    work.drop_gone(folders, {document.path for document, _ in read})
    return work.outcome()


class _Work:
    def __init__(self, state: State, default: str | None, now: datetime) -> None:
        self._state, self._default, self._now = state, default, now
        self._written: dict[str, Memory] = {}
        self._reasons: dict[str, str] = {}
        # The ids that are still said, alone and with each path that says them.
        self._claimed: set[str | tuple[str, str]] = set()
        self._uris: set[str] = set()
        self._duplicates = 0
        memories = state[Memory].values()
        # A text that the person has forgotten counts as known, so that an import does not bring it back.
        self._known = {_sameness(m): m.id for m in sorted(memories, key=lambda m: m.live) if not m.dismissed}
        self._of_no_file = {m.project for m in memories if _is_of_no_file(m)}

    def claim(self, said: Said) -> bool:
        """Says whether it is here already."""
        here = self._get(said.memory.id)
        if not here or here.dismissed:
            here = self._get(self._known.get(_sameness(said.memory), ""))
        if not here:
            return False
        is_first = here.id not in self._claimed
        self._claimed |= {here.id, (here.id, said.origin.path)}
        self._duplicates += 1
        if here.origins or (_is_of_no_file(here) and not here.erased):
            is_repeated = not is_first and any(origin.path == said.origin.path for origin in here.origins)
            after = here if is_repeated else _with_origin(here, said.origin)
            is_the_only = len(after.origins) == 1 and here.id == said.memory.id
            if is_first and is_the_only and here.live and self._follows_its_file(here):
                after = replace(after, **{name: getattr(said.memory, name) for name in _REFRESHED})
            self._write(after, said.origin.tool)
        return True

    def replace_earlier(self, document: Document, fresh: Sequence[Said], *, names_projects: bool) -> None:
        dropped = {
            memory.id: origin
            for memory in self._in_folder(os.path.dirname(document.path))
            for origin in memory.origins
            if (origin.path, origin.tool) == (document.path, document.tool) and self._is_in_reach(memory, origin)
            if (memory.id, origin.path) not in self._claimed
        }
        by_record = {origin.record: key for key, origin in dropped.items()}
        former = self._former(document, anywhere=names_projects)
        successors: dict[str, Memory] = {}
        for said in fresh:
            if self.claim(said):  # The file says it twice.
                continue
            before = self._get(by_record.get(said.origin.record) or _holding(former, said))
            if before and self._was_overruled(before) and not self._was_consolidated(before):
                self._duplicates += 1
            elif (added := self._add(said)) and before:
                successors.setdefault(before.id, added)
        for key, origin in dropped.items():
            if key in successors or not document.is_partial:
                self._drop(key, origin, successors.get(key))
        for key in filter(None, former.values()):
            self._drop(key, Origin(document.tool, document.path), successors.get(key))

    def drop_gone(self, folders: Sequence[str], present: set[str]) -> None:
        for folder in folders:
            for memory in self._in_folder(folder):
                for origin in memory.origins:
                    was_read = os.path.dirname(origin.path) == folder and origin.path.lower().endswith(".md")
                    if was_read and origin.path not in present and self._is_in_reach(memory, origin):
                        self._drop(memory.id, origin, None)

    def outcome(self) -> Outcome:
        outcome = Outcome(duplicates=self._duplicates)
        for key, memory in self._written.items():
            if memory == (before := self._state[Memory].get(key)):
                continue
            action = Action.IMPORTED
            if before is None or before.dismissed:
                outcome.added.append(memory)
            elif before.live and not memory.live:
                outcome.retired.append(memory)
                action = Action.SUPERSEDED if memory.status is Status.SUPERSEDED else Action.FORGOTTEN
            elif replace(memory, origins=before.origins) != before:
                outcome.updated += 1
            outcome.changes.append(Change(memory, action, self._reasons[key]))
        return outcome

    def _get(self, key: str) -> Memory | None:
        return self._written.get(key) or self._state[Memory].get(key)

    def _write(self, memory: Memory, reason: str) -> None:
        self._written[memory.id], self._reasons[memory.id] = memory, reason

    def _in_folder(self, folder: str) -> list[Memory]:
        return self._state.find(_BY_FOLDER, folder)

    def _is_in_reach(self, memory: Memory, origin: Origin) -> bool:
        return not origin.by_default or memory.project == self._default

    def _add(self, said: Said) -> Memory:
        memory = with_free_slug(_with_origin(said.memory, said.origin), self._state)
        if memory.uri in self._uris:
            memory = replace(memory, slug=f"{said.memory.slug}-{memory.id[:6]}")
        self._uris.add(memory.uri)
        self._known[_sameness(memory)] = memory.id
        self._claimed |= {memory.id, (memory.id, said.origin.path)}
        self._write(memory, said.origin.tool)
        return memory

    def _drop(self, key: str, origin: Origin, successor: Memory | None) -> None:
        """What the person has made their own keeps its origin, by which the record is still known."""
        if not (memory := self._get(key)) or not memory.live or not self._follows_its_file(memory):
            return
        memory = replace(memory, origins=tuple(other for other in memory.origins if other != origin))
        if not memory.origins:
            memory = replace(retired(memory, self._now, successor), dismissed=True)
        self._write(memory, f"{os.path.basename(origin.path) or 'its file'} no longer says it")

    def _follows_its_file(self, memory: Memory) -> bool:
        return not (memory.protected or memory.receipts or self._was_overruled(memory))

    def _was_overruled(self, memory: Memory) -> bool:
        """It was edited, forgotten or corrected here. An edge that its own tool invalidated has no successor."""
        if memory.judge == BY_HAND or memory.status is Status.FORGOTTEN or memory.superseded_by or memory.erased:
            return not memory.dismissed
        runs = (commit.run for commit in self._state.find(COMMITS_BY_RECORD, address(memory)))
        return any(run.actor == Action.EDITED and not is_undone(self._state, run.id) for run in runs)

    def _was_consolidated(self, memory: Memory) -> bool:
        """That was no choice of the person's, so what its record says next is news."""
        commits = self._state.find(COMMITS_BY_RECORD, address(memory))
        return memory.status is Status.SUPERSEDED and any(c.run.actor.startswith("evolve") for c in commits)

    def _former(self, document: Document, *, anywhere: bool) -> dict[str, str]:
        """For the words of each text that an earlier release made of it, the id of its memory if nothing claims that.

        That release put some records into the wrong project, so those that name one are looked for `anywhere`.
        """
        if not (owners := self._of_no_file if anywhere else self._of_no_file & {self._default}):
            return {}
        owners = owners | {alias for p in self._state[Project].values() if p.name in owners for alias in p.aliases}
        tools = markdown.FORMATS if document.tool in markdown.FORMATS else (document.tool,)
        found: dict[str, str] = {}
        for text in (*document.former, *(item.text for _, item in document.items if not item.context)):
            with suppress(BadUsage):
                # That release may have missed a secret that is now masked.
                kept = (text, new_memory(text, Category.ENTITY, None, self._now).text)
                ids = (digest(owner, form, f"{tool}:") for owner, form, tool in product(owners, set(kept), tools))
                memories = filter(None, map(self._get, ids))
                if key := next((m.id for m in memories if _is_of_no_file(m) and m.id not in self._claimed), ""):
                    found[words_of(redact(text))] = key
        return found


def words_of(text: str) -> str:
    return f" {' '.join(phrasing.words(text))} "


def _holding(former: dict[str, str], said: Said) -> str:
    """The id of the former memory that this record was, or was a part of."""
    if said.words in former:
        return former[said.words]
    holding = (words for words in former if said.words in words or said.words.startswith(words))
    return former.get(min(holding, key=len, default=""), "")


def _is_of_no_file(memory: Memory) -> bool:
    """Imported by an earlier release, or from a pipe. Of an erased one nobody can tell."""
    return memory.erased or (
        memory.source.agent in _IMPORTERS and not (memory.origins or memory.receipts or memory.dismissed)
    )


def _with_origin(memory: Memory, origin: Origin) -> Memory:
    if not origin.path or origin in memory.origins:
        return memory
    return replace(memory, origins=(*(other for other in memory.origins if other.path != origin.path), origin))


def _sameness(memory: Memory) -> tuple[object, ...]:
    """An edge may have held more than once."""
    until = memory.retired_at if memory.fact or memory.source.agent == "zep" else None
    return memory.project, memory.text.casefold().rstrip("."), until
