"""What happened around a memory, a passage or a date."""

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from curator.errors import NotFound
from curator.index.indexes import Indexes
from curator.language.text import one_line, shorten
from curator.model import Passage
from curator.recall.scope import Visibility
from curator.recall.sessions import sessions_of
from curator.store.store import Store

_SCANNED = 5000


class Happening(Struct, frozen=True):
    """`kind` is memory, retired, session or passage."""

    at: datetime
    kind: str
    id: str
    project: str | None
    text: str


def timeline(
    store: Store, indexes: Indexes, visible: Visibility, *, around: datetime, span: timedelta, limit: int
) -> list[Happening]:
    """The `limit` nearest to that time, in order. Passages take only the room that the rest leave."""
    state, found = store.read(), []
    for memory in visible.memories(state):
        if not memory.is_withdrawal:
            found.append(Happening(memory.said_at, "memory", memory.id, memory.project, memory.text))
            found += [
                Happening(at, "retired", memory.id, memory.project, memory.text) for at in [memory.retired_at] if at
            ]
    found += [
        Happening(s.started_at, "session", s.id, s.project, f"{s.agent}: {s.intent}")
        for s in sessions_of(state, visible.project)
    ]

    def within(col: Any, lit: Any) -> Any:
        times = (col("said_at") >= lit((around - span).timestamp())) & (
            col("said_at") <= lit((around + span).timestamp())
        )
        return times if visible.everything else times & (col("project") == lit(visible.project or ""))

    passages = indexes.archive.where(within, _SCANNED)
    found += [
        Happening(p.said_at, "passage", p.id, p.project, f"{p.speaker}: {shorten(one_line(p.text), 200)}")
        for p in passages
    ]
    near = sorted(
        (h for h in found if abs(h.at - around) <= span), key=lambda h: (h.kind == "passage", abs(h.at - around))
    )
    return sorted(near[:limit], key=lambda happening: happening.at)


def find_passage(indexes: Indexes, ref: str) -> Passage:
    ref = ref.strip().lower()
    found = indexes.archive.where(lambda col, lit: (col("key") >= lit(ref)) & (col("key") < lit(ref + "g")), 2)
    if len(found) != 1 or not ref:
        cause = (
            f"Several passages start with {ref!r}."
            if found
            else f"There is no memory or passage {shorten(ref, 200)!r}."
        )
        raise NotFound(cause, "`byheart list` and `byheart search` show ids.")
    return found[0]
