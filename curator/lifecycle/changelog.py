"""The log for a dashboard: each run with a few of the things that it changed."""

from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from curator.language.text import shorten
from curator.lifecycle.runs import LogLine, Step, is_undone, log_line, logged, work_of
from curator.model import Action, Handoff, Link, Memory, Project, Setting, Status
from curator.model.setting import DECLINED
from curator.recall.scope import Visibility
from curator.store.state import Commit, State
from curator.store.store import Store

_NAMED = 3
_LONGEST = 240


class Changed(Struct, frozen=True):
    """`id` is the memory's, if it is about one that is still there."""

    how: str
    text: str
    id: str | None = None


class LoggedRun(Struct, frozen=True):
    line: LogLine
    changes: list[Changed]
    more: int
    # New candidates, which the line does not count as added.
    guesses: int


def runs_in(state: State, visible: Visibility) -> list[Commit]:
    """Newest first. For one project, those whose last commit touched something that it sees."""
    return [
        commit
        for commit in logged(state)
        if visible.everything or any(_concerns(touched, state, visible) for touched in commit.touched)
    ]


def memories_at(touched: str, state: State) -> Iterator[Memory]:
    """Those that a record's address names. A link's key and an answer's have ids too."""
    return filter(None, map(state[Memory].get, touched.split(":")))


def described(store: Store, commit: Commit) -> LoggedRun:
    state = store.read()
    line, steps, more, guesses = _read(store, state.history, commit.seq)
    changes = list(dict.fromkeys(_changed(step, state) for step in steps))
    return LoggedRun(replace(line, undone=is_undone(state, line.run)), changes, more, guesses)


@lru_cache(maxsize=256)
def _read(store: Store, _history: str, last_entry: int) -> tuple[LogLine, list[Step], int, int]:
    """Kept, since reading a run of thousands of changes takes a good part of a second."""
    state = store.read()
    commit = state[Commit][str(last_entry)]
    work = work_of(store, commit.run.id)
    steps = work.memory_steps or [step for step in work.steps if step.change.action is not Action.SEEN]
    new = (step.after for step in steps if step.before is None)
    guesses = sum(isinstance(memory, Memory) and memory.status is Status.CANDIDATE for memory in new)
    steps.sort(key=lambda step: not step.verb)
    return log_line(state, commit, work), steps[:_NAMED], max(0, len(steps) - _NAMED), guesses


def _concerns(touched: str, state: State, visible: Visibility) -> bool:
    kind, _, key = touched.partition(":")
    if kind == Handoff.__name__:
        return key.rpartition(":")[0] == visible.project
    is_gone = kind == Memory.__name__ and key not in state[Memory]
    return is_gone or any(map(visible.sees, memories_at(touched, state)))


def _changed(step: Step, state: State) -> Changed:
    record, how = step.change.record, step.change.action.word
    match record:
        case Memory():
            return Changed(
                _how(step, record), shorten(record.text, _LONGEST), record.id if record.id in state[Memory] else None
            )
        case Link():
            return _about(state, record.source, "kept beside another" if how == Action.REJECTED else how)
        case Setting() if record.name.startswith(DECLINED):
            return _about(state, record.name.rpartition(":")[2], "offer declined" if step.after else how)
        case Handoff():
            return Changed(how, f"The handoff of {record.project}, version {record.version}")
        case Project():
            return Changed(how, f"The project {record.name}")
    return Changed(how or "imported", "Passages in the archive" if isinstance(record, Setting) else "A session")


def _how(step: Step, memory: Memory) -> str:
    if step.change.action is not Action.UNDONE:
        word = step.change.action.word
        return word if step.before or memory.status is Status.ACTIVE else f"{word} as {memory.status}"
    if step.after is None:
        return "removed"
    is_the_same = isinstance(step.before, Memory) and step.before.status is memory.status
    return "as it was" if is_the_same else f"back to {memory.status}"


def _about(state: State, key: str, how: str) -> Changed:
    memory = state[Memory].get(key)
    return Changed(how, shorten(memory.text, _LONGEST), key) if memory else Changed(how, "A memory that has gone")
