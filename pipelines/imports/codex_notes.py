"""Codex's memories: MEMORY.md has a group of tasks under each heading, and memory_summary.md what holds everywhere."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from curator.model import Category
from pipelines.imports import blocks, outline, phrasing
from pipelines.imports.document import Document
from pipelines.imports.item import GLOBAL, Item
from pipelines.imports.note_files import CODEX_FILES

HANDBOOK, SUMMARY = CODEX_FILES
_GROUP = re.compile(r"^# Task Group:[ \t]*", re.M | re.I)
_HEADER = re.compile(r"^(?:scope|applies_to):(.*)\n?", re.M)
_APPLIES_TO = re.compile(r"^applies_to:.*?cwd=([^;\n]*)", re.M)
_ROLLOUT_FOLDER = re.compile(r"\(cwd=([^,)\n]+)")
_THREAD = re.compile(r"thread_id=([\w-]+)")
_FOLDER = re.compile(r"(?<![^\s`,|(])(?:~?/|[A-Za-z]:\\)(?:(?! and | or | plus | with | \(| [~/])[^`,|])+")
_TASK = re.compile(r"\W*(?:task \d+\s*(?:[:(–—-]|$)|what's in memory)", re.I)
_TASK_MARKS = re.compile(r"\s*\[Tasks? [\d, ]+\]")
_FAILURES = "failures and how to do differently"
_CATEGORIES = {
    "user preferences": Category.PREFERENCE,
    "user profile": Category.ENTITY,
    "reusable knowledge": None,
    "general tips": None,
    _FAILURES: Category.CASE,
}


def is_handbook(text: str) -> bool:
    return bool(_GROUP.match(text.lstrip()))


def is_summary(text: str) -> bool:
    return bool(re.match(r"\s*(?:v\d+\s+)?## User Profile", text))


def read(text: str, name: str, *, handbook: str = "") -> Document:
    """The summary is made from the `handbook`, so it is as private as any folder or session there."""
    if name == SUMMARY or is_summary(text):
        folders, sessions = _all_folders(handbook), tuple(_THREAD.findall(handbook))
        found = _items(re.sub(r"\A\s*v\d+\n", "", text), ())
        items = [replace(item, project=GLOBAL, drawn_from=folders, sessions=sessions) for item in found]
    else:
        items = [item for group in _GROUP.split(text)[1:] for item in _group(group)]
    return Document("codex", tuple((f"{name} entry {i}", item) for i, item in enumerate(items, 1)))


def _group(text: str) -> Iterator[Item]:
    title, _, body = text.partition("\n")
    folders, sessions = _folders(body), tuple(_THREAD.findall(body))
    for item in _items(_HEADER.sub("", body), (title.strip(), *_limits(body))):
        item = replace(item, drawn_from=_all_folders(body), sessions=sessions)
        if folders:
            yield from (_placed(item, folder) for folder in folders)
        else:
            yield replace(item, left_out="its group of tasks names no folder")


def _limits(group: str) -> list[str]:
    """What its `scope` and its `reuse_rule` rule out."""
    clauses = (clause.strip() for line in _HEADER.findall(group) for clause in line.split(";"))
    said = (clause.removeprefix("reuse_rule=") for clause in clauses if not clause.startswith("cwd="))
    return [clause for clause in said if phrasing.restricts(clause)]


def _items(body: str, scope: outline.Context) -> Iterator[Item]:
    """Without the lists of tasks, which are an index of Codex's other files."""
    for found in outline.statements(blocks.without_secrets(_TASK_MARKS.sub("", body))):
        section = next((part.lower() for part in found.context if part.lower() in _CATEGORIES), "")
        if not any(map(_TASK.match, (*found.context, found.text))):
            # Without its heading, a failure would read as advice.
            kept = (part for part in found.context if part.lower() != section or section == _FAILURES)
            yield Item(
                found.text,
                context=(*scope, *kept),
                detail=found.detail,
                category=_CATEGORIES.get(section),
                left_out=phrasing.why_left_out(found.text),
            )


def _placed(item: Item, folder: str) -> Item:
    """Codex names a worktree after its repository, and removes it when the task is done."""
    worktree = re.search(r"/\.codex/worktrees/[^/]+/([^/]+)", folder)
    if worktree and not os.path.isdir(folder):
        return replace(item, project=worktree[1])
    return replace(item, folder=folder)


def _all_folders(text: str) -> tuple[str, ...]:
    named = (folder.strip() for line in _APPLIES_TO.findall(text) for folder in _FOLDER.findall(line))
    return tuple(map(os.path.expanduser, dict.fromkeys((*named, *_ROLLOUT_FOLDER.findall(text)))))


def _folders(group: str) -> list[str]:
    """`applies_to` is written by a model, so words may follow a path. Each task's own folder is exact."""
    exact = [folder for folder in _ROLLOUT_FOLDER.findall(group) if _FOLDER.match(folder)]
    found = []
    for piece in (piece.strip() for line in _APPLIES_TO.findall(group) for piece in _FOLDER.findall(line)):
        words = os.path.expanduser(piece).split(" ")
        starts = [" ".join(words[:end]) for end in range(len(words), 0, -1)]
        found.append(next((start for start in starts if start in exact or os.path.isdir(start)), starts[0]))
    return list(dict.fromkeys([folder for folder in found if "*" not in folder] or exact))
