"""Markdown files and folders of them. Where a file lies tells whose it is and what it is for."""

import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mode

from curator.errors import ByheartError, as_byheart_error
from curator.files import check_size, read_text
from curator.language.text import well_formed
from curator.repository import find_repository
from pipelines.imports import codex_notes, markdown
from pipelines.imports.document import Document, Opened
from pipelines.imports.item import Item
from pipelines.imports.note_files import files_in

LARGEST_MARKDOWN = 16 << 20
# Where notes may be under a folder that is named, the first that has any: Claude Code's, VibeDoc's, Codex's, anyone's.
_PLACES = ("projects/*/memory", "*/memory", "memory/entries", "entries", "memory", "memories", "")
# An agent reads these only for the part of a repository in which they lie.
_INSTRUCTIONS = ("agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md")


def read(path: Path, form: str) -> Opened:
    """If there are no notes, it has no documents: those that were there may have gone."""
    places = [sorted(path.glob(pattern)) if pattern else [path] for pattern in _PLACES]
    folders = next((some for some in places if any(map(files_in, some))), None)
    return read_folders(folders or [folder for some in places for folder in some], form)


def read_folders(folders: list[Path], form: str) -> Opened:
    documents = tuple(_read_one_of_many(file, form) for folder in folders for file in files_in(folder))
    tools = [document.tool for document in documents if not document.is_partial]
    return Opened(mode(tools or [form]), documents, tuple(map(lasting_path, folders)))


def read_file(path: Path, text: str, form: str) -> Document:
    path = Path(os.path.abspath(path))
    store = path.parent.parent if path.parent.name == "memory" and _is_claudes(path.parent.parent) else None
    document = read_markdown(text, "claude-code" if store and form == "auto" else form, path, is_on_disk=True)
    at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    items = (
        (name, replace(item, claude_folder=store, project=None if store else item.project, said_at=item.said_at or at))
        for name, item in document.items
    )
    return replace(document, items=tuple(items), path=lasting_path(path))


def read_markdown(text: str, form: str, path: Path, *, is_on_disk: bool = False) -> Document:
    check_size(len(text), LARGEST_MARKDOWN, path)
    if "\0" in text:
        raise ByheartError(f"{path} is in no format that byheart can import.", "`byheart import --help` lists them.")
    name = well_formed(path.name)
    is_codex = codex_notes.is_handbook(text) or codex_notes.is_summary(text) or name == codex_notes.SUMMARY
    if form == "codex" or (form == "auto" and is_codex):
        handbook = path.with_name(codex_notes.HANDBOOK)
        beside = read_text(handbook, LARGEST_MARKDOWN) if is_on_disk and handbook.is_file() else ""
        return codex_notes.read(text, name, handbook=beside)
    tool = form if form in (*markdown.FORMATS, "openmemory") else markdown.flavour(text)
    return markdown.read(text, tool, name, subfolder=_subfolder(path) if is_on_disk else "")


def lasting_path(path: Path) -> str:
    """A worktree's file is the repository's, so that a copy which is left behind keeps nothing alive."""
    path = path.resolve()
    if repository := find_repository(path):
        path = repository.root / path.relative_to(repository.checkout)
    return well_formed(str(path))


def _read_one_of_many(path: Path, form: str) -> Document:
    """One bad file does not hold up the rest, and what it said before stands."""
    try:
        return read_file(path, read_text(path, LARGEST_MARKDOWN), form)
    except (ByheartError, OSError) as error:
        unread = Item("", left_out=well_formed(as_byheart_error(error).cause))
        return Document(form, ((well_formed(path.name), unread),), lasting_path(path), is_partial=True)


def _is_claudes(store: Path) -> bool:
    """It is in Claude Code's projects/, or has been copied out of it under its name."""
    is_encoded = store.name.startswith("-") or store.name[1:3] == "--"
    beside_transcripts = store.parent.name == "projects" and any(store.glob("*.jsonl"))
    return is_encoded or beside_transcripts or store.parts[-3:-1] == (".claude", "projects")


def _subfolder(path: Path) -> str:
    repository = find_repository(path.parent) if path.name.lower() in _INSTRUCTIONS else None
    parts = path.parent.relative_to(repository.checkout).parts if repository else ()
    return well_formed("/".join(part for part in parts if not part.startswith(".")))
