"""The memories as JSON that round-trips, as Markdown for people, and as a block in AGENTS.md."""

import json
import re
from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from curator.errors import ByheartError
from curator.files import write_atomically
from curator.language.text import count_tokens, one_line
from curator.model import REPOSITORY, Change, Handoff, Link, Made, Memory, Passage, Project, Recap, Session
from curator.model.views import MemoryView
from curator.recall.fence import attribution, disputes
from curator.recall.scope import Visibility
from curator.recall.standing import standing
from curator.store.archive import standing as standing_passages
from curator.store.store import Store
from curator.store.uses import uses

VERSION = 1
START, END = "<!-- byheart:start -->", "<!-- byheart:end -->"


class Export(Struct, frozen=True):
    """`memories` is for other programs to read. An import reads `history`, which is every version of every record."""

    format: str
    version: int
    memories: list[MemoryView]
    history: list[Change]
    passages: list[Passage]


class AgentsFile(NamedTuple):
    """An AGENTS.md as it is, and as it would be with a block of that many `memories`."""

    path: Path
    before: str
    after: str
    memories: int
    encoding: str

    def write(self) -> None:
        if _decoded(self.path)[0] != self.before:
            raise ByheartError(f"{self.path} has changed meanwhile, so it was left alone.", "Export again.")
        write_atomically(self.path, self.after.encode(self.encoding, _errors(self.encoding)), mode=0o644)


def as_json(store: Store, project: str | None) -> Export:
    """With no project, everything. A project's export holds nothing of any other, and nothing global."""
    state = store.read()
    memories = {key: memory for key, memory in state[Memory].items() if project in (None, memory.project)}

    def belongs(record: object) -> bool:
        match record:
            case Memory():
                return record.id in memories
            case Link():
                return record.source in memories and record.target in memories
            case Project():
                return project in (None, record.name)
            case Session() | Recap() | Handoff():
                return project in (None, record.project)
        return False

    history = [
        replace(c, made=c.made or Made(e.at, e.run)) for e in store.entries() for c in e.changes if belongs(c.record)
    ]
    passages = [replace(p, n=0) for p in standing_passages(store.folder.batches()) if project in (None, p.project)]
    passages = [replace(p, origin="") if p.origin.startswith("import:") else p for p in passages]
    views = [MemoryView.of(memory) for _, memory in sorted(memories.items()) if not memory.is_withdrawal]
    return Export("byheart", VERSION, views, history, passages)


def as_markdown(memories: Sequence[Memory], now: datetime) -> str:
    lines = ["# Memories"]
    kept = (m for m in memories if m.recallable or (m.fact and m.holds_at(now)))
    ordered = sorted(kept, key=lambda m: (m.project or "", m.category, m.said_at))
    for project, of_project in groupby(ordered, lambda memory: memory.project):
        lines += ["", f"## {project or 'Everywhere'}"]
        for category, group in groupby(of_project, lambda memory: memory.category):
            lines += ["", f"### {category.capitalize()}", ""]
            for memory in group:
                lines += [
                    f"{_bullet(memory)} ({memory.said_at.date()})",
                    *(f"  > {_inert(text)}" for text in (memory.detail, memory.evidence) if text),
                ]
    return "\n".join(lines)


def as_agents_file(store: Store, visible: Visibility, path: Path, budget: int) -> AgentsFile:
    """Only our own block differs. Global memories are the person's, not the repository's."""
    state, used, now = store.read(), uses(store.home), store.clock()
    disputed = disputes(state)
    own = [
        m
        for m in state.memories_of(visible.project)
        if visible.recalls(m) and not (m.stale or m.branch or m.source.agent == REPOSITORY)
        if (m.by_an_agent and m.id not in disputed) or not m.noted_by
    ]
    own.sort(key=lambda m: (not m.by_an_agent, m.rule, m.pinned, round(standing(m, used, now), 1), m.id), reverse=True)
    lines = [START, "## Project memory", "Written by `byheart export`. Edits inside this block are overwritten.", ""]
    room, first = budget - count_tokens("\n".join([*lines, END])), len(lines)
    for memory in own:
        if (size := count_tokens(line := _bullet(memory)) + 1) <= room:
            lines.append(line)
            room -= size
    text, encoding = _decoded(path)
    if (text.count(START), text.count(END)) not in ((0, 0), (1, 1)) or text.find(START) > text.find(END):
        raise ByheartError(
            f"The byheart markers in {path} do not pair up.", f"Leave one {START} and one {END} after it."
        )
    newline = "\r\n" if "\r\n" in text else "\n"
    block = newline.join([*lines, END])
    if START in text:
        after = text[: text.index(START)] + block + text[text.index(END) + len(END) :]
    else:
        after = text + newline * (bool(text) + (not text.endswith("\n") and bool(text))) + block + newline
    return AgentsFile(path, text, after, len(lines) - first, encoding)


def _decoded(path: Path) -> tuple[str, str]:
    """With its encoding, in which the text gives the same bytes again."""
    data = path.read_bytes() if path.exists() else b""
    encoding = json.detect_encoding(data)
    return data.decode(encoding, _errors(encoding)), encoding


def _errors(encoding: str) -> str:
    return "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"


def _bullet(memory: Memory) -> str:
    whose = attribution(memory.noted_by)
    return f"- {_inert(memory.text)}{whose and f' ({whose})'}"


def _inert(text: str) -> str:
    """No marker, no HTML, and no @path, which Claude Code would read as an import."""
    return re.sub(r"(?<!\S)@(\S+)", r"`@\1`", re.sub(r"<(?=[!/a-zA-Z])", "&lt;", one_line(text)))
