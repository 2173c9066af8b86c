"""Reverting a run. What later runs changed stays as they left it."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from curator.curator import Curator
from curator.errors import NotFound
from curator.lifecycle.memories import retired
from curator.lifecycle.runs import IMPORTED, UNDONE, Step, Work, find_work, works
from curator.model import BY_HAND, Change, Judged, Link, Memory, Project, Record, Setting
from curator.recall.uses import record_uses
from curator.store.state import State
from curator.store.store import Store
from curator.views import MemoryView

# These keep the store in step with the world, and would only do the same again.
AUTOMATIC = ("upkeep", "hook", "undo", "index", "repair", "erase")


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


def choose(store: Store, ref: str | None) -> Work:
    """With no reference, the latest run that changed anything of the user's and has not been undone."""
    found, settings = works(store.entries()), store.read()[Setting]
    if ref is not None:
        return find_work(found, ref)
    for work in reversed(found):
        if work.run.actor not in AUTOMATIC and UNDONE + work.run.id not in settings:
            return work
    raise NotFound("There is nothing to undo.", "`byheart log` lists the runs.")


def preview(work: Work, state: State, now: datetime) -> Undone:
    return _report(work, _reversal(work, state, now), state)


def undo(curator: Curator, work: Work) -> Undone:
    now, before = curator.clock(), curator.store.read()
    changes = curator.store.commit(curator.run("undo"), lambda state: _reversal(work, state, now))
    if (origin := IMPORTED + work.run.id) in curator.store.read()[Setting]:
        curator.archive.add([], [origin])
    pruned = [step.change.record.key for step in work.steps.values() if step.change.action == "pruned"]
    record_uses(curator.home, pruned, now)
    return _report(work, changes, before)


def _reversal(work: Work, state: State, now: datetime) -> list[Change]:
    changes = [change for step in work.steps.values() for change in _reverted(step, state, now, f"run {work.run.id}")]
    return [*changes, Change(Setting(UNDONE + work.run.id, ""))]


def _report(work: Work, changes: Sequence[Change], state: State) -> Undone:
    reverted = [change for change in changes if change.action == "undone" and not isinstance(change.record, Judged)]
    memories = [
        Reversal(_view(state[Memory].get(change.record.id)), None if change.removed else _view(change.record))
        for change in reverted
        if isinstance(change.record, Memory)
    ]
    return Undone(work.run.id, work.run.actor, len(reverted), work.at, memories)


def _view(memory: Memory | None) -> MemoryView | None:
    return MemoryView.of(memory) if memory else None


def _reverted(step: Step, state: State, now: datetime, reason: str) -> list[Change]:
    before, change, after = step.before, step.change, step.change.record
    current: Record | None = state[type(after)].get(after.key)
    if isinstance(current, Memory) and current.erased:
        return []
    if current is None:
        return [Change(before, "undone", reason)] if before and change.removed else []
    if before is None:
        return _unmade(current, change, now, reason)
    old, new = asdict(before), asdict(after)
    untouched = [name for name in old if old[name] != new[name] and new[name] == getattr(current, name)]
    changes = (
        [Change(replace(current, **{name: old[name] for name in untouched}), "undone", reason)] if untouched else []
    )
    if isinstance(after, Memory) and after.superseded_by and change.action in ("merged", "superseded"):
        changes.append(Change(Link(after.superseded_by, after.id, "distinct", "their merging was undone", 0), "linked"))
    return changes


def _unmade(current: Record, change: Change, now: datetime, reason: str) -> list[Change]:
    """For a record that the run had made."""
    removal = [Change(current, "undone", reason, removed=True)]
    if change.action == "rejudged":  # As if it had never run, so that it can run again.
        was_touched = isinstance(current, Memory) and (current.protected or current.judge == BY_HAND)
        return [] if was_touched else removal
    if isinstance(current, Memory) and current.receipts and not change.made:  # Kept, or a reset would learn it again.
        return [Change(retired(current, now), "undone", reason)] if current.live else []
    return [] if isinstance(current, Project | Setting) else removal
