"""Opening what is to be imported, and telling which tool made it."""

import json
import re
import sqlite3
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from curator.errors import ByheartError
from curator.files import check_size, decode, read_text
from pipelines.imports import markdown
from pipelines.imports.item import Fields

LARGEST = 512 << 20
LARGEST_MARKDOWN = 16 << 20
DEEPEST = 100
MARKDOWN_FORMATS = ("markdown", "claude-code", "vibedoc")
FORMATS = ("auto", "byheart", "rememora", "mem0", "zep", "openmemory", "claude-mem", "mempalace", *MARKDOWN_FORMATS)
_TELLTALES = {"uri": "rememora", "fact": "zep", "memory": "mem0", "content": "openmemory"}
_LISTS = ("results", "memories", "edges", "facts", "data")
_PAGE_SIZES = {"mem0": (20, 100), "rememora": (10_000,)}


@dataclass
class Opened:
    """`records` are raw, with a name for each. With `as_notes` they are in the shape that Markdown gives."""

    format: str
    records: Iterable[tuple[str, object]] = ()
    as_notes: bool = False
    own: Any = None
    warnings: list[str] = field(default_factory=list)


def open_path(path: Path, form: str) -> Opened:
    if path.is_dir():
        database = next(
            (
                path / name
                for name in ("chroma.sqlite3", "palace/chroma.sqlite3", "claude-mem.db")
                if (path / name).exists()
            ),
            None,
        )
        return _database(database) if database else _folder(path, form)
    with path.open("rb") as file:
        start = file.peek(16)[:16]
        if start.startswith(b"SQLite format 3"):
            return _database(path)
        if start.startswith(b"PK\3\4"):
            return open_text(_unzipped(path), form, str(path))
        check_size(path.stat().st_size, LARGEST, path)
        data = file.read(LARGEST + 1)
    check_size(len(data), LARGEST, path)
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        raise ByheartError(
            f"{path} is not a plain SQLite database.",
            "If it is Rememora's, run `rememora export --format json` and import that.",
        )
    return open_text(decode(data), form, str(path))


def open_text(text: str, form: str, name: str) -> Opened:
    is_markdown = name.lower().endswith((".md", ".markdown", ".mdc")) or form in MARKDOWN_FORMATS
    if not is_markdown and (
        text.lstrip().startswith(("{", "[")) or name.lower().endswith(".json") or form not in ("auto", "openmemory")
    ):
        return _json(_parsed(text, name), form, name)
    check_size(len(text), LARGEST_MARKDOWN, name)
    if "\0" in text:
        raise ByheartError(f"{name} is in no format that byheart can import.", f"It knows: {', '.join(FORMATS[1:])}.")
    form = markdown.flavour(text) if form == "auto" else form
    return Opened(
        form,
        ((f"{Path(name).name} entry {i}", record) for i, record in enumerate(markdown.records(text, form), 1)),
        as_notes=True,
    )


def _parsed(text: str, name: str) -> Any:
    too_deep = ByheartError(f"{name} is nested deeper than {DEEPEST} levels.", "Check that it is an export.")
    try:
        try:
            value = json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            value = [json.loads(line, strict=False) for line in text.split("\n") if line.strip()]
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ByheartError(f"{name} is not valid JSON: {error}.", "Export it again, or correct that place.") from None
    level = [value]
    for _ in range(DEEPEST):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node if isinstance(node, list) else ())
            if isinstance(child, dict | list)
        ]
    if level:
        raise too_deep
    return value


def _json(value: Any, form: str, name: str) -> Opened:
    top = Fields(value if isinstance(value, dict) else {})
    if form == "byheart" or top.text("format") == "byheart":
        return Opened("byheart", own=value)
    records = value if isinstance(value, list) else top.get(*_LISTS)
    records = Fields(records).get(*_LISTS) if isinstance(records, dict) else records
    if records is None and any(key in top for key in _TELLTALES):
        records = [value]
    if not isinstance(records, list):
        raise ByheartError(f"{name} holds no list of memories.", f"byheart imports: {', '.join(FORMATS[1:])}.")
    samples = [Fields(record) for record in records[:200] if isinstance(record, dict) and record]
    seen = next((tool for key, tool in _TELLTALES.items() if any(key in sample for sample in samples)), None)
    if form == "auto" and samples and not seen:
        raise ByheartError(f"It is not plain which tool made {name}.", "Say so with --format.")
    if (
        form != "auto"
        and seen not in (None, form)
        and not any(key in s for key, tool in _TELLTALES.items() if tool == form for s in samples)
    ):
        raise ByheartError(f"{name} looks like {seen}'s format, not {form}'s.", f"Use --format {seen}.")
    form = seen or "mem0" if form == "auto" else form
    opened = Opened(form, ((f"record {i}", record) for i, record in enumerate(records, 1)))
    if len(records) in _PAGE_SIZES.get(form, ()) or top.get("next"):
        opened.warnings.append(
            f"It holds {len(records):,} records, which is where {form} ends a page. Check that the export is whole."
        )
    return opened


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


def _folder(path: Path, form: str) -> Opened:
    """MEMORY.md is only an index of the other files, or a handoff."""
    patterns = (
        "projects/*/memory/*.md",
        "*/memory/*.md",
        "memory/entries/*.md",
        "entries/*.md",
        "memory/*.md",
        "*.[mM][dD]",
    )
    files = next(
        filter(None, (sorted(p for p in path.glob(pattern) if p.name.upper() != "MEMORY.MD") for pattern in patterns)),
        None,
    )
    if not files:
        raise ByheartError(f"{path} holds nothing that byheart can import.", "Name the export file itself.")
    opened = [open_text(read_text(file, LARGEST_MARKDOWN), form, str(file)) for file in files]

    def records() -> Iterator[tuple[str, object]]:
        for file, one in zip(files, opened, strict=True):
            owner = {"claude_folder": file.parents[1].name} if file.parents[2].name == "projects" else {}
            yield from (
                (
                    name,
                    {"date": file.stat().st_mtime, **owner, **record}
                    if isinstance(record, dict) and not record.keys() & {"created", "updated"}
                    else record,
                )
                for name, record in one.records
            )

    return Opened(opened[0].format, records(), as_notes=True)


def _database(path: Path) -> Opened:
    """Read-only: its owner may be running."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.row_factory = sqlite3.Row
            tables = {row[0] for row in database.execute("select name from sqlite_master")}
            if "observations" in tables:
                return Opened(
                    "claude-mem",
                    [
                        (f"observation {i}", dict(row))
                        for i, row in enumerate(database.execute("select * from observations"), 1)
                    ],
                )
            if "embedding_metadata" in tables:
                return Opened("mempalace", _drawers(database))
    except sqlite3.Error as error:
        raise ByheartError(
            f"{path} cannot be read: {error}.", "Close the program that uses it, or copy it first."
        ) from None
    raise ByheartError(
        f"{path} is neither claude-mem's nor MemPalace's database.",
        "If it is Rememora's, run `rememora export --format json` and import that.",
    )


def _drawers(database: sqlite3.Connection) -> list[tuple[str, object]]:
    """MemPalace's other collections are indexes of the drawers."""
    query = """select m.id, m.key, m.string_value from embedding_metadata m join embeddings e on e.id = m.id
        join segments s on s.id = e.segment_id join collections c on c.id = s.collection
        where c.name not like '%closet%' and c.name not like '%compressed%' order by m.id"""
    drawers: dict[int, dict[str, str]] = {}
    for key, name, value in database.execute(query):
        drawers.setdefault(key, {})[name] = value
    return [(f"drawer {key}", drawer) for key, drawer in drawers.items()]
