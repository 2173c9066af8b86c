"""Which of the files in a worktree stay out of its commit, and why."""

import os
import re
from collections.abc import Collection
from functools import cached_property
from pathlib import Path, PurePosixPath

from orchestrator.repo_settings import SETTINGS_FILE

AGENT_SETTINGS = (".claude", ".codex", ".gemini", ".mcp.json")
_NOT_THE_AGENTS = (*AGENT_SETTINGS, SETTINGS_FILE, ".gitmodules")
_CREDENTIALS = re.compile(
    r"\.env(\.(?!.*(example|sample|template|dist|defaults)$).+)?|\.netrc|\.pypirc|\.git-credentials"
    r"|id_(rsa|dsa|ecdsa|ed25519)|.+\.(p12|pfx|jks|keystore|tfstate)"
)
_LITTER = re.compile(
    r"nohup\.out|core(\.\d+)?|\.DS_Store|Thumbs\.db|\.coverage(\..+)?|coverage\.xml|\.eslintcache|\.\w+_history"
    r"|.+~|#.+#|\.#.+|.+_(BACKUP|BASE|LOCAL|REMOTE)_\d+.*"
    r"|.+\.(orig|rej|bak|old|tmp|temp|sw[nop]|log|pid|pyc|pyo|o|class|prof|tsbuildinfo|stackdump)"
)
_CACHES = frozenset(
    ".mypy_cache .ruff_cache .tox .nox .hypothesis .cache .nyc_output .gradle .next .turbo .idea .ipynb_checkpoints"
    " htmlcov".split()
)
_SIGNS_OF_A_BUILD = ("pyvenv.cfg", "CACHEDIR.TAG")
_TEST_DATA = frozenset(("fixtures", "__fixtures__", "testdata", "test_data", "golden", "samples", "examples"))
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

    def reason(self, name: str, size_before: int | None) -> str:
        """Empty for a change that belongs in the commit. A new file has no size before."""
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
        if _CACHES.intersection(path.parts[:-1]) or any(
            os.path.exists(self._folder / parent / sign) for parent in path.parents[:-1] for sign in _SIGNS_OF_A_BUILD
        ):
            return "built or cached"
        if _TEST_DATA.intersection(path.parts[:-1]) or (path.suffix and (path.parent, path.suffix) in self._usual):
            return ""
        if _CREDENTIALS.fullmatch(path.name):
            return "a file for credentials"
        return "litter" if _LITTER.fullmatch(path.name) else ""

    @cached_property
    def _usual(self) -> set[tuple[PurePosixPath, str]]:
        """A folder that holds logs already may get another."""
        return {(path.parent, path.suffix) for path in map(PurePosixPath, self._tracked)}
