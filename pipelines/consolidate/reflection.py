"""A short note on what recurs in a project. It names topics only, so it never outlives a memory's words."""

from collections import Counter
from datetime import datetime

from msgspec.structs import replace

from curator.language.parsing import named_in
from curator.language.terms import WORD
from curator.language.text import digest
from curator.model import Action, Category, Change, Memory, Source, Status
from curator.model.making import new_memory
from curator.store.state import State

_RECURS = 3
_TOPICS = 5
_LATEST = 2000


def reflect(state: State, project: str | None, now: datetime) -> list[Change]:
    counts: Counter[str] = Counter()
    for memory in [m for m in state.memories_of(project) if m.status is Status.ACTIVE and not m.derived][-_LATEST:]:
        counts.update(
            dict.fromkeys(
                {w.lower() for w in WORD.findall(memory.text) if len(w) > 3 and named_in(w)},
                max(1, len(memory.receipts)),
            )
        )
    topics = [
        f"{word} ({times} times)"
        for word, times in sorted(counts.items(), key=lambda i: (-i[1], i[0]))[:_TOPICS]
        if times >= _RECURS
    ]
    before = state[Memory].get(key := digest("reflection", project))
    if not topics or (before and not before.live):
        return []
    note = new_memory(
        f"What keeps coming up here: {', '.join(topics)}.", Category.PATTERN, project, now, name="Reflection"
    )
    note = replace(note, id=key, slug="reflection", derived=True, importance=0.2, source=Source("consolidation"))
    return (
        []
        if before and (before.text == note.text or before.pinned)
        else [Change(note, Action.DERIVED, "from what recurs")]
    )
