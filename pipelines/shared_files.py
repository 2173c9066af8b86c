"""The files in a repository's .byheart/ folder, and which versions of them came from this store."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from curator.branches import Branches
from curator.errors import ByheartError
from curator.files import read_text, write_atomically
from curator.language.text import digest, one_line
from curator.model import Change, Memory, Project, Setting
from curator.repository import SHARED, find_repository
from curator.store import projects
from curator.store.state import State

LARGEST_FILE = 1 << 20
HANDOFF = "handoff.md"
_MOST_VERSIONS = 200


class Lineage(msgspec.Struct, frozen=True):
    """A file's versions that this store wrote or wrote over, oldest first. Other branches go on holding them."""

    key: str
    versions: tuple[str, ...] = ()
    # The one that was last seen committed on the trunk.
    landed: str = ""
    # The checkout from which it was deleted, to which an undo brings it back.
    deleted_in: str = ""

    @classmethod
    def of(cls, state: State, project: str | None, name: str) -> "Lineage":
        setting = state[Setting].get(key := f"shared:{project}:{name}")
        return msgspec.json.decode(setting.value, type=cls) if setting else cls(key)

    def holds(self, text: str) -> bool:
        return digest(text) in self.versions

    def then(self, *versions: str) -> "Lineage":
        latest_first = dict.fromkeys(filter(None, reversed((*self.versions, *versions))))
        return replace(self, versions=tuple(latest_first)[:_MOST_VERSIONS][::-1])

    def is_reverted_to(self, text: str) -> bool:
        return self.landed in self.versions[self.versions.index(digest(text)) + 1 :]

    @property
    def change(self) -> Change:
        return Change(Setting(self.key, msgspec.json.encode(self).decode()))


def fields_of(memory: Memory) -> dict[str, object]:
    """Without its quotes and its session."""
    return {
        "id": memory.id,
        "category": memory.category,
        "scope": memory.scope,
        "tags": ", ".join(memory.tags),
        "rule": "true" if memory.rule else "",
        "command": memory.command if memory.rule else "",
        "action": "block" if memory.blocks else "ask" if memory.asks else "",
        "by": "agent" if memory.by_an_agent else "",
        "date": memory.said_at.date(),
    }


def body_of(memory: Memory) -> str:
    return "\n\n".join(filter(None, (one_line(memory.text), memory.detail)))


def checkouts(state: State, project: str, folder: str | None) -> list[Path]:
    """The one that the folder is in comes first."""
    known = state[Project].get(project)
    places = filter(None, (folder, *(known.paths + known.roots if known else ())))
    own = (place for place in places if projects.locate(state[Project], place).name == project)
    found = [
        checkout
        for repository in filter(None, (find_repository(Path(place)) for place in own))
        for checkout in (repository.checkout, repository.root, *Branches(repository.root).worktrees)
    ]
    return [checkout for checkout in dict.fromkeys(found) if (checkout / ".git").exists()]


def write(checkout: Path, name: str, text: str) -> Path:
    if (path := checkout / SHARED / name).resolve() != path:
        raise ByheartError(f"{path} is, or lies behind, a symbolic link.", "Replace the link with a real folder.")
    write_atomically(path, text.encode(), mode=0o644)
    return path


def read(checkout: Path, name: str) -> str | None:
    """A link could point to any file of the user's, so none is followed."""
    path = checkout / SHARED / name
    with suppress(OSError, ByheartError):
        if path.resolve() == checkout.resolve() / SHARED / name and path.is_file():
            return read_text(path, LARGEST_FILE)
    return None
