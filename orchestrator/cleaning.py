"""Clearing away what ended runs have left on this machine."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from curator.home import Home
from curator.store.locks import Busy, locked
from orchestrator import runs
from orchestrator.checkout import remove_folder
from orchestrator.git import BareClone, without_token
from orchestrator.model import PullRequest
from orchestrator.workspace import Workspace
from orchestrator.worktree import Worktree


@dataclass
class Cleaned:
    """`in_use` names the runs that are under way, and were left alone."""

    worktrees: list[str] = field(default_factory=list)
    caches: list[str] = field(default_factory=list)
    logs: list[str] = field(default_factory=list)
    in_use: list[str] = field(default_factory=list)
    bytes_freed: int = 0


def worktrees_in(folder: Path) -> dict[int, list[Path]]:
    """The folders of each issue that has any, under a repository's folder."""
    found: dict[int, list[Path]] = {}
    for path in (*folder.glob("clone/*/.agents/worktrees/issue-*"), *folder.glob("scratch/*")):
        if (number := path.name.removeprefix("issue-")).isdecimal():
            found.setdefault(int(number), []).append(path)
    return found


def remove_worktree(workspace: Workspace, number: int) -> None:
    """Unless another process is at work in it. Its work is kept for the day when the issue is queued again."""
    with suppress(Busy), locked(runs.lock_of(workspace.store.home, workspace.name, number), 0):
        workspace.worktree(number).remove()
        workspace.notify(f"#{number} is not at work here, so its worktree was removed")


def note_ending(workspace: Workspace, number: int, pull: PullRequest) -> None:
    """Bring the record up to date with a pull request that someone else merged or closed."""
    home, now = workspace.store.home, workspace.store.clock()
    record = runs.load(home, workspace.name, number, now)
    if pull.state != "OPEN" and record.state == "review" and record.pull_request == pull.url:
        with suppress(Busy), locked(runs.lock_of(home, workspace.name, number), 0):
            record.state, record.updated_at = pull.state.lower(), now
            runs.save(home, record)


def clean(home: Home, repo: str | None, *, logs_before: datetime, dry_run: bool) -> Cleaned:
    """It needs no network, and no unpushed work is lost."""
    cleaned = Cleaned()
    for folder in sorted(path.parent for path in home.root.glob("orchestrator/*/*/runs")):
        name = f"{folder.parent.name}/{folder.name}"
        if name == (repo or name).lower():
            _clean_repository(home, name, cleaned, logs_before=logs_before, dry_run=dry_run)
    return cleaned


def _clean_repository(home: Home, name: str, cleaned: Cleaned, *, logs_before: datetime, dry_run: bool) -> None:
    worktrees = worktrees_in(folder := runs.folder_of(home, name))
    numbers = {int(path.stem) for path in folder.glob("runs/*") if path.stem.isdecimal()}
    is_idle = True
    for number in sorted(numbers | worktrees.keys()):
        lock = runs.lock_of(home, name, number)
        with ExitStack() as held:
            try:
                held.enter_context(locked(lock, 0))
            except Busy:
                cleaned.in_use.append(f"{name}#{number}")
                is_idle = False
                continue
            if number in worktrees:
                cleaned.worktrees.append(f"{name}#{number}")
                cleaned.bytes_freed += sum(map(_size, worktrees[number]))
                if not dry_run:
                    _worktree(folder, number).remove()
            log = lock.with_suffix(".log")
            if log.exists() and log.stat().st_mtime < logs_before.timestamp():
                cleaned.logs.append(f"{name}#{number}")
                cleaned.bytes_freed += log.stat().st_size
                if not dry_run:
                    log.unlink()
    if is_idle and (size := _size(folder / "caches")):
        cleaned.caches.append(name)
        cleaned.bytes_freed += size
        if not dry_run:
            remove_folder(folder / "caches")


def _worktree(folder: Path, number: int) -> Worktree:
    clone = next((path for path in folder.glob("clone/*") if path.is_dir()), folder / "clone" / folder.name)
    return Worktree(clone, BareClone(folder / "hub.git", "", ""), number, without_token(""))


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
