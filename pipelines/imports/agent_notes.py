"""The notes that Claude Code and Codex keep for themselves, read so that they reach the other agents."""

import os
import socket
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from curator.agents import CLAUDE, CODEX, agent_home
from curator.config import Config
from curator.errors import ByheartError, as_byheart_error
from curator.index.indexes import Indexes
from curator.language.text import digest
from curator.model import Change, Run, Setting
from curator.store.store import Store
from pipelines.imports.note_files import files_in
from pipelines.imports.report import Imported

# With a digest of a folder, the name of the setting that holds its files' signature when they were last read.
_READ = "notes:"


def take_in(
    store: Store, indexes: Indexes | None, config: Config, environment: Mapping[str, str] = os.environ
) -> Imported | None:
    """None if nothing has changed. A failure is a warning: it must not fail the curation that it follows."""
    if not config.imports.agent_notes:
        return None
    # A bare `undo` passes over upkeep.
    run = Run.new("upkeep")
    try:
        changed = list(_changed(store, config, environment))
        return _import(store, indexes, config, run=run, changed=changed) if changed else None
    except (ByheartError, OSError) as error:
        return Imported(run.id, "", warnings=[f"The agents' notes were not read: {as_byheart_error(error)}"])


def _changed(store: Store, config: Config, environment: Mapping[str, str]) -> Iterator[tuple[str, Path, Setting]]:
    claude, codex = agent_home(CLAUDE, environment), agent_home(CODEX, environment)
    folders = [(CLAUDE, path / "memory") for path in sorted((claude / "projects").glob("*/"))]
    if codex.is_dir():
        folders.append((CODEX, codex / "memories"))
    settings = store.read()[Setting]
    for agent, folder in folders:
        with suppress(FileNotFoundError):  # The agent is at work on it, and the next run will see the result.
            stamps = [(path.name, (status := path.stat()).st_size, status.st_mtime_ns) for path in files_in(folder)]
            name = _READ + digest(_machine(store), folder)
            mark = Setting(name, digest(stamps, config.privacy.exclude) if stamps else "")
            if mark != settings.get(name, Setting(name, "")):
                yield agent, folder, mark


def _machine(store: Store) -> str:
    """In a team's store, another machine may have other notes under the same path."""
    return f"{store.journal.author}@{socket.gethostname()}:" if store.journal.author else ""


def _import(
    store: Store, indexes: Indexes | None, config: Config, *, run: Run, changed: list[tuple[str, Path, Setting]]
) -> Imported:
    from pipelines.imports.document import Opened
    from pipelines.imports.folders import read_folders
    from pipelines.imports.importing import import_into

    read = [read_folders([folder], agent) for agent, folder, _ in changed]
    opened = Opened(
        ", ".join(dict.fromkeys(agent for agent, _, _ in changed)),
        tuple(replace(document, path=_machine(store) + document.path) for one in read for document in one.documents),
        tuple(_machine(store) + folder for one in read for folder in one.folders),
    )
    report = import_into(store, indexes, config, opened=opened, scope=None, run=run)
    store.commit(run, lambda _: [Change(mark) for _, _, mark in changed])
    return report
