"""What each pane lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from byheart.opening import Parts
from byheart.server.client import ask
from curator.lifecycle import changelog, lookup, review
from curator.lifecycle.sorts import of_sort
from curator.model import Memory, Project, Status
from curator.model.requests import Scope, SearchRequest
from curator.recall import browsing
from curator.recall.archive_hint import archive_has_more
from curator.recall.listing import listing
from curator.recall.scope import Visibility
from curator.recall.sessions import SessionView, sessions_of
from curator.store.state import Commit, State

PANES = MEMORIES, REVIEW, LOG, SESSIONS, PROJECTS = ("Memories", "Review", "Log", "Sessions", "Projects")
# None is any.
STATUSES = (Status.ACTIVE, Status.CANDIDATE, Status.SUPERSEDED, Status.FORGOTTEN, None)
_EMPTY = {
    MEMORIES: "No memories here. n adds one, and `byheart curate --auto` learns some.",
    REVIEW: "Nothing waits for your word.",
    LOG: "Nothing has been changed yet.",
    SESSIONS: "No sessions yet. They are tracked after `byheart setup --apply`.",
}


class Logged(NamedTuple):
    """A run's last commit, and the first memory that it touched."""

    commit: Commit
    about: str


# None stands for all projects.
Row = Memory | review.Item | Logged | SessionView | lookup.ProjectView | None


@dataclass(frozen=True)
class View:
    pane: str = MEMORIES
    project: str | None = None
    query: str = ""
    status: Status | None = Status.ACTIVE

    @property
    def scope(self) -> Scope:
        return Scope("/", self.project, self.project is None)


@dataclass(frozen=True)
class Listed:
    rows: Sequence[Row]
    # What to say of them, if anything.
    remark: str = ""
    are_close: bool = False


def listed(parts: Parts, view: View) -> Listed:
    state = parts.store.read()
    rows: Sequence[Row]
    if view.pane == PROJECTS:
        rows = [None, *(lookup.project_view(state, known) for _, known in sorted(state[Project].items()))]
    elif view.pane == SESSIONS:
        rows = sessions_of(state, view.project)
    elif view.pane == LOG:
        rows = [_logged(commit, state) for commit in changelog.runs_in(state, Visibility.of(state, view.scope))]
    elif view.pane == REVIEW:
        rows = waiting(parts, view)
    else:
        rows = of_sort(parts.store, listing(state, view.scope, None, view.status), "")
        if view.query.strip():
            return _found(parts, view, rows)
    return Listed(rows, "" if rows else _EMPTY[view.pane])


def waiting(parts: Parts, view: View) -> list[review.Item]:
    state = parts.store.read()
    return review.queue(parts.home, state, Visibility.of(state, view.scope))


def memories_now(parts: Parts, view: View, rows: Sequence[Row]) -> tuple[list[Memory], dict[str, str]]:
    """The same memories as they now stand, and a word on each that the view would no longer list."""
    state = parts.store.read()
    memories = [state[Memory].get(row.id, row) for row in rows if isinstance(row, Memory)]
    still = {memory.id for memory in listing(state, view.scope, None, view.status)}
    return memories, {m.id: m.status if m.id in state[Memory] else "removed" for m in memories if m.id not in still}


def queue_now(rows: Sequence[Row], queue: Sequence[review.Item]) -> tuple[list[Row], set[str]]:
    """The same rows and then the new ones, and the keys of those that wait no longer."""
    fresh = {key_of(item): item for item in queue}
    gone = set(map(key_of, rows)) - fresh.keys()
    kept = [fresh.pop(key_of(row), row) for row in rows]
    return [*kept, *fresh.values()], gone


def can_be_chosen(row: Row) -> bool:
    """A conflict has two sides, so it is answered by itself."""
    return isinstance(row, Memory) or (isinstance(row, review.Item) and row.kind != "conflict")


def key_of(row: Row) -> str:
    if isinstance(row, review.Item):
        return ":".join((row.kind, *row.ids))
    return row.id if isinstance(row, Memory) else row.commit.run.id if isinstance(row, Logged) else ""


def _logged(commit: Commit, state: State) -> Logged:
    memories = (memory for touched in commit.touched for memory in changelog.memories_at(touched, state))
    return Logged(commit, next((memory.text for memory in memories), ""))


def _found(parts: Parts, view: View, memories: Sequence[Memory]) -> Listed:
    """What is only close is never listed under a match, where the next key could take it for one."""
    if exact := browsing.matching(memories, view.query):
        return Listed(exact, f"{len(exact):,} with these words.")
    search = partial(ask, parts)
    if close := browsing.close_to(search, memories, view.query, exact=(), scope=view.scope):
        return Listed(close, f"None has these words. {len(close)} close in meaning.", are_close=True)
    if archive_has_more(search, SearchRequest(view.query, view.scope), []):
        return Listed([], "Nothing matches. The archive has a match: byheart search --in archive")
    return Listed([], "Nothing matches.")
