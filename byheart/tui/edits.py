"""The dashboard's changes. Each says what it did, and undo takes back only these."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from byheart.opening import Parts
from byheart.tui.lines import quoted
from curator.errors import Conflict
from curator.language.text import plural
from curator.lifecycle import correcting, review, saving, undo
from curator.lifecycle.correcting import Move
from curator.lifecycle.saving import Note
from curator.model import Memory, Source
from curator.model.requests import Scope
from curator.model.views import MemoryView
from curator.store.finding import find


class _Done(NamedTuple):
    run: str
    told: str


class Edits:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._store = parts.store
        self._done: list[_Done] = []
        # The id of the memory that was last added.
        self.added = ""
        self._refused_over = ""

    def forget(self, memories: Sequence[Memory]) -> str:
        return self._each(memories, "Forgot {}.", lambda ids: correcting.forget(self._store, ids), "forgotten")

    def restore(self, memories: Sequence[Memory]) -> str:
        return self._each(memories, "Brought back {}.", lambda ids: correcting.restore(self._store, ids), "kept")

    def make_global(self, memories: Sequence[Memory]) -> str:
        live = self._live(memories)
        return self._each(live, "Made {} global.", lambda ids: correcting.move(self._store, ids, Move(None)), "global")

    def pin(self, memories: Sequence[Memory]) -> str:
        live = self._live(memories)
        pinned = not all(memory.pinned for memory in live)
        told = "Pinned {}." if pinned else "Unpinned {}."
        return self._each(live, told, lambda ids: correcting.pin(self._store, ids, pinned=pinned), "so")

    def add(self, text: str, project: str | None) -> str:
        note, scope = Note(correcting.check_text(text), source=Source("tui")), Scope("/", project) if project else None
        told = f"Added {quoted(text)} {f'to {project}' if project else 'for every project'}."

        def save() -> None:
            self.added = saving.save(self._store, note, scope).id

        return self._noting(told, save, "That memory is there already.")

    def reword(self, memory: Memory, text: str) -> str:
        note = correcting.rewording(memory, text)
        current = find(self._store.read(), memory.id)
        if current.text not in (memory.text, self._refused_over):
            self._refused_over = current.text
            raise Conflict(f"It has been changed meanwhile, to {quoted(current.text)}.", "Enter again replaces that.")
        return self._noting(f"Saved {quoted(text)}.", lambda: correcting.edit(self._store, memory.id, note))

    def answer(self, items: Sequence[review.Item], *, accept: bool, side: int = 0) -> str:
        answers = [
            review.Answer(item.ids[side], accept, item.kind, tuple(key for key in item.ids if key != item.ids[side]))
            for item in items
        ]
        self._check_shown([memory for item in items for memory in (item.memory, *item.others)])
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
        undone, last = self._undo(self._done[-1].run), self._done.pop()
        if undone.changed_since or not undone.reverted:
            return "It has been changed again since, and stays as that left it."
        return f"Undone: {last.told}"

    def _live(self, memories: Sequence[Memory]) -> list[Memory]:
        return [memory for memory in memories if memory.live or memory.holds_at(self._store.clock())]

    def _check_shown(self, memories: Sequence[Memory | MemoryView]) -> None:
        correcting.check_shown(self._store.read(), {memory.id: memory.text for memory in memories})

    def _undo(self, run: str) -> undo.Undone:
        return undo.undo(self._store, self._parts.indexes, undo.choose(self._store, run))

    def _each(self, memories: Sequence[Memory], told: str, work: Callable[[list[str]], object], already: str) -> str:
        if not memories:
            return "It is not active. b brings it back."
        self._check_shown(memories)
        what = quoted(memories[0].text) if len(memories) == 1 else plural(len(memories), "memory")
        unchanged = f"{what} {'is' if len(memories) == 1 else 'are'} {already} already."
        return self._noting(told.format(what), lambda: work([memory.id for memory in memories]), unchanged)

    def _noting(self, told: str, work: Callable[[], object], unchanged: str = "Nothing was changed.") -> str:
        with self._store.noting_runs() as runs:
            work()
        self._done += [_Done(run, told) for run in runs]
        return f"{told} u undoes it." if runs else unchanged
