"""Running git with hooks off, and the one repository that may use the token."""

import base64
import os
import re
import subprocess
import threading
from collections.abc import Mapping
from pathlib import Path

from curator.errors import ByheartError
from curator.language.redaction import redact
from curator.store.locks import locked

_SAFE = (
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "commit.gpgSign=false",
    "-c",
    "gc.auto=0",
)
_TIMEOUT_SECONDS = 1800
_HIDDEN = (
    "GH_",
    "GITHUB_",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_KEY",
    "GIT_CONFIG_VALUE",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "BYHEART_KEY",
)


class GitFailed(ByheartError):
    def __init__(self, cause: str, hint: str, said: str = "") -> None:
        super().__init__(cause, hint)
        self.said = said


def without_token(token: str) -> dict[str, str]:
    """The environment for anything that an agent wrote or can influence."""
    hidden = (*_HIDDEN, "SSH_AUTH_SOCK", "GIT_ASKPASS", "CLAUDECODE", "VIRTUAL_ENV")
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(hidden) and not (token and token in value)
    }
    return kept | {"GH_CONFIG_DIR": os.devnull, "GIT_TERMINAL_PROMPT": "0", "BYHEART_OFF": "1"}


def git(folder: Path, env: Mapping[str, str], *arguments: str, stdin: str = "") -> str:
    """Bytes that are not UTF-8, as in some file names, survive the way out and back in."""
    return os.fsdecode(git_bytes(folder, env, *arguments, stdin=stdin)).rstrip("\n")


def git_bytes(folder: Path, env: Mapping[str, str], *arguments: str, stdin: str = "") -> bytes:
    try:
        done = subprocess.run(
            ["git", *_SAFE, *arguments],
            cwd=folder,
            env=env,
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
            start_new_session=True,  # Ctrl-C must not cut it off half way.
        )
    except subprocess.TimeoutExpired:
        raise GitFailed(f"git {arguments[0]} did not finish.", "Check the network.") from None
    if done.returncode:
        said = redact((done.stderr or done.stdout).decode(errors="replace")).strip()
        hint = "Check the token's access, and orchestrator.remote."
        raise GitFailed(f"git {arguments[0]} failed: {said[-400:]}", hint, said)
    return done.stdout


def names(listing: str) -> list[str]:
    """What a command printed with -z."""
    return [name for name in listing.split("\0") if name]


class BareClone:
    """A bare repository that no agent is pointed to, so its config can be trusted with the token."""

    def __init__(self, folder: Path, url: str, token: str) -> None:
        self.folder = folder
        self.url = url
        self._lock = threading.Lock()
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(_HIDDEN)}
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # For the whole host, where private submodules are too.
        host = re.match(r"https?://[^/]+/", url)
        settings = {f"http.{host[0]}.extraHeader": f"Authorization: Basic {login}"} if host and token else {}
        settings |= {"user.name": "byheart", "user.email": "byheart@localhost"}
        for i, (key, value) in enumerate(settings.items()):
            self._env |= {f"GIT_CONFIG_KEY_{i}": key, f"GIT_CONFIG_VALUE_{i}": value}
        self._env |= {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}

    def git(self, *arguments: str, stdin: str = "") -> str:
        with self._lock:
            if not (self.folder / "objects").exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                git(self.folder, self._env, "init", "-q", "--bare")
        return git(self.folder, self._env, *arguments, stdin=stdin)

    def fetch(self, source: str, *refspecs: str) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(self.folder.with_suffix(".lock"), -1):
            options = ("-q", "--prune", "--no-tags", "--no-write-fetch-head", "--update-shallow")
            self.git("fetch", *options, "--", source, *refspecs)

    def commit_of(self, ref: str) -> str | None:
        return self.git("for-each-ref", "--format=%(objectname)", ref).partition("\n")[0] or None

    def fetch_submodules(self, checkout: Path) -> None:
        """Only for a checkout in which nothing has run yet, since the token is at hand."""
        git(checkout, self._env, "submodule", "update", "-q", "--init", "--recursive", "--checkout")
