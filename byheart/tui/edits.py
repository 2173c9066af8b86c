"""The dashboard's changes. Each says what it did, and undo takes back only these."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from byheart.opening import Parts
from byheart.tui.lines import quoted
from curator.language.text import plural
from curator.lifecycle import correcting, review, saving, undo
from curator.lifecycle.correcting import Move
from curator.lifecycle.revising import revise
from curator.lifecycle.saving import Note
from curator.model import Action, Memory, Source
from curator.model.requests import Scope


class _Done(NamedTuple):
    run: str
    told: str


class Edits:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._store = parts.store
        self._done: list[_Done] = []

    def forget(self, memories: Sequence[Memory]) -> str:
        return self._each(memories, "Forgot {}.", lambda ids: correcting.forget(self._store, ids), "forgotten")

    def restore(self, memories: Sequence[Memory]) -> str:
        return self._each(memories, "Brought back {}.", lambda ids: correcting.restore(self._store, ids), "there")

    def make_global(self, memories: Sequence[Memory]) -> str:
        live = [memory for memory in memories if memory.live]
        return self._each(live, "Made {} global.", lambda ids: correcting.move(self._store, ids, Move(None)), "global")

    def pin(self, memories: Sequence[Memory]) -> str:
        live = [memory for memory in memories if memory.live]
        pinned = not all(memory.pinned for memory in live)
        told = "Pinned {}." if pinned else "Unpinned {}."
        return self._each(live, told, lambda ids: correcting.pin(self._store, ids, pinned=pinned), "so")

    def add(self, text: str, project: str | None) -> str:
        note, scope = Note(correcting.check_text(text), source=Source("tui")), Scope("/", project) if project else None
        told = f"Added {quoted(text)} {f'to {project}' if project else 'for every project'}."
        return self._noting(told, lambda: saving.save(self._store, note, scope), "That memory is there already.")

    def reword(self, memory: Memory, text: str) -> str:
        note = Note(correcting.check_text(text), detail="" if memory.whole_text != memory.text else None)
        revision = correcting.in_turn([correcting.as_shown(memory.text), correcting.reworded(note)])
        return self._noting(f"Saved {quoted(text)}.", lambda: revise(self._store, [memory.id], Action.EDITED, revision))

    def answer(self, items: Sequence[review.Item], *, accept: bool, side: int = 0) -> str:
        answers = [
            review.Answer(item.ids[side], accept, item.kind, tuple(key for key in item.ids if key != item.ids[side]))
            for item in items
        ]
        what = quoted(items[0].memory.text) if len(items) == 1 else plural(len(items), "item")
        told = f"{'Accepted' if accept else 'Rejected'} {what}."
        if items[0].kind == "conflict":
            told = f"Retired {quoted((items[0].others[0], items[0].memory)[side].text)}." if accept else "Kept both."
        return self._noting(told, lambda: review.settle(self._store, answers))

    def undo_run(self, run: str) -> str:
        return self._noting(f"Undid run {run}.", lambda: self._undo(run), "That run is undone already.")

    def undo_last(self) -> str:
        if not self._done:
            return "You have done nothing here to undo. The Log has earlier changes."
        reverted, last = self._undo(self._done[-1].run).reverted, self._done.pop()
        return f"Undone: {last.told}" if reverted else "It has been changed again since, so nothing was undone."

    def _undo(self, run: str) -> undo.Undone:
        return undo.undo(self._store, self._parts.indexes, undo.choose(self._store, run))

    def _each(self, memories: Sequence[Memory], told: str, work: Callable[[list[str]], object], already: str) -> str:
        if not memories:
            return "It is not active. b brings it back."
        what = quoted(memories[0].text) if len(memories) == 1 else plural(len(memories), "memory")
        unchanged = f"{what} {'is' if len(memories) == 1 else 'are'} {already} already."
        return self._noting(told.format(what), lambda: work([memory.id for memory in memories]), unchanged)

    def _noting(self, told: str, work: Callable[[], object], unchanged: str = "Nothing was changed.") -> str:
        with self._store.noting_runs() as runs:
            work()
        self._done += [_Done(run, told) for run in runs]
        return f"{told} u undoes it." if runs else unchanged
