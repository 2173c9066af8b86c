"""Secrets that an earlier release let into the store, and taking them out of its whole history."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from curator.language.redaction import MASK, masked, secrets_in
from curator.language.secrets.looks import Look, look_of
from curator.language.text import one_line, slugify
from curator.lifecycle.erasing import cut_from_logs
from curator.model import Change, Entry, Memory
from curator.store.journal import Contents
from curator.store.revisions import REVISION
from curator.store.state import State
from curator.store.store import Store

T = TypeVar("T")

_TEXT_FIELDS = frozenset(
    """text detail name quote prompted_by tags reason summary working_state intent goal last_prompt outcome left
    sections fact command error remedy cause description""".split()
)
_SHOWN_BEFORE = 50
# A shorter value may stand elsewhere by chance.
_SHORTEST_ELSEWHERE = 6


def is_of_an_earlier_release(store: Store) -> bool:
    return any(entry.revision < REVISION for entry in store.entries())


def leaks(store: Store) -> dict[str, str]:
    """Each secret, with the words that lead up to it."""
    texts: dict[str, None] = {}

    def note(text: str) -> str:
        texts[text] = None
        return text

    for row in (*store.entries(), *store.folder.patiently(lambda: list(store.folder.batches()))):
        _with_texts(row, note)
    return {secret: lead for text in texts for secret, lead in _leaks_in(text)}


def mask_leaks(store: Store, secrets: list[str]) -> None:
    """The rest of each memory and passage stays. A secret also goes where nothing announces it, as in a name."""
    telling = [s for s in secrets if len(s) >= _SHORTEST_ELSEWHERE and look_of(s) is not Look.WORD and not s.isdigit()]
    anywhere = re.compile("|".join(map(re.escape, sorted(telling, key=len, reverse=True))) or "(?!)", re.I)

    chosen = set(secrets)

    def clean(text: str) -> str:
        return anywhere.sub(MASK, masked(text, [(a, b) for a, b in secrets_in(text) if text[a:b] in chosen]))

    def masked_change(change: Change) -> Change:
        after = _with_texts(change, clean)
        if isinstance(memory := after.record, Memory) and isinstance(change.record, Memory):
            if (memory.name, memory.text) != (change.record.name, change.record.text):
                return replace(after, record=replace(memory, slug=f"{slugify(memory.name)}-{memory.id[:6]}"))
        return after

    def masked_entry(entry: Entry) -> Entry:
        return replace(entry, changes=tuple(map(masked_change, entry.changes)))

    def without_them(contents: Contents, _: State) -> Contents:
        cut_from_logs(store.home, clean)
        batches = (_with_texts(batch, clean) for batch in contents.batches)
        return Contents(contents.sealing, map(masked_entry, contents.entries), batches)

    store.rewrite(without_them)


def _leaks_in(text: str) -> Iterator[tuple[str, str]]:
    position, lead = 0, ""
    for start, end in secrets_in(text):
        lead, position = lead + text[position:start] + MASK, end
        yield text[start:end], one_line(lead[-_SHOWN_BEFORE - len(MASK) :])


def _with_texts(value: T, change: Callable[[str], str], *, is_text: bool = False) -> T:
    """With `change` made to each text in it, and to no id, path or name of a project."""
    changed: Any = value
    if isinstance(value, Struct):
        is_a_memory = isinstance(value, Memory)
        fields = {
            name: _with_texts(
                item, change, is_text=is_text or (name in _TEXT_FIELDS and (name != "name" or is_a_memory))
            )
            for name, item in asdict(value).items()
        }
        changed = replace(value, **fields)
    elif isinstance(value, tuple):
        changed = tuple(_with_texts(item, change, is_text=is_text) for item in value)
    elif isinstance(value, dict):
        changed = {key: _with_texts(item, change, is_text=is_text) for key, item in value.items()}
    elif is_text and isinstance(value, str):
        changed = change(value)
    result: T = changed
    return result
