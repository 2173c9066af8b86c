"""The folder that a Gemini CLI chat was held in. The chat itself has only a hash of it."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_HASH = re.compile(rb'"projectHash":\s*"([0-9a-f]{64})"')
_PATH = re.compile(rb"(?<![\w/.])/[^\s\"\\]{2,300}")
_SAMPLE = 1 << 20


def folder_of(chat: Path) -> str:
    """Where it cannot be told, the chat's own folder, under the hash."""
    for folder in chat.parents[:3]:
        with suppress(OSError):
            return (folder / ".project_root").read_text(errors="replace").strip()
    own, start = chat.parent.parent, b""
    with suppress(OSError), chat.open("rb") as file:
        start = file.read(_SAMPLE)
    wanted = found[1].decode() if (found := _HASH.search(start)) else own.name
    registered = _registered(own.parent.parent / "projects.json")
    for place in (*registered, *_places_named(start)):
        if registered.get(place) == own.name or hashlib.sha256(place.encode(errors="replace")).hexdigest() == wanted:
            return place
    return str(own)


def _registered(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(path.read_bytes())["projects"])
    return {}


def _places_named(chat: bytes) -> Iterator[str]:
    for written in dict.fromkeys(_PATH.findall(chat)):
        path = Path(written.decode(errors="replace"))
        yield from map(str, (path, *path.parents))
