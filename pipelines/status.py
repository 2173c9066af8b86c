"""Whether byheart is doing its job."""

from collections import Counter
from datetime import datetime

from msgspec import Struct

from curator.curator import Curator
from curator.model import Memory, Project, Setback, Status, Watermark
from curator.store.vault import FORMAT
from curator.usage import Spend, calls_on, spend
from pipelines.curate.backlog import backlog, unread_bytes
from pipelines.curate.outcome import last_outcome
from pipelines.readers.discovery import discover


class Overview(Struct, frozen=True):
    home: str
    format: int
    judge: str
    memories: dict[str, int]
    categories: dict[str, int]
    projects: int
    transcripts: int
    captured: dict[str, datetime]
    last_success: datetime | None
    last_error: str | None
    pending: int
    pending_bytes: int
    capped: str | None
    set_aside: list[Setback]
    today: Spend
    daily_usd: float
    daily_calls: int


def overview(curator: Curator) -> Overview:
    state, judge, now = curator.store.read(), curator.config.judge, curator.clock()
    memories = [memory for memory in state[Memory].values() if not memory.is_withdrawal]
    statuses = Counter(memory.status for memory in memories)
    waiting, outcome = backlog(state, discover()), last_outcome(curator.home)
    marks = sorted((mark.read_at, mark.agent) for mark in state[Watermark].values() if mark.read_at)
    return Overview(
        home=str(curator.home.root),
        format=FORMAT,
        judge=judge.name,
        memories={status.value: statuses[status] for status in Status},
        categories=dict(Counter(m.category.value for m in memories if m.status is Status.ACTIVE).most_common()),
        projects=len(state[Project]),
        transcripts=len(state[Watermark]),
        captured={agent: at for at, agent in marks},
        last_success=outcome.last_success if outcome else None,
        last_error=outcome.error if outcome else None,
        pending=len(waiting),
        pending_bytes=sum(unread_bytes(state, transcript) for transcript in waiting),
        capped=outcome.capped if outcome and outcome.at.date() == now.date() else None,
        set_aside=[setback for setback in state[Setback].values() if setback.set_aside],
        today=spend(calls_on(state, now.date())),
        daily_usd=judge.daily_usd,
        daily_calls=judge.daily_calls,
    )
