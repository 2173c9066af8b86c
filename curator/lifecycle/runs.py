"""The journal by runs: what each did to the memories."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

from curator.errors import NotFound
from curator.model import Change, Entry, Handoff, Link, Memory, Project, Record, Run, Session, Setting, Status

# A Setting of this name and a run's id says that the run put passages into the archive, under that origin.
IMPORTED = "import:"
# And one of this name, that it was undone.
UNDONE = "undone:"


@dataclass(frozen=True)
class Step:
    """A record before a run, and the run's last change to it."""

    before: Record | None
    change: Change

    @property
    def after(self) -> Record | None:
        return None if self.change.removed else self.change.record

    @property
    def verb(self) -> str:
        """For a memory. A guess counts as added once it is active."""
        was, is_now = (isinstance(m, Memory) and m.status is Status.ACTIVE for m in (self.before, self.after))
        if was != is_now:
            return "added" if is_now else "deleted"
        return "updated" if is_now and self.before != self.after else ""


@dataclass
class Work:
    """A run that changed something of the user's."""

    run: Run
    at: datetime
    steps: dict[tuple[type, str], Step] = field(default_factory=dict)

    @property
    def memory_steps(self) -> list[Step]:
        return [s for s in self.steps.values() if isinstance(s.change.record, Memory) and not s.change.record.derived]


class LogLine(Struct, frozen=True):
    run: str
    at: datetime
    what: str
    added: int
    updated: int
    deleted: int
    undone: bool


def works(entries: Iterable[Entry]) -> list[Work]:
    """In the order in which they ended."""
    found: dict[str, Work] = {}
    latest: dict[tuple[type, str], Record | None] = {}
    for entry in entries:
        changes = list(filter(_is_revertible, entry.changes))
        work = found.get(entry.run.id) or Work(entry.run, entry.at)
        for change in changes:
            key = (type(change.record), change.record.key)
            work.steps[key] = Step(work.steps[key].before if key in work.steps else latest.get(key), change)
            latest[key] = work.steps[key].after
        if any(change.action != "seen" for change in changes):
            found.pop(entry.run.id, None)
            work.at, found[entry.run.id] = entry.at, work
    return list(found.values())


def find_work(among: Iterable[Work], ref: str) -> Work:
    found = [work for work in among if ref and work.run.id.startswith(ref)]
    if len(found) != 1:
        raise NotFound(f"{ref!r} names no one run that changed anything.", "`byheart log` lists them.")
    return found[0]


def log_line(work: Work, *, undone: bool) -> LogLine:
    verbs = [step.verb for step in work.memory_steps]
    added, updated, deleted = (verbs.count(verb) for verb in ("added", "updated", "deleted"))
    return LogLine(work.run.id, work.at, work.run.actor, added, updated, deleted, undone)


def _is_revertible(change: Change) -> bool:
    record = change.record
    if change.action == "rejudged":
        return True
    if isinstance(record, Setting):
        return record.name.startswith((IMPORTED, "declined:"))
    return isinstance(record, Memory | Link | Handoff | Session | Project)
