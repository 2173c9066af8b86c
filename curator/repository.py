"""Which git repository a folder belongs to, read from its files, since a hook has no time to start git."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# The folder in which a repository shares memories.
SHARED = ".byheart"
_REMOTE = re.compile(r'^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)', re.M | re.I)
_URL = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+(?=/))?[:/]+(?P<path>.+)")


@dataclass(frozen=True)
class Repository:
    root: Path
    checkout: Path
    remote: str | None


def find_repository(folder: Path) -> Repository | None:
    """The repository around the folder, which need not exist any more. A worktree's root is its main checkout."""
    for checkout in (folder, *folder.parents):
        if checkout != folder and checkout == Path.home().resolve():
            return None  # A repository of dotfiles does not own every folder in the home.
        try:
            if common := common_folder(checkout / ".git"):
                root = common.parent if common.name in (".git", ".bare") else common
                return Repository(checkout if "modules" in common.parts else root, checkout, _remote(common))
        except (OSError, ValueError):
            continue
    return None


def normal_remote(url: str) -> str:
    """One spelling for the SSH and HTTPS addresses of a repository, without credentials."""
    url = url.removeprefix("file://").rstrip("/").removesuffix(".git").rstrip("/")
    found = None if url.startswith(("/", ".")) else _URL.fullmatch(url)
    return f"{found['host']}/{found['path']}".lower() if found else url


def common_folder(marker: Path) -> Path | None:
    if marker.is_dir():
        return marker
    if not marker.is_file():
        return None
    folder = (marker.parent / marker.read_text().removeprefix("gitdir:").strip()).resolve()
    if (folder / "commondir").is_file():
        return (folder / (folder / "commondir").read_text().strip()).resolve()
    return folder.parent.parent if folder.parent.name == "worktrees" else folder


def _remote(common: Path) -> str | None:
    config = common / "config"
    remotes: dict[str, str] = dict(_REMOTE.findall(config.read_text(errors="replace"))) if config.is_file() else {}
    url = remotes.get("origin") or next(iter(remotes.values()), None)
    if url and url.startswith("."):
        url = str((common.parent / url).resolve())
    return normal_remote(url) if url else None


def branch_at(folder: str) -> str | None:
    """The branch that is checked out there."""
    if not (repository := find_repository(Path(folder.replace("\0", "")))):
        return None
    try:
        return (own_folder(repository.checkout) / "HEAD").read_text().strip().partition("refs/heads/")[2] or None
    except (OSError, ValueError):
        return None


def own_folder(checkout: Path) -> Path:
    """Where git keeps what a worktree does not share, such as its HEAD."""
    marker = checkout / ".git"
    try:
        return checkout / marker.read_text().removeprefix("gitdir:").strip()
    except (OSError, ValueError):
        return marker


def first_commit(root: Path) -> str:
    """Empty if there is none. It alone starts git, so it is asked only of a repository that is new or has moved."""
    import subprocess

    command = ["git", "-C", str(root), "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(command, capture_output=True, text=True, timeout=5, check=True).stdout.strip()
    return ""
