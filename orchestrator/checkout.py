"""Checkouts that borrow their objects from the bare clone. Each has a `.git` of its own, to spoil as it likes."""

import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from orchestrator.git import BareClone, git

NEVER_COMMITTED = (".agents/worktrees/", ".venv/", "node_modules/", "__pycache__/", "*.egg-info/", ".pytest_cache/")


def check_out(bare: BareClone, env: Mapping[str, str], folder: Path, *, commit: str, branch: str, origin: str) -> None:
    """`origin` names the project to byheart and to submodules. Nothing can be pushed to it."""
    remove_folder(folder)
    folder.mkdir(parents=True)
    git(folder, env, "init", "-q", "--template=")
    (folder / ".git/objects/info/alternates").write_text(f"{bare.folder / 'objects'}\n")
    (folder / ".git/info").mkdir()
    (folder / ".git/info/exclude").write_text("\n".join(NEVER_COMMITTED) + "\n")
    if (bare.folder / "shallow").exists():
        shutil.copy(bare.folder / "shallow", folder / ".git")
    set_origin(folder, env, origin)
    # Builds take their version from `git describe`.
    if tags := bare.git("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags"):
        git(folder, env, "update-ref", "--stdin", stdin=f"{tags}\n")
    git(folder, env, "checkout", "-q", "-B", branch, commit)


def set_origin(folder: Path, env: Mapping[str, str], origin: str) -> None:
    git(folder, env, "config", "remote.origin.url", origin)
    git(folder, env, "config", "remote.origin.pushurl", "/dev/null/byheart-pushes-for-you")


def furnish(bare: BareClone, folder: Path, copies: Mapping[str, Path]) -> None:
    """Add what a commit does not hold: submodules, and the user's files by their paths in the checkout."""
    if (folder / ".gitmodules").exists():
        bare.fetch_submodules(folder)
    for name, source in copies.items():
        target = folder / name
        if not os.path.lexists(target) and target.resolve().is_relative_to(folder.resolve()):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)


def files_to_copy(checkout: Path, patterns: Sequence[str]) -> dict[str, Path]:
    found = (path for pattern in patterns for path in checkout.glob(pattern))
    files = (file for path in found for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file())
    inside = (file for file in files if file.resolve().is_relative_to(checkout.resolve()))
    return {str(name): file for file in inside if ".git" not in (name := file.relative_to(checkout)).parts}


def remove_folder(folder: Path) -> None:
    """Also one with read-only folders in it, as Go leaves them."""
    shutil.rmtree(folder, ignore_errors=True)
    for parent, folders, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (".", *folders)):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)
