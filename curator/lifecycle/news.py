"""What has been learned lately, so that the person hears of each thing once."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from curator.model import BY_HAND, Memory
from curator.recall.scope import Visibility
from curator.store.state import COMMITS_BY_RECORD, COMMITS_BY_RUN, Commit, State, address
from curator.store.store import Store

_LATELY = timedelta(days=14)


class Learned(NamedTuple):
    """`run` is the one that replaced the older memory, if undoing it would change no third."""

    memory: Memory
    replaced: Memory | None
    run: str


def lately(store: Store, visible: Visibility) -> list[Memory]:
    """What a judge kept, the latest first. A candidate becomes active when it is said again, so that counts too."""
    state, since = store.read(), store.clock() - _LATELY

    def recent(_: Mapping[str, Memory]) -> list[Memory]:
        judged = (m for m in visible.recalled(state) if m.receipts and m.judge not in ("", BY_HAND) and not m.protected)
        found = (memory for memory in judged if max(memory.created_at, memory.last_said) > since)
        return sorted(found, key=lambda memory: (memory.last_said, memory.id), reverse=True)

    return state.derive(Memory, recent, (lately, visible, since.date()))


def untold(store: Store, visible: Visibility) -> list[Learned]:
    """It marks them as told, each by an empty file, so that of two sessions only one gets it."""
    state, folder, found = store.read(), store.home.run / "announced", []
    with suppress(OSError):
        recent = lately(store, visible)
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
