"""What has become of a repository's branches, read from its files, since a hook has no time to start git."""

import os
import re
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from curator.repository import common_folder, own_folder

_RENAMED = re.compile(r"\tBranch: renamed refs/heads/(\S+) to ")
_MERGED = re.compile(r" (\d+) [-+]\d{4}\tmerge (\S+): ")
_CREATED = re.compile(r"0{40,} .* (\d+) [-+]\d{4}\tbranch: Created from (.*)")
_SECONDS = re.compile(r" (\d+) [-+]\d{4}(?:\t|$)", re.M)
_IN_EVERY_REPOSITORY = ("", "HEAD", "main", "master", "trunk", "develop", "development", "dev", "staging")
_LONGEST_READ = 4 << 20


class Branches:
    """Answers are remembered, so make one for each look at a checkout."""

    def __init__(self, checkout: Path) -> None:
        self._git = checkout / ".git"
        with suppress(OSError, ValueError):
            self._git = common_folder(self._git) or self._git
        self._checkout = checkout
        self._births: dict[str, float] = {}

    @cached_property
    def trunk(self) -> str:
        remote = _read(self._git / "refs/remotes/origin/HEAD").strip().partition("refs/remotes/origin/")[2]
        return remote or next((name for name in ("main", "master") if self.exists(name)), "")

    def exists(self, branch: str) -> bool:
        """Here or on origin. It is taken to where that cannot be read: in a reftable, or before the first commit."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        if any(map(self._has_ref, refs)):
            return True
        return (self._git / "reftable").is_dir() or not (self._packed or any(self._git.glob("refs/heads/*")))

    def former_names(self, branch: str) -> list[str]:
        return [name for name in _RENAMED.findall(self._log(branch)) if not self.exists(name)]

    def was_merged(self, branch: str, since: datetime) -> bool:
        """Into the trunk, by `git merge` in this clone."""
        return self._merges.get(branch, 0) >= int(since.timestamp())

    def was_another(self, branch: str, at: datetime) -> bool:
        """Whether the name then belonged to an earlier branch. Before this clone was made, that takes a sign of one."""
        if branch not in self._births:
            self._births[branch] = self._birth(branch)
        if at.timestamp() >= (born := self._births[branch]) or branch == self.trunk:
            return False
        began = _SECONDS.search(self._moves)
        return bool(began and int(began[1]) <= at.timestamp()) or any(t < int(born) for t in self._mentions(branch))

    @cached_property
    def worktrees(self) -> list[Path]:
        """Those beside the main checkout. One that has gone is listed until git prunes it."""
        notes = sorted(self._git.glob("worktrees/*/gitdir"))
        return [Path(os.path.normpath(note.parent / text)).parent for note in notes if (text := _read(note).strip())]

    def had_worktree(self, gone: Path, branch: str) -> bool:
        """By git's own note of it, or by two of: named after the repository, named after the branch, a known branch."""
        if any(worktree in (gone, *gone.parents) for worktree in self.worktrees):
            return True
        if branch in _IN_EVERY_REPOSITORY or self._git != self._checkout / ".git" or not self._git.is_dir():
            return False
        own_name = re.compile(rf"{re.escape(self._checkout.name)}(?:[-_.]|$)")
        after_the_root = any(map(own_name.match, (gone.name, gone.parent.name)))
        after_the_branch = gone.name.endswith(branch.rpartition("/")[2])
        if after_the_root == after_the_branch:
            return after_the_root
        return self._has_ref(f"refs/heads/{branch}") or f"\tmerge {branch}:" in self._moves

    def _has_ref(self, ref: str) -> bool:
        return os.path.isfile(self._git / ref) or f" {ref}\n" in self._packed

    def _birth(self, branch: str) -> float:
        """0 if it is not known, or if the branch goes on with a remote's."""
        found = _CREATED.match(self._log(branch))
        if not found or found[2].endswith(f"/{branch}"):
            return 0
        with suppress(OSError):  # The log has whole seconds, and until its next line its file says more.
            if int(written := (self._git / "logs/refs/heads" / branch).stat().st_mtime) == int(found[1]):
                return written if self._log(branch).count("\n") == 1 else int(written)
        return int(found[1])

    def _mentions(self, branch: str) -> list[int]:
        """When the main checkout left that branch, or merged it."""
        mention = rf" (\d+) [-+]\d{{4}}\t(?:checkout: moving from|merge) {re.escape(branch)}[ :]"
        return [int(seconds) for seconds in re.findall(mention, self._moves)]

    @cached_property
    def _moves(self) -> str:
        return _read(self._git / "logs/HEAD")

    @cached_property
    def _merges(self) -> dict[str, int]:
        return {name: int(seconds) for seconds, name in _MERGED.findall(self._log(self.trunk))}

    @cached_property
    def _packed(self) -> str:
        return _read(self._git / "packed-refs")

    def _log(self, branch: str) -> str:
        return _read(self._git / "logs/refs/heads" / branch)


def worked_on(checkout: Path) -> str:
    """The branch that is checked out, or that a rebase or a bisection will return to. Empty if there is none."""
    git = own_folder(checkout)
    for name in ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name"):
        branch = _read(git / name).strip().partition("refs/heads/")[2]
        if branch and branch != ".invalid":  # What HEAD says in a reftable.
            return branch
    start = _read(git / "BISECT_START").strip()
    return "" if re.fullmatch(r"[0-9a-f]{40,}", start) else start


def _read(path: Path) -> str:
    try:
        with path.open(errors="replace") as file:
            return file.read(_LONGEST_READ)
    except (OSError, ValueError):
        return ""
