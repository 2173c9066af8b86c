"""Keeping memories in step with time and with the repositories. When nothing has changed it costs a few stat calls."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from curator import projects
from curator.curator import Curator
from curator.errors import ByheartError
from curator.files import write_atomically
from curator.model import Project
from curator.repository import find_repository
from curator.text import digest

SHARED = ".byheart"
_GIT_FILES = ("logs/HEAD", "HEAD", "FETCH_HEAD", "packed-refs", "refs/heads")


def after_curating(curator: Curator, *, learned: bool) -> None:
    """None of this may fail the run that it follows."""
    try:
        for project in curator.store.read()[Project].values():
            if folder := next((path for path in (*project.paths, *project.roots) if os.path.isdir(path)), None):
                follow(curator, folder, regardless=learned)
        if learned:
            from pipelines.consolidate.evolve import due, evolve

            if due(curator).due:
                evolve(curator, None)
    except (ByheartError, OSError) as error:
        curator.log.warning("upkeep failed", cause=str(error))


def follow(curator: Curator, folder: str, *, regardless: bool = False) -> None:
    """Take in the repository's shared files, and check the memories against its code."""
    repository = find_repository(Path(folder))
    if (
        repository is None
        or curator.store.frozen
        or not (curator.store.vault.label() or (repository.root / SHARED).is_dir())
    ):
        return
    mark, signature = curator.home.cache / "repositories" / digest(repository.root), _signature(repository.root)
    with suppress(OSError):
        if not regardless and mark.read_bytes() == signature:
            return
    from curator.lifecycle.anchors import check_anchors
    from curator.privacy import is_excluded
    from pipelines.sharing import take_in

    if is_excluded(curator.config, folder):
        return
    project = projects.locate(curator.store.read()[Project], folder)
    take_in(curator, project, repository.root)
    check_anchors(curator, project.name, repository.root)
    if not curator.rehearsal and curator.home.cache.exists():
        with suppress(OSError):
            write_atomically(mark, signature, durable=False)


def _signature(root: Path) -> bytes:
    paths = [
        *(root / ".git" / name for name in _GIT_FILES),
        *(root / SHARED).glob("*.md"),
        *(root / SHARED).glob("memory/*.md"),
    ]
    return digest(
        msgspec.json.encode(
            [(str(path.name).encode(errors="replace"), path.lstat().st_mtime_ns) for path in paths if path.exists()]
        )
    ).encode()
