"""The journal by runs: what each did to the memories."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from msgspec import Struct

from curator.errors import NotFound
from curator.model import Change, Memory, Record, Run, Setting, Status
from curator.model.setting import UNDONE
from curator.store.state import COMMITS_BY_RECORD, COMMITS_BY_RUN, Commit, State, address
from curator.store.store import Store


@dataclass(frozen=True)
class Step:
    """A record before a run, and the run's last change to it."""

    before: Record | None
    change: Change

    @property
    def after(self) -> Record | None:
        return _value(self.change)

    @property
    def verb(self) -> str:
        """For a memory. A guess counts as added once it is active."""
        was, is_now = (isinstance(m, Memory) and m.status is Status.ACTIVE for m in (self.before, self.after))
        if was != is_now:
            return "added" if is_now else "deleted"
        return "updated" if is_now and self.before != self.after else ""


@dataclass(frozen=True)
class Work:
    """A run that changed something of the user's, and when it last did."""

    run: Run
    at: datetime
    steps: list[Step]

    @property
    def memory_steps(self) -> list[Step]:
        return [s for s in self.steps if isinstance(s.change.record, Memory) and not s.change.record.derived]


class LogLine(Struct, frozen=True):
    run: str
    at: datetime
    what: str
    added: int
    updated: int
    deleted: int
    undone: bool
    # In a team's bucket.
    author: str | None


def latest_runs(state: State) -> Iterator[Commit]:
    """The last commit of each run that changed something, latest first."""
    seen = set()
    for commit in state.commits():
        if not commit.is_incidental and commit.run.id not in seen:
            seen.add(commit.run.id)
            yield commit


def is_undone(state: State, run: str) -> bool:
    """Not if that undo was itself undone."""
    undone = False
    while mark := state[Setting].get(UNDONE + run):
        undone, run = not undone, mark.value
    return undone


def work_of(store: Store, ref: str) -> Work:
    """Of the run whose id is or starts with the reference. Only its own entries and those just before are read."""
    state = store.read()
    runs = state.groups(COMMITS_BY_RUN)
    ids = [ref] if ref in runs else [key for key in runs if ref and str(key).startswith(ref)]
    commits = state.find(COMMITS_BY_RUN, ids[0]) if len(ids) == 1 else []
    if all(commit.is_incidental for commit in commits):
        raise NotFound(f"{ref!r} names no one run that changed anything.", "`byheart log` lists them.")
    # For each record, the entry that last changed it before this run did, and the run's own last.
    before, last = dict[str, int](), dict[str, int]()
    for commit in commits:
        for record in commit.touched:
            if record not in last:
                earlier = (other.seq for other in state.find(COMMITS_BY_RECORD, record) if other.seq < commit.seq)
                before[record] = max(earlier, default=0)
            last[record] = commit.seq
    entries = store.entries(sorted({*before.values(), *last.values()} - {0}))
    changes = {(e.seq, address(c.record)): c for e in entries for c in e.changes if c.is_revertible}
    steps = [Step(_value(changes.get((before[record], record))), changes[seq, record]) for record, seq in last.items()]
    return Work(commits[0].run, max(commit.at for commit in commits if not commit.is_incidental), steps)


def logged(state: State) -> Iterator[Commit]:
    """Newest first, without the hooks' notes of each session's start and end."""
    return (commit for commit in latest_runs(state) if commit.run.actor != "hook")


def log(store: Store, limit: int) -> list[LogLine]:
    state = store.read()
    return [log_line(state, commit, work_of(store, commit.run.id)) for commit in islice(logged(state), limit)]


def log_line(state: State, commit: Commit, work: Work) -> LogLine:
    run, counts = commit.run, Counter(step.verb for step in work.memory_steps)
    changes = (counts["added"], counts["updated"], counts["deleted"])
    return LogLine(run.id, work.at, run.actor, *changes, undone=is_undone(state, run.id), author=commit.author or None)


def _value(change: Change | None) -> Record | None:
    return change.record if change and not change.removed else None
