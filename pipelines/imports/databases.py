"""The SQLite files of claude-mem and MemPalace."""

import sqlite3
from contextlib import closing
from pathlib import Path

from curator.errors import ByheartError
from pipelines.imports import records
from pipelines.imports.document import Document


def read(path: Path) -> Document:
    """Read-only: its owner may be running."""
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            database.row_factory = sqlite3.Row
            tables = {row[0] for row in database.execute("select name from sqlite_master")}
            if "observations" in tables:
                rows = enumerate(database.execute("select * from observations"), 1)
                return Document.of(
                    "claude-mem", ((f"observation {i}", dict(row)) for i, row in rows), records.claude_mem
                )
            if "embedding_metadata" in tables:
                return Document.of("mempalace", _drawers(database), records.mempalace)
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
