"""What has become of a repository's branches, read from its files, since a hook has no time to start git."""

import os
import re
from datetime import datetime
from functools import cached_property
from pathlib import Path

from curator.repository import common_folder, own_folder

_RENAMED = re.compile(r"\tBranch: renamed refs/heads/(\S+) to ")
_MERGED = re.compile(r" (\d+) [-+]\d{4}\tmerge (\S+): ")
_LONGEST_READ = 4 << 20


class Branches:
    """Answers are remembered, so make one for each look at a checkout."""

    def __init__(self, checkout: Path) -> None:
        self._git = common_folder(checkout / ".git") or checkout / ".git"

    @cached_property
    def trunk(self) -> str:
        remote = _read(self._git / "refs/remotes/origin/HEAD").strip().partition("refs/remotes/origin/")[2]
        return remote or next((name for name in ("main", "master") if self.exists(name)), "")

    def exists(self, branch: str) -> bool:
        """Here or on origin. It is taken to where that cannot be read: in a reftable, or before the first commit."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        if any(os.path.isfile(self._git / ref) or f" {ref}\n" in self._packed for ref in refs):
            return True
        return (self._git / "reftable").is_dir() or not (self._packed or any(self._git.glob("refs/heads/*")))

    def former_names(self, branch: str) -> list[str]:
        return [name for name in _RENAMED.findall(self._log(branch)) if not self.exists(name)]

    def was_merged(self, branch: str, since: datetime) -> bool:
        """Into the trunk, by `git merge` in this clone."""
        return self._merges.get(branch, 0) >= int(since.timestamp())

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
