"""Putting documents into the archive."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from curator.config import ArchiveConfig, Config
from curator.errors import ByheartError, as_byheart_error
from curator.files import read_text
from curator.index.indexes import Indexes
from curator.language.text import well_formed
from curator.model import Passage, Run, Source, Speaker
from curator.model.requests import Scope
from curator.store import projects
from curator.store.store import Store
from pipelines.markdown import sections
from pipelines.passages import passage, pieces
from pipelines.readers.speech import spoken

LIMIT = 16 << 20
_DOCUMENT = "document"
_SUFFIXES = (".md", ".markdown", ".mdx", ".txt", ".rst", ".adoc")


class Ingested(Struct):
    files: int = 0
    unchanged: int = 0
    passages: int = 0
    replaced: int = 0
    # Files that have gone from a folder, whose passages were dropped.
    removed: int = 0
    errors: list[str] = []


def ingest(store: Store, indexes: Indexes, config: Config, *, paths: Sequence[Path], scope: Scope | None) -> Ingested:
    """A file that has changed replaces its passages, and one that has gone from a folder loses them.

    A bad file is reported, and the rest go on.
    """
    require_archive(config.archive)
    report, state = Ingested(), store.read()
    project = projects.choose(state, scope.project, scope.folder) if scope else None
    store.commit(Run.new("ingest"), lambda state: projects.enrol(state, project))
    for path in _files(paths):
        try:
            fresh = _passages(path, project.name if project else None)
        except (ByheartError, OSError) as error:
            report.errors.append(str(as_byheart_error(error)))
            continue
        origin = well_formed(str(path))
        old = indexes.archive.where(lambda col, lit, origin=origin: col("origin") == lit(origin))  # type: ignore[misc]
        report.files += 1
        if {p.id for p in old} == {p.id for p in fresh}:
            report.unchanged += 1
        else:
            report.passages += indexes.archive.add(fresh, [origin])
            report.replaced += len(old)
    if gone := _gone(indexes, paths):
        indexes.archive.add([], gone)
        report.removed = len(gone)
    indexes.archive.sync()
    return report


def _gone(indexes: Indexes, paths: Sequence[Path]) -> list[str]:
    if not (folders := tuple(os.path.join(well_formed(str(path.resolve())), "") for path in paths if path.is_dir())):
        return []
    origins = {p.origin for p in indexes.archive.where(lambda col, lit: col("agent") == lit(_DOCUMENT))}
    present = {well_formed(str(path)) for path in _files(paths) if path.exists()}
    return sorted(origin for origin in origins - present if origin.startswith(folders) and _is_missing(origin))


def _is_missing(path: str) -> bool:
    """Not one that the walk passes over, or that is in a folder which cannot be read."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def require_archive(config: ArchiveConfig) -> None:
    if not config.enabled:
        raise ByheartError("The archive is switched off.", "Run `byheart config set archive.enabled true`.")


def _passages(path: Path, project: str | None) -> list[Passage]:
    text = read_text(path, LIMIT)
    if "\0" in text or text.startswith("%PDF"):
        raise ByheartError(f"{path} is not text.", "Convert it to Markdown or plain text.")
    at, origin = datetime.fromtimestamp(path.stat().st_mtime, UTC), well_formed(str(path))
    return [
        passage(f"{heading}\n{piece}".strip(), project, at, Source(_DOCUMENT), Speaker.DOCUMENT, origin=origin)
        for heading, body in sections(spoken(text, len(text)))
        for piece in pieces(body)
        if piece
    ]


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in map(Path.resolve, paths):
        if not path.is_dir():
            yield path
        for parent, folders, names in os.walk(path):
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
            yield from (Path(parent, name) for name in sorted(names) if name.lower().endswith(_SUFFIXES))
