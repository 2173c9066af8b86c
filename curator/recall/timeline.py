"""What happened around a memory, a passage or a date."""

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from curator.curator import Curator
from curator.errors import NotFound
from curator.lifecycle.sessions import sessions_of
from curator.model import Memory, Passage
from curator.recall.scope import Sight
from curator.text import one_line, shorten

_SCANNED = 5000


class Happening(Struct, frozen=True):
    """`kind` is memory, retired, session or passage."""

    at: datetime
    kind: str
    id: str
    project: str | None
    text: str


def timeline(curator: Curator, sight: Sight, around: datetime, span: timedelta, limit: int) -> list[Happening]:
    """The `limit` nearest to that time, in order. Passages take only the room that the rest leave."""
    state, found = curator.store.read(), []
    for memory in sight.memories(state):
        if not memory.is_withdrawal:
            found.append(Happening(memory.said_at, "memory", memory.id, memory.project, memory.text))
            found += [
                Happening(at, "retired", memory.id, memory.project, memory.text) for at in [memory.retired_at] if at
            ]
    found += [
        Happening(s.started_at, "session", s.id, s.project, f"{s.agent}: {s.intent}")
        for s in sessions_of(state, sight.project)
    ]

    def within(col: Any, lit: Any) -> Any:
        times = (col("said_at") >= lit((around - span).timestamp())) & (
            col("said_at") <= lit((around + span).timestamp())
        )
        return times if sight.everything else times & (col("project") == lit(sight.project or ""))

    passages = curator.archive.where(within, _SCANNED) if curator.store.label else []
    found += [
        Happening(p.said_at, "passage", p.id, p.project, f"{p.speaker}: {shorten(one_line(p.text), 200)}")
        for p in passages
    ]
    near = sorted(
        (h for h in found if abs(h.at - around) <= span), key=lambda h: (h.kind == "passage", abs(h.at - around))
    )
    return sorted(near[:limit], key=lambda happening: happening.at)


def find_passage(curator: Curator, ref: str) -> Passage:
    ref = ref.strip().lower()
    found = (
        curator.archive.where(lambda col, lit: (col("key") >= lit(ref)) & (col("key") < lit(ref + "g")), 2)
        if curator.store.label
        else []
    )
    if len(found) != 1 or not ref:
        cause = (
            f"Several passages start with {ref!r}."
            if found
            else f"There is no memory or passage {shorten(ref, 200)!r}."
        )
        raise NotFound(cause, "`byheart list` and `byheart search` show ids.")
    return found[0]


def around_passage(curator: Curator, passage: Passage, reach: int = 2) -> tuple[list[Passage], list[Passage]]:
    column, value = ("session", passage.source.session) if passage.source.session else ("origin", passage.origin)
    thread = curator.archive.where(lambda col, lit: col(column) == lit(value))
    thread.sort(key=lambda other: (other.said_at, other.n))
    at = [other.n for other in thread].index(passage.n)
    return thread[max(0, at - reach) : at], thread[at + 1 : at + 1 + reach]


def conversation_of(curator: Curator, memory: Memory) -> list[Passage]:
    """The passages around a memory's first quote, if the archive has them."""
    for receipt in memory.receipts[:1]:
        found = curator.archive.where(lambda col, lit, turn=receipt.turn: col("turn") == lit(turn))  # type: ignore[misc]
        if passage := next((passage for passage in found if receipt.quote[:60] in passage.text), None):
            before, after = around_passage(curator, passage)
            return [*before, passage, *after]
    return []
