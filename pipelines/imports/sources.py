"""Opening what is to be imported."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

from curator.errors import ByheartError
from curator.files import check_size, decode
from pipelines.imports import databases, exports, folders, markdown, records
from pipelines.imports.document import Document, Opened

LARGEST = 512 << 20
MARKDOWN_FORMATS = (*markdown.FORMATS, "codex")
FORMATS = ("auto", "byheart", *records.BY_FORMAT, *MARKDOWN_FORMATS)
_DATABASES = ("chroma.sqlite3", "palace/chroma.sqlite3", "claude-mem.db")


def open_path(path: Path, form: str) -> Opened:
    if path.is_dir():
        database = next((path / name for name in _DATABASES if (path / name).exists()), None)
        return open_path(database, form) if database else folders.read(path, form)
    with path.open("rb") as file:
        start = file.peek(16)[:16]
        if start.startswith(b"SQLite format 3"):
            return _from(path, _one(databases.read(path)))
        if start.startswith(b"PK\3\4"):
            return _from(path, open_text(_unzipped(path), form, str(path)))
        check_size(path.stat().st_size, LARGEST, path)
        data = file.read(LARGEST + 1)
    check_size(len(data), LARGEST, path)
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise ByheartError(
            f"{path} is not a plain SQLite database.",
            "If it is Rememora's, run `rememora export --format json` and import that.",
        )
    text = decode(data)
    if path.is_file() and not _is_json(text, form, str(path)):
        return _one(folders.read_file(path, text, form))
    return _from(path, open_text(text, form, str(path)))


def open_text(text: str, form: str, name: str) -> Opened:
    if _is_json(text, form, name):
        return exports.read(text, form, name)
    return _one(folders.read_markdown(text, form, Path(name)))


def named(opened: Opened, path: str) -> Opened:
    """With the name under which a later import replaces it."""
    return replace(opened, documents=tuple(replace(document, path=path) for document in opened.documents))


def _is_json(text: str, form: str, name: str) -> bool:
    if name.lower().endswith((".md", ".markdown", ".mdc")) or form in MARKDOWN_FORMATS:
        return False
    return text.lstrip().startswith(("{", "[")) or name.lower().endswith(".json") or form not in ("auto", "openmemory")


def _one(document: Document) -> Opened:
    return Opened(document.tool, (document,))


def _from(path: Path, opened: Opened) -> Opened:
    return named(opened, folders.lasting_path(path)) if path.is_file() else opened


def _unzipped(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), LARGEST, f"{path}, unpacked,")
            if name := next(
                (name for name in archive.namelist() if re.search(r"(?:^|/)memories\.json$", name, re.I)), None
            ):
                return decode(archive.read(name))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise ByheartError(f"{path} cannot be unpacked: {error}.", "Export it again.") from None
    raise ByheartError(f"{path} holds no memories.json.", "Only OpenMemory's export is read from a zip file.")
