"""Bringing people's commits and an agent's work together in a new checkout, so that people's changes stand."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from orchestrator.changes import Change
from orchestrator.flags import is_a_test
from orchestrator.git import GitFailed, names

Git = Callable[..., str]
_OURS, _THEIRS = "2", "3"
_BASE = "refs/heads/base"
_FENCED = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?^ {0,3}\1", re.M | re.S)
_PROSE = (".md", ".mdx", ".markdown", ".txt", ".rst")


@dataclass
class Clashes:
    """Files with conflict markers, files that stay deleted, and files in which the agent's change gave way."""

    marked: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    overruled: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.marked or self.deleted or self.overruled)


def merge_base(git: Git, folder: Path, base: str) -> Clashes:
    """It is committed, markers and all."""
    git("update-ref", _BASE, base)
    clashes = Clashes()
    try:
        git(
            "-c",
            "rerere.enabled=false",
            "merge",
            "-q",
            "--ff",
            "--no-verify-signatures",
            "-m",
            "Merge the base branch",
            _BASE,
        )
    except GitFailed:
        if not (unmerged := _unmerged(git)):
            raise
        for path, stages in unmerged.items():
            if (folder / path).is_file() and b"<<<<<<< " in (folder / path).read_bytes():
                git("add", "-f", "--", path)
                clashes.marked.append(path)
            else:
                _settle(git, path, base if {_OURS, _THEIRS} <= stages else "", clashes)
        git("commit", "-q", "--allow-empty", "-m", "Merge the base branch, with conflicts still to resolve")
    return clashes


def carry_over(git: Git, work: str) -> Clashes:
    """Stage what the commit `work` changed, but for the files in which that clashes with the checkout's head."""
    clashes = Clashes()
    try:
        git("-c", "rerere.enabled=false", "cherry-pick", "--no-commit", work)
    except GitFailed:
        if not (unmerged := _unmerged(git)):
            raise
        for path, stages in unmerged.items():
            _settle(git, path, "HEAD" if _OURS in stages else "", clashes)
    return clashes


def leaves_markers(change: Change, *, had_conflict: bool) -> bool:
    """A guide may show markers in a code fence, and a test may hold some. Those of our own merge never pass."""
    text = change.after or ""
    if f">>>>>>> {_BASE}" in text.splitlines():
        return True
    if is_a_test(change.path) and not had_conflict:
        return False
    lines = (_FENCED.sub("", text) if change.path.endswith(_PROSE) else text).split("\n")
    added = set(change.added().values())
    return any(line.startswith("<<<<<<< ") and (had_conflict or line in added) for line in lines)


def _settle(git: Git, path: str, source: str, clashes: Clashes) -> None:
    if source:
        git("checkout", "-q", source, "--", path)
        clashes.overruled.append(path)
    else:
        with suppress(GitFailed):  # It may be gone from the disk already.
            git("rm", "-qf", "--", path)
        git("update-index", "--force-remove", "--", path)
        clashes.deleted.append(path)


def _unmerged(git: Git) -> dict[str, set[str]]:
    stages: dict[str, set[str]] = {}
    for entry in names(git("ls-files", "--unmerged", "-z")):
        fields, _, path = entry.partition("\t")
        stages.setdefault(path, set()).add(fields[-1])
    return stages
