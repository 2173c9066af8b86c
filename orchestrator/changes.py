"""What differs between two commits, file by file."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.git import git, git_bytes, names

_NO_FILE = ("000000", "160000")


@dataclass(frozen=True)
class Change:
    """`before` is None for a new file, and `after` for a deleted one. A renamed one has a `former_path`."""

    path: str
    before: str | None
    after: str | None
    former_path: str = ""

    def added(self) -> dict[int, str]:
        """By line number."""
        known = set((self.before or "").split("\n"))
        return {n: line for n, line in enumerate((self.after or "").split("\n"), 1) if line not in known}

    def removed(self) -> list[str]:
        kept = {line.strip() for line in (self.after or "").split("\n")}
        return [line for line in (self.before or "").split("\n") if line.strip() not in kept]


def changes_between(repository: Path, env: Mapping[str, str], before: str, after: str) -> list[Change]:
    fields, entries = iter(names(git(repository, env, "diff-tree", "-r", "-z", "-M", before, after))), []
    for field in fields:
        old_mode, new_mode, old, new, status = field.lstrip(":").split()
        former = next(fields) if status.startswith("R") else ""
        entries.append((next(fields), "" if old_mode in _NO_FILE else old, "" if new_mode in _NO_FILE else new, former))
    wanted = {blob for _, old, new, _ in entries for blob in (old, new) if blob}
    batch = io.BytesIO(git_bytes(repository, env, "cat-file", "--batch", stdin="".join(f"{b}\n" for b in wanted)))
    texts = {}
    while header := batch.readline().split():
        texts[header[0].decode()] = batch.read(int(header[2]) + 1)[:-1].decode(errors="replace")
    return [Change(path, texts.get(old), texts.get(new), former) for path, old, new, former in entries]
