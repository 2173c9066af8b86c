"""The files, symbols and commands that a text names, and whether a repository has them."""

import re
import subprocess
from functools import cache
from pathlib import Path

FILE, SYMBOL, COMMAND = "file", "symbol", "command"
_PATTERNS = {
    FILE: re.compile(r"(?<![\w/:.@-])(?:\./)?((?:[\w.@-]+/)+[\w.@-]*\w|[\w-][\w.-]*\.[a-z]{1,5})(?![\w-])"),
    COMMAND: re.compile(r"\b((?:make|just|(?:npm|pnpm|yarn|bun) run) [\w:-]*\w)"),
    SYMBOL: re.compile(
        r"(?<![\w/.-])([A-Za-z][a-z\d]+(?:[A-Z][a-z\d]+)+|[A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+"
        r"|\w{3,}(?=\(\)))(?![\w/-]|\.\w{1,4}\b)"
    ),
}
_MOST = 8
_TIMEOUT_SECONDS = 60


def names_in(text: str) -> list[tuple[str, str]]:
    return list(dict.fromkeys((kind, name) for kind, pattern in _PATTERNS.items() for name in pattern.findall(text)))[
        :_MOST
    ]


class Code:
    """Answers are remembered, so make one for each look at a repository."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.git = cache(self._git)
        self._files = cache(self._list_files)
        self._symbols: dict[str, dict[str, bool]] = {}
        remote = (self.git("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD") or "").partition("/")[2]
        current = self.git("symbolic-ref", "-q", "--short", "HEAD") or ""
        self.trunk_name = next((name for name in (remote, "main", "master", current) if name and self.tip(name)), "")
        self.trunk = self.tip(self.trunk_name) or self.git("rev-parse", "-q", "--verify", "HEAD")

    def tip(self, branch: str) -> str | None:
        return self.git("rev-parse", "-q", "--verify", f"refs/heads/{branch}")

    def has(self, kind: str, name: str, commit: str) -> bool:
        if kind == FILE:
            return name in self._files(commit)
        if kind == SYMBOL:
            self.look_for([name], commit)
            return self._symbols[commit][name]
        program, target = name.split()[0], re.escape(name.split()[-1])
        file, pattern = {"make": ("Makefile", rf"^{target} *:"), "just": ("justfile", rf"^{target}\b.*:")}.get(
            program, ("package.json", rf'"{target}"\s*:')
        )
        return bool(re.search(pattern, self.git("show", f"{commit}:{file}") or "", re.M))

    def look_for(self, symbols: list[str], commit: str) -> None:
        """One pass over the tree serves them all."""
        known = self._symbols.setdefault(commit, {})
        if wanted := sorted(set(symbols) - known.keys()):
            found = self._git(
                "grep", "-IwFoh", "-f", "-", commit, "--", ":!*.md", ":!.byheart", stdin="\n".join(wanted)
            )
            known |= dict.fromkeys(wanted, False) | dict.fromkeys((found or "").split(), True)

    def path_of(self, name: str, commit: str) -> str | None:
        return self._files(commit).get(name)

    def renamed(self, name: str, before: str, after: str) -> str | None:
        changes = (
            line.split("\t")
            for line in (self.git("diff", "-M", "--diff-filter=R", "--name-status", before, after) or "").splitlines()
        )
        return next((change[2] for change in changes if change[1] == self.path_of(name, before)), None)

    def _list_files(self, commit: str) -> dict[str, str]:
        """Each file and folder, under every ending of its path."""
        paths = (self._git("ls-tree", "-rtz", "--name-only", commit) or "").split("\0")
        return {path.split("/", i)[-1]: path for path in paths for i in range(path.count("/") + 1)}

    def _git(self, *arguments: str, stdin: str = "") -> str | None:
        command = ["git", "-c", "core.fsmonitor=false", "-C", str(self.root), *arguments]
        try:
            done = subprocess.run(
                command, input=stdin, capture_output=True, errors="replace", timeout=_TIMEOUT_SECONDS, check=False
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return None if done.returncode else done.stdout.strip()
