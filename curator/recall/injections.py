"""What each session has been given: ids and sizes in a small file for each, so that no hook waits for the store."""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from curator.home import Home
from curator.language.text import digest
from curator.model.views import Context
from curator.store.state import State

KEEP_DAYS = 90


class Injection(msgspec.Struct, frozen=True):
    """`afresh` says that the agent's context was emptied just before, as by a compaction."""

    at: datetime
    event: str
    tokens: int
    memories: list[str]
    afresh: bool = False
    warnings: tuple[str, ...] = ()
    # The first release did not note it.
    project: str | None = None


def record(
    home: Home,
    session: str,
    event: str,
    given: Context,
    now: datetime,
    *,
    afresh: bool,
    warnings: Iterable[str],
    project: str | None,
) -> None:
    line = msgspec.json.encode(
        Injection(
            now,
            event,
            given.tokens,
            [item.id for item in given.memories] + [item.id for item in given.passages],
            afresh,
            tuple(warnings),
            project,
        )
    )
    with suppress(OSError):  # At worst a memory is given twice.
        if session and home.run.exists():
            _file(home, session).parent.mkdir(exist_ok=True)
            with _file(home, session).open("ab") as file:
                file.write(line + b"\n")


def of_session(home: Home, session: str) -> list[Injection]:
    return _read(_file(home, session))


def by_session(home: Home, state: State, project: str | None) -> list[list[Injection]]:
    """In that project, or with None in all. A subagent counts as a session."""
    sessions = [_read(file) for file in (home.run / "injections").glob("*")]
    if project is None:
        return sessions
    own = {memory.id for memory in state.memories_of(project)}
    return [
        [i for i in given if (i.project == project if i.project else not own.isdisjoint(i.memories))]
        for given in sessions
    ]


def given(home: Home, session: str) -> set[str]:
    """The ids, and the keys of the warnings before commands, that are in the session's context now."""
    ids: set[str] = set()
    for injection in of_session(home, session):
        if injection.afresh:
            ids.clear()
        ids.update(injection.memories, injection.warnings)
    return ids


def expire(home: Home) -> None:
    for file in (home.run / "injections").glob("*"):
        if time.time() - file.stat().st_mtime > KEEP_DAYS * 86400:
            file.unlink(missing_ok=True)


def _file(home: Home, session: str) -> Path:
    return home.run / "injections" / digest(session)


def _read(file: Path) -> list[Injection]:
    found = []
    with suppress(OSError):
        for line in file.read_bytes().splitlines():
            with suppress(msgspec.DecodeError):
                found.append(msgspec.json.decode(line, type=Injection))
    return found
