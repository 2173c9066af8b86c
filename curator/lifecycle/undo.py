"""Reverting a run. What later runs changed stays as they left it."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from curator.curator import Curator
from curator.errors import NotFound
from curator.lifecycle.memories import retired
from curator.model import BY_HAND, Change, Entry, Handoff, Judged, Link, Memory, Project, Record, Session, Setting
from curator.recall.uses import record_uses
from curator.store.state import State

# A Setting of this name and a run's id says that the run put passages into the archive, under that origin.
IMPORTED = "import:"
_UNDONE = "undone:"
# These keep the store in step with the world, and would only do the same again.
_AUTOMATIC = ("upkeep", "hook", "undo", "index", "repair", "erase")


class Undone(Struct, frozen=True):
    run: str
    actor: str
    reverted: int


def undo(curator: Curator, ref: str | None) -> Undone:
    """With no reference, the latest run that changed anything of the user's and has not been undone."""
    entries = curator.store.entries()
    target = _find(entries, curator.store.read(), ref)
    spans: dict[tuple[type, str], tuple[Record | None, Change]] = {}
    latest: dict[tuple[type, str], Record | None] = {}
    for entry in entries:
        for change in filter(_is_revertible, entry.changes):
            key = (type(change.record), change.record.key)
            if entry.run.id == target.run.id:
                spans[key] = (spans[key][0] if key in spans else latest.get(key), change)
            latest[key] = None if change.removed else change.record
    now, reason = curator.clock(), f"run {target.run.id}"

    def decide(state: State) -> list[Change]:
        reverts = [c for before, change in spans.values() for c in _reverted(before, change, state, now, reason)]
        return [*reverts, Change(Setting(_UNDONE + target.run.id, ""))]

    changes = curator.store.commit(curator.run("undo"), decide)
    if (origin := IMPORTED + target.run.id) in curator.store.read()[Setting]:
        curator.archive.add([], [origin])
    record_uses(curator.home, [change.record.key for _, change in spans.values() if change.action == "pruned"], now)
    reverted = sum(change.action == "undone" and not isinstance(change.record, Judged) for change in changes)
    return Undone(target.run.id, target.run.actor, reverted)


def _is_revertible(change: Change) -> bool:
    record = change.record
    if change.action == "rejudged":
        return True
    if isinstance(record, Setting):
        return record.name.startswith((IMPORTED, "declined:"))
    return isinstance(record, Memory | Link | Handoff | Session | Project)


def _find(entries: Sequence[Entry], state: State, ref: str | None) -> Entry:
    worth = [e for e in entries if any(_is_revertible(change) and change.action != "seen" for change in e.changes)]
    if ref is None:
        found = [e for e in worth if e.run.actor not in _AUTOMATIC and _UNDONE + e.run.id not in state[Setting]][-1:]
    else:
        found = list({entry.run.id: entry for entry in worth if ref and entry.run.id.startswith(ref)}.values())
    if len(found) != 1:
        raise NotFound(
            f"{ref!r} names no one run that changed anything." if ref else "There is nothing to undo.",
            "`byheart why REF` shows each change's run.",
        )
    return found[0]


def _was_touched(record: Record) -> bool:
    return isinstance(record, Memory) and (record.protected or record.judge == BY_HAND)


def _reverted(before: Record | None, change: Change, state: State, now: datetime, reason: str) -> list[Change]:
    after = change.record
    current: Record | None = state[type(after)].get(after.key)
    if isinstance(current, Memory) and current.erased:
        return []
    if current is None:
        return [Change(before, "undone", reason)] if before and change.removed else []
    if before is None and change.action == "rejudged":  # As if it had never run, so that it can run again.
        return [Change(current, "undone", reason, removed=True)] * (not _was_touched(current))
    if before is None:
        if isinstance(current, Memory) and current.receipts and not change.made:
            return [
                Change(retired(current, now), "undone", reason)
            ] * current.live  # Kept, or a reset would learn it again.
        return [Change(current, "undone", reason, removed=True)] * (not isinstance(current, Project | Setting))
    old, new = asdict(before), asdict(after)
    restored = replace(current, **{name: old[name] for name in old if old[name] != new[name] == getattr(current, name)})
    changes = [Change(restored, "undone", reason)] * (restored != current)
    if isinstance(after, Memory) and after.superseded_by and change.action in ("merged", "superseded"):
        changes.append(Change(Link(after.superseded_by, after.id, "distinct", "their merging was undone", 0), "linked"))
    return changes
