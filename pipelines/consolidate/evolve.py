"""Merging, superseding and pruning a project's memories, in one run that `undo` can revert."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from curator.config import Config, ConsolidationConfig
from curator.index.indexes import Indexes
from curator.judge.choose import free_judge, judge_for
from curator.judge.judge import Judge, Pair
from curator.language.claims import Likeness, about_different_things, may_merge
from curator.lifecycle.decay import expiry
from curator.model import Action, Change, Link, Memory, Project, Relation, Run, Setting, Status
from curator.model.making import merged, retired
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import uses
from pipelines.consolidate.pairs import close_pairs
from pipelines.consolidate.reflection import reflect

LAST_RUN = "consolidated"
_MOST_CONFLICTS = 50
# A share of a tiny store would be nothing at all.
_ALWAYS_ALLOWED = 2


class Step(Struct, frozen=True):
    action: Action
    id: str
    text: str
    reason: str


class Evolved(Struct):
    run: str
    merged: int = 0
    superseded: int = 0
    pruned: int = 0
    conflicts: int = 0
    deferred: int = 0
    steps: list[Step] = []


class Due(Struct, frozen=True):
    due: bool
    new_memories: int
    hours: float


def is_due(store: Store, config: ConsolidationConfig) -> bool:
    """As `due` says, without counting the memories while it is too early anyway."""
    last = _last_run(store.read())
    return (last is None or store.clock() - last >= timedelta(hours=config.hours)) and due(store, config).due


def due(store: Store, config: ConsolidationConfig) -> Due:
    state, now = store.read(), store.clock()
    made = [memory.created_at for memory in state[Memory].values() if not (memory.derived or memory.is_withdrawal)]
    last = _last_run(state)
    new, waited = sum(last is None or at > last for at in made), now - (last or min(made, default=now))
    return Due(
        waited >= timedelta(hours=config.hours) and new >= config.new_memories,
        new,
        round(waited / timedelta(hours=1), 1),
    )


def evolve(
    store: Store, indexes: Indexes, config: Config, *, projects: Sequence[str | None] | None, free: bool = False
) -> Evolved:
    """With no projects, every one. If it is to be `free`, the local judge is used whatever the config says."""
    run, state = Run.new("evolve"), store.read()
    judge, report = free_judge() if free else judge_for(store, config.judge, run), Evolved(run.id)
    for project in [None, *state[Project]] if projects is None else projects:
        _evolve(store, indexes, config.consolidation, judge=judge, run=run, project=project, report=report)
    if projects is None:
        store.commit(run, lambda _: [Change(Setting(LAST_RUN, store.clock().isoformat()))])
    return report


def _last_run(state: State) -> datetime | None:
    return datetime.fromisoformat(state[Setting][LAST_RUN].value) if LAST_RUN in state[Setting] else None


def _evolve(
    store: Store,
    indexes: Indexes,
    config: ConsolidationConfig,
    *,
    judge: Judge,
    run: Run,
    project: str | None,
    report: Evolved,
) -> None:
    state, now = store.read(), store.clock()
    live = [m for m in state.memories_of(project) if m.status is Status.ACTIVE and not (m.derived or m.fact)]
    if not live:
        return
    vectors = indexes.vectors.complete_matrix(live)
    settled = {
        frozenset((link.source, link.target))
        for link in state[Link].values()
        if link.relation in (Relation.DISTINCT, Relation.CONTRADICTS)
    }
    pairs = [
        p
        for p in close_pairs(live, vectors)
        if frozenset((p.older.id, p.newer.id)) not in settled and p.older.branch == p.newer.branch
        # What one file says side by side is kept up by importing it again.
        if not {origin.path for origin in p.older.origins} & {origin.path for origin in p.newer.origins}
    ]
    verdicts, used = list(zip(pairs, judge.compare(pairs, config.duplicate_cosine), strict=True)), uses(store.home)
    allowance, deferred = max(_ALWAYS_ALLOWED, int(len(live) * config.retire_share)), 0

    def decide(current: State) -> list[Change]:
        nonlocal deferred
        standing = {memory.id: memory for memory in live if current[Memory].get(memory.id) == memory}
        steps = list(_resolve(verdicts, standing, now))
        steps += [
            [Change(retired(m, now), Action.PRUNED, "an event that was never used")]
            for m in standing.values()
            if (at := expiry(m, used)) and at <= now
        ]
        retiring, conflicts = ([s for s in steps if isinstance(s[0].record, kind)] for kind in (Memory, Link))
        deferred = max(0, len(retiring) - allowance)
        return [change for step in retiring[:allowance] + conflicts[:_MOST_CONFLICTS] for change in step]

    _tally(report, store.commit(run, decide), state)
    report.deferred += deferred
    store.commit(run, lambda current: reflect(current, project, now))


def _resolve(
    verdicts: Sequence[tuple[Pair, Likeness]], standing: dict[str, Memory], now: datetime
) -> Iterator[list[Change]]:
    """Each step retires one memory or notes one conflict. `standing` is kept up to date."""
    for pair, verdict in verdicts:
        if verdict is Likeness.DISTINCT or not (pair.older.id in standing and pair.newer.id in standing):
            continue
        older, newer = standing[pair.older.id], standing[pair.newer.id]
        if verdict is Likeness.SAME:
            if not (older.protected or newer.protected) and may_merge(older.text, newer.text):
                kept, gone = sorted((older, newer), key=lambda m: (m.secondhand, not m.in_group, -len(m.text)))
                standing[kept.id] = merged(kept, standing.pop(gone.id))
                yield [
                    Change(retired(gone, now, kept), Action.MERGED, f"it says the same as {kept.id[:8]}"),
                    Change(standing[kept.id], Action.ABSORBED, gone.id[:8]),
                ]
        elif about_different_things(newer.text, older.text):
            continue
        elif verdict is Likeness.REPLACES and _may_replace(newer, older):
            del standing[older.id]
            yield [Change(retired(older, newer.said_at, newer), Action.SUPERSEDED, f"{newer.id[:8]} was said later")]
        else:
            yield [Change(Link(newer.id, older.id, Relation.CONTRADICTS, "found by consolidation"), Action.CONFLICT)]


def _may_replace(newer: Memory, older: Memory) -> bool:
    """Another tool's record never overturns the person's own words."""
    return not (older.protected or newer.shared_file) and (older.secondhand or not newer.secondhand)


def _tally(report: Evolved, changes: Sequence[Change], state: State) -> None:
    for change in changes:
        record = change.record
        if isinstance(record, Link):
            report.conflicts += 1
            report.steps.append(
                Step(Action.CONFLICT, record.source, state[Memory][record.source].text, f"with {record.target[:8]}")
            )
        elif isinstance(record, Memory) and change.action is not Action.ABSORBED:
            setattr(report, change.action, getattr(report, change.action) + 1)
            report.steps.append(Step(change.action, record.id, record.text, change.reason))
