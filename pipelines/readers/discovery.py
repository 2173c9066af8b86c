"""Where the agents keep their transcripts. It is light, so that a run with nothing new is quick."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from curator.agents import CLAUDE, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE, agent_home, expanded
from curator.errors import ByheartError
from pipelines.readers import opencode_database, remote
from pipelines.readers.cursor_workspace import TRANSCRIPTS

_PATTERNS = {
    CLAUDE: r".*\.jsonl",
    CODEX: r"rollout-.*\.jsonl(\.zst)?",
    GEMINI: r"session-.*\.jsonl?",
    OPENCODE: r"(ses_|opencode-).*\.json",
    COPILOT: r"(events|[0-9a-f-]{36})\.jsonl",
    CURSOR: r".*\.jsonl",
}
_FOLDERS = (
    (CLAUDE, "projects"),
    (CODEX, "sessions"),
    (CODEX, "archived_sessions"),
    (GEMINI, "tmp"),
    (COPILOT, "session-state"),
    (CURSOR, "projects"),
)
# A guess at an OpenCode message as lines, for progress. Measuring would mean reading the whole database on each run.
_MESSAGE_BYTES = 500


@dataclass(frozen=True, slots=True)
class Transcript:
    """`agent` is empty where only the content can tell."""

    path: str
    agent: str
    size: int
    modified: int

    @classmethod
    def at(cls, path: str, agent: str) -> "Transcript":
        status = os.stat(path)
        return cls(path, agent, status.st_size, status.st_mtime_ns)


def folders(environment: Mapping[str, str] = os.environ) -> list[tuple[str, str]]:
    """Each agent, with a folder in which it keeps transcripts."""
    places = [(agent, agent_home(agent, environment) / name) for agent, name in _FOLDERS]
    data = expanded(environment.get("XDG_DATA_HOME") or "~/.local/share", environment)
    return [(agent, os.path.realpath(folder)) for agent, folder in (*places, (OPENCODE, data / "opencode"))]


def discover(environment: Mapping[str, str] = os.environ) -> list[Transcript]:
    return [found for agent, folder in folders(environment) for found in _of_agent(agent, folder, environment)]


def named(paths: Iterable[Path | str]) -> Iterator[Transcript]:
    """The files, and the transcripts in the folders and databases. A file that is missing fails when it is read."""
    sessions = cache(_sessions)  # A batch names many sessions of one database.
    for given in map(str, paths):
        if given.startswith(remote.PREFIX):
            yield from (
                Transcript(uri, "", size, at)
                for uri, size, at in remote.listing(given)
                if is_transcript(uri.rpartition("/")[2])
            )
        elif os.path.isdir(path := os.path.realpath(given)):
            yield from _under(path, "")
        elif opencode_database.is_database(path):
            yield from _sessions(path)
        elif os.path.exists(path):
            yield Transcript.at(path, "")
        else:
            within = sessions(database) if (database := opencode_database.database_of(path)) else []
            yield next((session for session in within if session.path == path), Transcript(path, "", -2, 2**62))


def is_transcript(name: str, agent: str = "") -> bool:
    return bool(_pattern(agent).fullmatch(name))


def is_gone(path: str) -> bool:
    return not (path.startswith(remote.PREFIX) or os.path.exists(path) or opencode_database.database_of(path))


@cache
def _pattern(agent: str) -> re.Pattern[str]:
    return re.compile(_PATTERNS.get(agent) or "|".join(_PATTERNS.values()), re.I)


def _of_agent(agent: str, folder: str, environment: Mapping[str, str]) -> list[Transcript]:
    """Cursor and OpenCode keep much else beside their transcripts, such as whole repositories."""
    if agent == CURSOR:
        return [found for below in Path(folder).glob(f"*/{TRANSCRIPTS}") for found in _under(str(below), agent)]
    if agent == OPENCODE:
        paths = [*Path(folder).glob("opencode*.db"), Path(folder, environment.get("OPENCODE_DB", ""))]
        databases = dict.fromkeys(os.path.realpath(path) for path in paths if path.is_file())
        return [session for database in databases for session in _sessions(database)]
    return list(_under(folder, agent))


def _under(folder: str, agent: str) -> Iterator[Transcript]:
    """Every reply walks these folders, so it does without the extra calls of `os.walk`."""
    pattern = _pattern(agent)
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        try:
            if entry.is_dir():
                yield from () if entry.is_symlink() else _under(entry.path, agent)
            elif pattern.fullmatch(entry.name):
                status = entry.stat()
                yield Transcript(entry.path, agent, status.st_size, status.st_mtime_ns)
            elif not agent and fnmatch(entry.name, "opencode*.db"):
                yield from _sessions(entry.path)
        except FileNotFoundError:
            continue  # The agent has just deleted it.


def _sessions(database: str) -> list[Transcript]:
    """One that cannot be listed stands for itself and fails when it is read, so that the rest is still curated."""
    try:
        found = opencode_database.sessions(database)
    except ByheartError:
        return [Transcript.at(database, OPENCODE)]
    return [Transcript(s.address, OPENCODE, s.messages * _MESSAGE_BYTES, s.updated_ms * 1_000_000) for s in found]
