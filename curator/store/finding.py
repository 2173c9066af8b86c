"""Finding memories in the state, without going through them all."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

from msgspec.structs import replace

from curator.errors import NotFound
from curator.language.text import shorten
from curator.model import Link, Memory, Setting, Status
from curator.model.setting import ERASED_SOURCE
from curator.store.state import State
from curator.store.table import Index

BY_TURN = Index(Memory, lambda memory: {receipt.turn for receipt in memory.receipts})
BY_SUCCESSOR = Index(Memory, lambda memory: [memory.superseded_by] if memory.superseded_by else ())
LINKS_BY_END = Index(Link, lambda link: {link.source, link.target})
_BY_SLUG = Index(Memory, lambda memory: [memory.slug])
_BY_TEXT = Index(Memory, lambda memory: [_plainly(memory.text)])
# The few that are looked for as a whole.
_CANDIDATES, _TOMBSTONES = "candidates", "tombstones"
_RARE = Index(Memory, lambda m: [_TOMBSTONES] if m.erased else [_CANDIDATES] if m.status is Status.CANDIDATE else ())
_ERASED_SOURCES = Index(Setting, lambda setting: [ERASED_SOURCE] if setting.name.startswith(ERASED_SOURCE) else ())


def find(state: State, ref: str) -> Memory:
    """By id, a unique prefix of one, or URI."""
    prefix = ref.strip().lower()
    if parts := uri_parts(ref):
        found = [memory for memory in state.find(_BY_SLUG, parts[-1]) if uri_parts(memory.uri) == parts][-1:]
    elif prefix in state[Memory]:
        found = [state[Memory][prefix]]
    else:
        found = [memory for key, memory in state[Memory].items() if prefix and key.startswith(prefix)]
    if not found:
        raise NotFound(f"There is no memory {shorten(ref, 200)!r}.", "`byheart list` and `byheart search` show ids.")
    if len(found) > 1:
        some = ", ".join(memory.id for memory in found[:3])
        raise NotFound(f"{len(found)} ids start with {ref!r}, such as {some}.", "Give more of the id.")
    return found[0]


def uri_parts(ref: str) -> list[str] | None:
    found = re.fullmatch(r"(?:byheart|rememora)://(.*?)/*", ref.strip(), re.I | re.S)
    return [unquote(part) for part in found[1].split("/")] if found else None


def with_free_slug(memory: Memory, state: State, pending: Mapping[str, Memory] | None = None) -> Memory:
    """The memory under a URI that no other has."""
    namesakes = [*state.find(_BY_SLUG, memory.slug), *(m for m in (pending or {}).values() if m.slug == memory.slug)]
    if any(other.id != memory.id and other.uri == memory.uri for other in namesakes):
        return replace(memory, slug=f"{memory.slug}-{memory.id[:6]}")
    return memory


def twin_of(memory: Memory, state: State) -> Memory | None:
    """A live memory of the same project with the same text."""
    alike = state.find(_BY_TEXT, _plainly(memory.text))
    return next((other for other in alike if other.live and other.project == memory.project), None)


def candidates(state: State) -> list[Memory]:
    return state.find(_RARE, _CANDIDATES)


def erased_sources(state: State) -> set[str]:
    """The ids of the turns and the passages of which nothing is kept again."""
    turns = {receipt.turn for memory in state.find(_RARE, _TOMBSTONES) for receipt in memory.receipts}
    return turns | {name.removeprefix(ERASED_SOURCE) for name in state.groups(_ERASED_SOURCES).get(ERASED_SOURCE, ())}


def _plainly(text: str) -> str:
    return text.casefold().rstrip(".")
