"""Which of the files in a worktree stay out of its commit, and why."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from orchestrator.repo_settings import SETTINGS_FILE

AGENT_SETTINGS = (".claude", ".codex", ".gemini", ".mcp.json")
_BUILT, _IGNORED = "built or cached", "ignored by git"
# What running the tests may leave behind, as opposed to work that the agent meant to hand in.
BY_PRODUCTS = (_BUILT, _IGNORED)
_NOT_THE_AGENTS = (*AGENT_SETTINGS, SETTINGS_FILE, ".gitmodules")
_CREDENTIALS = re.compile(
    r"\.env(\.(?!.*(example|sample|template|dist|defaults)$).+)?|\.netrc|\.pypirc|\.git-credentials"
    r"|id_(rsa|dsa|ecdsa|ed25519)|.+\.tfstate"
)
_KEY_STORES = (".p12", ".pfx", ".jks", ".keystore")
_LITTER = re.compile(
    r"nohup\.out|\.DS_Store|Thumbs\.db|\.coverage(\..+)?|coverage\.xml|\.eslintcache|\.\w+_history"
    r"|.+~|#.+#|\.#.+|.+_(BACKUP|BASE|LOCAL|REMOTE)_\d+.*"
    r"|.+\.(orig|rej|bak|old|tmp|temp|sw[nop]|log|pid|pyc|pyo|o|class|prof|tsbuildinfo|stackdump)"
)
_CACHES = frozenset(
    ".mypy_cache .ruff_cache .tox .nox .hypothesis .cache .nyc_output .gradle .next .turbo .ipynb_checkpoints htmlcov"
    " .venv node_modules __pycache__ .pytest_cache .git".split()
)
_SIGNS_OF_A_BUILD = ("pyvenv.cfg", "CACHEDIR.TAG")
_OUTPUT = ("dist", "build", "out", "target", "coverage")
_TEST_DATA = re.compile(r"(^|/)((__)?fixtures(__)?|test[-_]?data|golden|(tests?|__tests__|specs?|e2e)/[^/]+)/")
_SAMPLES = re.compile(r"(^|/)(samples?|examples?)/")
_MOST_NAMED_IN_A_FOLDER = 3
_LOCK_FILE = re.compile(r".*(\.lock|\.lockb|-lock\.(json|yaml)|shrinkwrap\.json)|go\.sum")


def is_a_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.fullmatch(PurePosixPath(path).name))


class Litter:
    def __init__(self, folder: Path, tracked: Collection[str], sizes_gone: Collection[int], largest_mb: float) -> None:
        """A large file of the size of a deleted one has only been moved."""
        self._sizes_gone = sizes_gone
        self._folder = folder
        self._tracked = tracked
        self._largest_mb = largest_mb

    def left_out(self, name: str, size_before: int | None) -> dict[str, str]:
        """Why, under its own name or its folder's. Empty for a change that belongs in the commit.

        A new file has no size before.
        """
        if size_before is None and (folder := next(filter(self._is_built, PurePosixPath(name).parents[-2::-1]), None)):
            return {f"{folder}/": _BUILT}
        return {name: reason} if (reason := self._reason(name, size_before)) else {}

    def ignored(self, entry: str, since_ns: int) -> dict[str, str]:
        """What was written lately to a file or folder that git ignores, apart from caches and litter."""
        files = [path for path in self.written(entry, since_ns) if not _LITTER.fullmatch(path.name)]
        is_output = PurePosixPath(entry).name in _OUTPUT
        suffixes = {suffix for _, suffix in self._usual if suffix}
        source = [] if is_output else [path for path in files if path.suffix in suffixes]
        reason = "source that git ignores" if source else _IGNORED
        return dict.fromkeys([entry] if len(files) > _MOST_NAMED_IN_A_FOLDER else map(str, files), reason)

    def written(self, entry: str, since_ns: int) -> Iterator[PurePosixPath]:
        """The files at or below `entry` that have changed since then, outside caches."""
        waiting = [PurePosixPath(entry)]
        while waiting:
            file = self._folder / (path := waiting.pop())
            with suppress(OSError):
                if self._is_built(path):
                    continue
                if file.is_dir() and not file.is_symlink():
                    waiting += [path / name for name in sorted(os.listdir(file), reverse=True)]
                elif file.lstat().st_ctime_ns > since_ns:
                    yield path

    def _is_built(self, folder: PurePosixPath) -> bool:
        if folder.name in _CACHES or folder.suffix == ".egg-info":
            return folder not in self._tracked_folders
        return any(os.path.exists(self._folder / folder / sign) for sign in _SIGNS_OF_A_BUILD)

    def _reason(self, name: str, size_before: int | None) -> str:
        path = PurePosixPath(name)
        if any(path.is_relative_to(settings) for settings in _NOT_THE_AGENTS):
            return "settings that an agent may not change"
        if name.endswith("/"):
            return "a repository of its own"
        if not os.path.lexists(self._folder / name):
            return ""
        if size_before is None and (reason := self._of_a_new_file(path)):
            return reason
        size = os.lstat(self._folder / name).st_size
        if size - (size_before or 0) <= self._largest_mb * 2**20 or size in self._sizes_gone or is_a_lock_file(name):
            return ""
        return f"over {self._largest_mb:g} MB"

    def _of_a_new_file(self, path: PurePosixPath) -> str:
        file = self._folder / path
        if file.is_symlink() and not Path(os.path.realpath(file)).is_relative_to(self._folder.resolve()):
            return "a link that leads out of the repository"
        is_test_data = _TEST_DATA.search(str(path))
        if _CREDENTIALS.fullmatch(path.name) or (path.suffix in _KEY_STORES and not is_test_data):
            return "a file for credentials"
        if _is_a_core_dump(file):
            return "litter"
        is_expected = is_test_data or _SAMPLES.search(str(path)) or (path.parent, path.suffix or None) in self._usual
        is_a_backup = str(path).removesuffix(path.suffix).removesuffix("~") in self._tracked
        return "litter" if _LITTER.fullmatch(path.name) and (is_a_backup or not is_expected) else ""

    @cached_property
    def _tracked_folders(self) -> set[PurePosixPath]:
        return {parent for folder, _ in self._usual for parent in (folder, *folder.parents)}

    @cached_property
    def _usual(self) -> set[tuple[PurePosixPath, str]]:
        """A folder that holds logs already may get another."""
        return {(path.parent, path.suffix) for path in map(PurePosixPath, self._tracked)}


def _is_a_core_dump(file: Path) -> bool:
    if not re.fullmatch(r"core(\.\d+)?", file.name) or not file.is_file():
        return False
    with file.open("rb") as opened:
        return opened.read(4) == b"\x7fELF"
