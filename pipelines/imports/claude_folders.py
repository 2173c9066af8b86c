"""Which working folder one of Claude Code's project folders is for. Its name has a hyphen for every other sign."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import msgspec

from curator.config import PrivacyConfig

# Past this length a name is cut, and ends in a hash.
_LONGEST = 200
_LINES_READ = 50


class _Line(msgspec.Struct):
    cwd: str = ""


def folder_of(store: Path, known: Iterable[str]) -> str | None:
    """One of that name among its transcripts', those that byheart knows or those on the disk. Else a transcript's."""
    for places in (_in_transcripts(store), known, _on_disk(Path("/"), store.name)):
        if found := next((place for place in places if _fits(place, store.name)), None):
            return found
    return next(_in_transcripts(store), None)


def guess(store: Path) -> str:
    """For a folder that has gone: as far as its name leads on the disk, and never into a repository."""
    name = store.name.partition("--claude-worktrees-")[0]
    parents = (Path(place) for place in _on_disk(Path("/"), name))
    outside = (path for path in parents if not any((above / ".git").exists() for above in _below_home(path)))
    parent = max(outside, key=lambda path: len(str(path)), default=Path("/"))
    return str(parent / (name[len(_encoded(str(parent))) :] if parent.name else name).strip("-"))


def may_be_excluded(config: PrivacyConfig, store: Path) -> bool:
    """For a folder that has gone, by its name alone."""
    patterns = (os.path.expanduser(pattern).removesuffix("/**").rstrip("/") for pattern in config.exclude)
    encoded = (re.sub(r"[^A-Za-z0-9*?]", "-", pattern) for pattern in patterns if pattern)
    return any(fnmatch(store.name, pattern) or fnmatch(store.name, f"{pattern}-*") for pattern in encoded)


def _encoded(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", path)


def _fits(path: str, name: str) -> bool:
    encoded = _encoded(path)
    return encoded == name or (len(encoded) > _LONGEST and name.startswith(f"{encoded[:_LONGEST]}-"))


def _below_home(path: Path) -> list[Path]:
    return [place for place in (path, *path.parents) if place != Path.home()]


def _in_transcripts(store: Path) -> Iterator[str]:
    for transcript in store.glob("*.jsonl"):
        with suppress(OSError), transcript.open("rb") as file:
            for line in islice(file, _LINES_READ):
                with suppress(msgspec.DecodeError, UnicodeError):
                    if cwd := msgspec.json.decode(line, type=_Line).cwd:
                        yield from (cwd, *map(str, Path(cwd).parents))


def _on_disk(parent: Path, name: str) -> Iterator[str]:
    """The folders with which the name starts."""
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            if f"{name}-".startswith(f"{_encoded(str(child))}-") and os.path.isdir(child):
                yield str(child)
                yield from _on_disk(child, name)
