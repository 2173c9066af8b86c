"""byheart's own export, which holds each record's history."""

from collections.abc import Iterator
from typing import Any

import msgspec

from curator.errors import ByheartError
from curator.language.redaction import redact
from curator.model import Change, Handoff, Link, Memory, Passage, Project, Recap, Session
from curator.store.state import State
from pipelines.export import VERSION, Export

_TEXT_FIELDS = frozenset(
    """text detail name quote prompted_by tags reason summary working_state intent goal last_prompt outcome left
    sections fact""".split()
)


def read(value: Any) -> tuple[list[Change], list[Passage]]:
    try:
        if value["version"] > VERSION:
            raise ByheartError("The export is from a newer byheart.", "Upgrade, then import it.")
        export = msgspec.convert(_redacted({**value, "memories": []}, False), Export)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise ByheartError(
            f"It is not a whole byheart export: {error}.", "Export it again with --format json."
        ) from None
    return [
        c for c in export.history if isinstance(c.record, Memory | Link | Project | Session | Recap | Handoff)
    ], export.passages


def _redacted(value: Any, is_text: bool) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, is_text or key in _TEXT_FIELDS) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, is_text) for item in value]
    return redact(value) if is_text and isinstance(value, str) else value


def unknown(state: State, history: list[Change]) -> Iterator[Change]:
    """For each record, the versions after the one that is here. One that has gone its own way here is left alone."""
    starts: dict[tuple[type, str], int] = {}
    for i, change in enumerate(history):
        key, here = (type(change.record), change.record.key), state[type(change.record)].get(change.record.key)
        starts.setdefault(key, len(history) if here else 0)
        if here == change.record or (change.removed and here is None and state.seq):
            starts[key] = i + 1
    return (change for i, change in enumerate(history) if i >= starts[type(change.record), change.record.key])
