"""OpenCode's SQLite database, which is only ever opened read-only. Each session in it counts as one transcript."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from curator.errors import ByheartError

# A session's address is the database's path, this, and its id. A subagent's has its parent's id before its own.
_SEPARATOR = "#"
_SUBAGENTS = "/subagents/"
_MAGIC = b"SQLite format 3\0"
_BUSY_SECONDS = 2


class Listed(NamedTuple):
    address: str
    messages: int
    updated_ms: int


class Stored(NamedTuple):
    """A message and its parts, as JSON."""

    info: bytes
    parts: list[bytes]


def is_database(path: str) -> bool:
    try:
        if not os.path.isfile(path):
            return False  # Reading from a pipe would take its first bytes away.
        with open(path, "rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError:
        return False


def database_of(address: str) -> str | None:
    """None for what is not a session's address."""
    path = address.rpartition(_SEPARATOR)[0]
    return path if path and is_database(path) else None


def sessions(path: str) -> list[Listed]:
    """Those that have a message. No message's text is read. Raises ByheartError."""
    counting = "SELECT session_id, count(*), CAST(max(time_updated) AS INTEGER) FROM {} GROUP BY session_id"
    with _opened(path) as database:
        rows = list(map(dict, database.execute("SELECT * FROM session"))) if _has(database, "session") else []
        tables = ["session_message", "message"] if _has(database, "session_message") else ["message"]
        counted = {row[0]: row for table in tables for row in database.execute(counting.format(table))}
    parents = {str(row.get("id")): row.get("parent_id") for row in rows}
    # An undo changes the session's row and no message.
    touched = {row.get("id"): at for row in rows if isinstance(at := row.get("time_updated"), int)}
    return [
        Listed(_address(path, str(key), parents), count, max(updated or 0, touched.get(key, 0)))
        for key, count, updated in counted.values()
    ]


@contextmanager
def session(address: str) -> Iterator[tuple[bytes, Iterator[Stored]]]:
    """Its description as an export has it, and its messages in order, as of one moment. Raises ByheartError."""
    path, _, name = address.rpartition(_SEPARATOR)
    parent, _, key = name.rpartition(_SUBAGENTS)
    with _opened(path) as database:
        database.execute("BEGIN")
        row = {}
        if _has(database, "session"):
            row = dict(database.execute("SELECT * FROM session WHERE id = ?", [key]).fetchone() or {})
        described = {"id": key, "parentID": parent or None, "directory": row.get("directory") or ""}
        yield json.dumps(described).encode(), _messages(database, key, withdrawn=str(row.get("revert") or ""))


def _messages(database: sqlite3.Connection, key: str, *, withdrawn: str) -> Iterator[Stored]:
    """`withdrawn` names the message that an undo went back to. It stays in the table until the next prompt."""
    in_order = "SELECT id, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    its_parts = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
    found = False
    for message, info in database.execute(in_order, [key]):
        found = True
        if json.dumps(message) in withdrawn:
            return
        yield Stored(info or b"", [part or b"" for (part,) in database.execute(its_parts, [message])])
    if not found and _has(database, "session_message"):
        # That table's records are of another shape. Each counts as unread, so that `doctor` names the session.
        for _ in database.execute("SELECT 1 FROM session_message WHERE session_id = ?", [key]):
            yield Stored(b"", [])


def _address(path: str, key: str, parents: dict[str, str | None]) -> str:
    line = [key]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return path + _SEPARATOR + (key if len(line) == 1 else line[-1] + _SUBAGENTS + key)


def _has(database: sqlite3.Connection, table: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone())


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    # SQLite makes an index of its log beside the database. Where it cannot, nobody is writing either.
    is_frozen = not os.access(os.path.dirname(path), os.W_OK) and not os.path.exists(f"{path}-wal")
    uri = f"{Path(path).as_uri()}?mode=ro&immutable={int(is_frozen)}"
    try:
        with closing(sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True)) as database:
            database.row_factory = sqlite3.Row
            yield database
    except sqlite3.Error as error:
        raise ByheartError(
            f"{path} cannot be read as OpenCode's database: {error}.",
            "If it is busy, the next run reads it. If its format has changed, upgrade byheart.",
        ) from None
