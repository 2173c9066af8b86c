"""Reverting a run. What later runs changed stays as they left it."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from curator.errors import NotFound
from curator.index.indexes import Indexes
from curator.lifecycle.fact_line import overlaps_closed
from curator.lifecycle.runs import Step, Work, is_undone, latest_runs, work_of
from curator.model import BY_HAND, Action, Change, Judged, Link, Memory, Project, Record, Relation, Run, Setting
from curator.model.making import retired
from curator.model.setting import DECLINED, IMPORTED, UNDONE
from curator.model.views import MemoryView, memory_fields
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import record_uses

# These keep the store in step with the world, and would only do the same again.
AUTOMATIC = ("upkeep", "hook", "undo", "index", "repair", "erase")
_ANSWERS = ("review", "fact", "edited", "moved", "restored")


class Reversal(Struct, frozen=True):
    """A memory as it stands, and as the undo leaves it. None where there is none."""

    before: MemoryView | None
    after: MemoryView | None


class Undone(Struct, frozen=True):
    run: str
    actor: str
    reverted: int
    at: datetime
    memories: list[Reversal]
    # The memories that stay, in part, as a later run left them.
    changed_since: int
    # The undo's own run. None in a preview.
    undone_by: str | None = None


def choose(store: Store, ref: str | None) -> Work:
    """With no reference, the person's own latest run that changed anything and has not been undone."""
    if ref is not None:
        return work_of(store, ref)
    state = store.read()
    for commit in latest_runs(state):
        run, is_own = commit.run, commit.author == store.journal.author or not store.journal.author
        if is_own and run.actor not in AUTOMATIC and not is_undone(state, run.id):
            return work_of(store, run.id)
    raise NotFound("There is nothing to undo.", "`byheart log` lists the runs.")


def preview(work: Work, state: State, now: datetime) -> Undone:
    return _report(work, [] if is_undone(state, work.run.id) else _reversal(work, state, now), state)


def undo(store: Store, indexes: Indexes, work: Work) -> Undone:
    now, before, run = store.clock(), store.read(), Run.new("undo")

    def decide(state: State) -> list[Change]:
        if is_undone(state, work.run.id):  # A second time could take back what has been done anew since.
            return []
        return [*_reversal(work, state, now), Change(Setting(UNDONE + work.run.id, run.id))]

    if not (changes := store.commit(run, decide)):
        return _report(work, changes, before)
    if (origin := IMPORTED + work.run.id) in store.read()[Setting]:
        indexes.archive.add([], [origin])
    pruned = [step.change.record.key for step in work.steps if step.change.action == "pruned"]
    record_uses(store.home, pruned, now)
    return replace(_report(work, changes, before), undone_by=run.id)


def _reversal(work: Work, state: State, now: datetime) -> list[Change]:
    changes = [change for step in work.steps for change in _reverted(step, state, now, f"run {work.run.id}")]
    if work.run.actor in _ANSWERS:  # Taking one back leaves the question open, and does not say that both hold.
        changes = [change for change in changes if change.action is not Action.LINKED]
    if facts := [change.record for change in changes if isinstance(change.record, Memory) and change.record.fact]:
        closed = {m.id: m for m in overlaps_closed(facts, state.supposing(work.run, changes, now))}
        changes = [change for change in changes if change.record.key not in closed]
        changes += [
            Change(m, Action.UNDONE, f"run {work.run.id}") for m in closed.values() if m != state[Memory].get(m.id)
        ]
    return changes


def _changed_since(step: Step, state: State) -> bool:
    """In something that the run had changed too."""
    before, after = step.before, step.after
    if not (isinstance(before, Memory) and isinstance(after, Memory) and (current := state[Memory].get(after.id))):
        return False
    if current == after:
        return False
    old, new, now = map(memory_fields, (before, after, current))
    return any(old[name] != new[name] and now[name] not in (old[name], new[name]) for name in old)


def _report(work: Work, changes: Sequence[Change], state: State) -> Undone:
    reverted = [
        change for change in changes if change.action is Action.UNDONE and not isinstance(change.record, Judged)
    ]
    memories = [
        Reversal(_view(state[Memory].get(change.record.id)), None if change.removed else _view(change.record))
        for change in reverted
        if isinstance(change.record, Memory)
    ]
    changed_since = sum(_changed_since(step, state) for step in work.steps)
    return Undone(work.run.id, work.run.actor, len(reverted), work.at, memories, changed_since)


def _view(memory: Memory | None) -> MemoryView | None:
    return MemoryView.of(memory) if memory else None


def _reverted(step: Step, state: State, now: datetime, reason: str) -> list[Change]:
    before, change, after = step.before, step.change, step.change.record
    current: Record | None = state[type(after)].get(after.key)
    if isinstance(current, Memory) and current.erased:
        return []
    if current is None:
        return [Change(before, Action.UNDONE, reason)] if before and change.removed else []
    if before is None:
        return _unmade(current, change, now, reason)
    old, new = asdict(before), asdict(after)
    if isinstance(after, Project) and change.action not in (Action.TRUSTED, Action.UNDONE):
        del old["trusted"]  # The record before may be a teammate's.
    untouched = [name for name in old if old[name] != new[name] and new[name] == getattr(current, name)]
    changes = (
        [Change(replace(current, **{name: old[name] for name in untouched}), Action.UNDONE, reason)]
        if untouched
        else []
    )
    if isinstance(after, Memory) and after.superseded_by and change.action in (Action.MERGED, Action.SUPERSEDED):
        changes.append(
            Change(Link(after.superseded_by, after.id, Relation.DISTINCT, "their merging was undone", 0), Action.LINKED)
        )
    return changes


def _unmade(current: Record, change: Change, now: datetime, reason: str) -> list[Change]:
    """For a record that the run had made."""
    removal = [Change(current, Action.UNDONE, reason, removed=True)]
    if change.action is Action.REJUDGED:  # As if it had never run, so that it can run again.
        was_touched = isinstance(current, Memory) and (current.protected or current.judge == BY_HAND)
        return [] if was_touched else removal
    if isinstance(current, Memory) and current.receipts and not change.made:  # Kept, or a reset would learn it again.
        return [Change(retired(current, now), Action.UNDONE, reason)] if current.live else []
    stays = isinstance(current, Project) or (isinstance(current, Setting) and not current.name.startswith(DECLINED))
    return [] if stays else removal
