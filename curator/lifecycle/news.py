"""What has been learned lately, so that the person hears of each thing once."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from curator.model import BY_HAND, Memory, Session, SessionStatus
from curator.recall.scope import Visibility
from curator.store.state import COMMITS_BY_RECORD, COMMITS_BY_RUN, Commit, State, address
from curator.store.store import Store

_LATELY = timedelta(days=14)
_KEPT_FOR_ITS_SESSION = timedelta(minutes=30)


class Learned(NamedTuple):
    """`run` is the one that replaced the older memory, if undoing it would change no third."""

    memory: Memory
    replaced: Memory | None
    run: str


def lately(store: Store, visible: Visibility) -> list[Memory]:
    """What a judge or an agent kept, the latest first. Saying a candidate again can make it active."""
    state, since = store.read(), store.clock() - _LATELY

    def recent(_: Mapping[str, Memory]) -> list[Memory]:
        judged = (m for m in visible.recalled(state) if _was_kept_for_them(m))
        found = (memory for memory in judged if max(memory.created_at, memory.last_said) > since)
        return sorted(found, key=lambda memory: (memory.last_said, memory.id), reverse=True)

    return state.derive(Memory, recent, (lately, visible, since.date()))


def _was_kept_for_them(memory: Memory) -> bool:
    return memory.by_an_agent or bool(memory.receipts and memory.judge not in ("", BY_HAND) and not memory.protected)


def _waits_for_another(state: State, memory: Memory, session: str, now: datetime) -> bool:
    """The session that taught it is the place to hear of it, while that is open."""
    teacher = state[Session].get(memory.source.session or "")
    if teacher is None or teacher.id == session or teacher.status is not SessionStatus.ACTIVE:
        return False
    return now - memory.last_said < _KEPT_FOR_ITS_SESSION


def untold(store: Store, visible: Visibility, session: str) -> list[Learned]:
    """It marks them as told, each by an empty file, so that of two sessions only one gets it."""
    state, folder, found = store.read(), store.home.run / "announced", []
    with suppress(OSError):
        recent = [m for m in lately(store, visible) if not _waits_for_another(state, m, session, store.clock())]
        if recent:
            folder.mkdir(exist_ok=True)
        told = {path.name for path in folder.glob("*")} if recent else set()
        for memory in (memory for memory in recent if memory.id not in told):
            with suppress(FileExistsError):
                (folder / memory.id).touch(exist_ok=False)
                found.append(memory)
    replaced = {m.superseded_by: m for m in visible.memories(state) if m.superseded_by} if found else {}
    learned = []
    for memory in found:
        older = replaced.get(memory.id)
        commit = max(state.find(COMMITS_BY_RECORD, address(older or memory)), key=lambda c: c.seq, default=None)
        if commit and commit.author == store.journal.author:  # A teammate's is not this person's to take back.
            learned.append(Learned(memory, older, _run_of_only(state, commit, 2) if older else ""))
    return learned


def _run_of_only(state: State, commit: Commit, memories: int) -> str:
    touched = {key for other in state.find(COMMITS_BY_RUN, commit.run.id) for key in other.touched}
    return commit.run.id if sum(key.startswith(f"{Memory.__name__}:") for key in touched) <= memories else ""
