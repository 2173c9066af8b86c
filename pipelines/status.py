"""Whether byheart is doing its job."""

from collections import Counter
from datetime import datetime

from msgspec import Struct

from curator.config import Config
from curator.judge.choose import is_paid, version_of
from curator.lifecycle.decay import is_at_risk
from curator.lifecycle.rejudging import worth_rejudging
from curator.model import Category, FailedStretch, Link, Memory, Project, Relation, Status, Watermark
from curator.model.views import MemoryView
from curator.recall.scope import Visibility
from curator.store.folder import FORMAT
from curator.store.store import Store
from curator.store.usage import Spend, calls_on, spend
from curator.store.uses import uses
from pipelines.curate.backlog import backlog, unread_bytes
from pipelines.curate.outcome import last_outcome
from pipelines.readers.discovery import discover, is_gone

_PROFILE = 20
_EVERYTHING = Visibility(None, everything=True)


class Health(Struct, frozen=True):
    stale: int
    at_risk: int
    conflicts: int
    pinned: int


class Overview(Struct, frozen=True):
    home: str
    format: int
    judge: str
    judge_is_paid: bool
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
    set_aside: list[FailedStretch]
    today: Spend
    daily_usd: float
    daily_calls: int
    encrypted: bool
    health: Health
    # Active memories that an older or a weaker judge kept, for `curate --rejudge` to look at again.
    worth_rejudging: int


def overview(store: Store, config: Config, visible: Visibility = _EVERYTHING) -> Overview:
    """`memories`, `categories` and `health` are of what is visible, and the rest is of the whole store."""
    state, judge, now = store.read(), config.judge, store.clock()
    memories = [memory for memory in visible.memories(state) if not memory.is_withdrawal]
    statuses = Counter(memory.status for memory in memories)
    waiting, outcome = backlog(state, discover()), last_outcome(store.home)
    marks = sorted((mark.read_at, mark.agent) for mark in state[Watermark].values() if mark.read_at)
    return Overview(
        home=str(store.home.root),
        format=FORMAT,
        judge=judge.name,
        judge_is_paid=is_paid(judge.name),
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
        set_aside=[failure for failure in state[FailedStretch].values() if failure.set_aside],
        today=spend(calls_on(state, now.date())),
        daily_usd=judge.daily_usd,
        daily_calls=judge.daily_calls,
        encrypted=store.folder.sealing() is not None,
        health=_health(store, memories),
        worth_rejudging=worth_rejudging(state, version_of(judge.name), paid=is_paid(judge.name)),
    )


def in_doubt(store: Store) -> list[Watermark]:
    """The transcripts whose format may have changed, newest first."""
    marks = [mark for mark in store.read()[Watermark].values() if mark.doubt and not is_gone(mark.path)]
    return sorted(marks, key=lambda mark: (mark.modified, mark.path), reverse=True)


def profile(store: Store) -> list[MemoryView]:
    """The user's preferences: the global ones, then those said most often."""
    wanted = [m for m in store.read()[Memory].values() if m.recallable and m.category is Category.PREFERENCE]
    wanted.sort(
        key=lambda memory: (memory.project is None, memory.rule, memory.times_said, memory.importance), reverse=True
    )
    return [MemoryView.of(memory) for memory in wanted[:_PROFILE]]


def _health(store: Store, memories: list[Memory]) -> Health:
    state, used, now = store.read(), uses(store.home), store.clock()
    live = {memory.id: memory for memory in memories if memory.live}
    return Health(
        sum(bool(memory.stale) for memory in live.values()),
        sum(is_at_risk(memory, used, now) for memory in live.values()),
        sum(
            link.relation is Relation.CONTRADICTS and link.source in live and link.target in live
            for link in state[Link].values()
        ),
        sum(memory.pinned for memory in live.values()),
    )
