"""Keeping memories in step with time and with the repositories. When nothing has changed it costs a few stat calls."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from curator.config import Config
from curator.errors import ByheartError
from curator.files import write_atomically
from curator.index.indexes import Indexes
from curator.language.text import digest
from curator.log import Log
from curator.model import Memory, Project
from curator.repository import SHARED, find_repository
from curator.store import projects
from curator.store.store import Store

_GIT_FILES = ("logs/HEAD", "HEAD", "FETCH_HEAD", "packed-refs", "refs/heads")
# Entries that did not concern a repository, before its mark is moved past them anyway.
_MOST_BEHIND = 32


class _Mark(msgspec.Struct, frozen=True):
    """The repository and the store, as they were at the last check."""

    signature: str = ""
    history: str = ""
    seq: int = 0


def is_consolidation_due(store: Store, config: Config) -> bool:
    from pipelines.consolidate.evolve import is_due

    return is_due(store, config.consolidation)


def consolidate(store: Store, indexes: Indexes, config: Config) -> None:
    """If it is due. It must not fail the run that it follows."""
    from pipelines.consolidate.evolve import evolve

    with _logging_failure(store):
        if is_consolidation_due(store, config):
            evolve(store, indexes, config, projects=None)


def follow_all(store: Store, config: Config, *, with_news: bool = False) -> None:
    with _logging_failure(store):
        for project in store.read()[Project].values():
            if folder := next((path for path in (*project.paths, *project.roots) if os.path.isdir(path)), None):
                follow(store, config, folder, with_news=with_news)


def follow(store: Store, config: Config, folder: str, *, with_news: bool = False) -> None:
    """If the repository has changed, take in its shared files, and check the memories against its code.

    `with_news`, the store is read even if it has not, and what has changed there is checked.
    """
    repository = find_repository(Path(folder))
    if repository is None or not (store.folder.header() or (repository.root / SHARED).is_dir()):
        return
    path, signature = store.home.cache / "repositories" / digest(repository.root), _signature(repository.root)
    mark = _Mark()
    with suppress(OSError, msgspec.DecodeError):
        mark = msgspec.json.decode(path.read_bytes(), type=_Mark)
    if mark.signature == signature and not with_news:
        return
    from curator.lifecycle.anchors import check_anchors
    from curator.lifecycle.privacy import is_excluded
    from pipelines.sharing import take_in

    if is_excluded(config.privacy, folder):
        return
    state = store.read()
    project, is_as_it_was = (
        projects.locate(state[Project], folder),
        (mark.signature, mark.history) == (signature, state.history),
    )
    if not is_as_it_was or (repository.root / SHARED).is_dir():
        take_in(store, project, repository.root)
        state = store.read()
    if is_as_it_was:
        changed = (state[Memory].get(key) for key in sorted(state.memories_changed(mark.seq)))
        memories = [memory for memory in changed if memory and memory.project == project.name]
        if not memories and state.seq - mark.seq < _MOST_BEHIND:
            return
    else:
        memories = state.memories_of(project.name)
    check_anchors(store, (memory for memory in memories if memory.anchors or _names_code(memory.text)), repository.root)
    if state.history and store.home.cache.exists():
        with suppress(OSError):
            write_atomically(path, msgspec.json.encode(_Mark(signature, state.history, state.seq)), durable=False)


@lru_cache(maxsize=1 << 15)
def _names_code(text: str) -> bool:
    """Most memories do not, and the server would find that out again after every git commit."""
    from curator.code import names_in

    return bool(names_in(text))


@contextmanager
def _logging_failure(store: Store) -> Iterator[None]:
    try:
        yield
    except (ByheartError, OSError) as error:
        Log(store.home).warning("upkeep failed", cause=str(error))


def _signature(root: Path) -> str:
    has_shared = (root / SHARED).is_dir()
    shared = (*(root / SHARED).glob("*.md"), *(root / SHARED).glob("memory/*.md")) if has_shared else ()
    stamps = []
    for path in (*(f"{root}/.git/{name}" for name in _GIT_FILES), *map(str, shared)):
        with suppress(OSError):
            stamps.append(f"{os.path.basename(path)}:{os.lstat(path).st_mtime_ns}")
    return digest(*stamps)
