"""The dashboard's screen and keys. Each key is dealt with to its end before the next, however fast they come."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, cast

from rich.text import Text
from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Footer, Input, OptionList, Static, TextArea

from byheart.opening import Parts
from byheart.tui import lines
from byheart.tui.edits import Edits
from byheart.tui.keys import HELP, KEYS, PANES_OF
from byheart.tui.lines import plain
from byheart.tui.listing import Listing
from byheart.tui.rows import (
    LOG,
    MEMORIES,
    PANES,
    PROJECTS,
    REVIEW,
    STATUSES,
    Logged,
    View,
    can_be_chosen,
    key_of,
    listed,
    memories_now,
    queue_now,
    waiting,
)
from curator.errors import ByheartError, Conflict
from curator.language.text import printable
from curator.lifecycle import lookup, review
from curator.model import Memory, Status

_PAUSE_SECONDS = 0.12


class Dashboard(App[None]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #tabs { height: 1; padding: 0 1; background: $panel; }
    #told { height: auto; max-height: 3; padding: 0 1; background: $panel; }
    Input, TextArea { display: none; }
    TextArea { height: auto; max-height: 8; }
    Listing, Listing:focus { height: 1fr; max-height: 100%; border: none; padding: 0; text-wrap: nowrap;
        text-overflow: ellipsis; }
    VerticalScroll { height: 1fr; border-top: solid $primary; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, action, word, show=bool(word), priority=True) for key, action, word, _ in KEYS),
        Binding("enter", "enter", show=False, priority=True),
        Binding("escape", "escape", show=False, priority=True),
    ]

    def __init__(self, parts: Parts, project: str | None, notices: list[str]) -> None:
        """`notices` takes what the parts have to tell."""
        super().__init__()
        self._parts, self._notices, self._edits = parts, notices, Edits(parts)
        self._view, self._waiting = View(project=project), 0
        # What Enter does with the editor's text, and the run that a second Enter undoes.
        self._saving: Callable[[str], str] | None = None
        self._armed, self._is_adding, self._are_close = "", False, False
        self._list, self._search, self._editor = Listing(), Input(compact=True), TextArea(compact=True)
        self._tabs, self._detail, self._told = Static(id="tabs"), Static(id="detail"), Static(id="told")
        self._search.placeholder = "Type to search. Enter goes to the list, Escape clears."
        self._search.select_on_focus = False

    def compose(self) -> ComposeResult:
        detail = VerticalScroll(self._detail, can_focus=False)
        yield from (self._tabs, self._search, self._list, self._editor, detail, self._told, Footer(compact=True))

    async def on_mount(self, _: events.Mount) -> None:
        self._list.focus()
        await self._show(self._view)
        self.run_worker(self._count_waiting())

    async def on_event(self, event: events.Event) -> None:
        """Textual runs a field's keys such as Backspace later than the letters that were typed after them."""
        if isinstance(event, events.Key) and self._saving:  # Tab or the mouse may have taken the focus away.
            self.screen.set_focus(self._editor)
        if (
            isinstance(event, events.Key)
            and not event.is_forwarded
            and isinstance(field := self.focused, Input | TextArea)
        ):
            await _drained(field)
            if not event.is_printable and (bound := self.active_bindings.get(event.key)) and bound.node is field:
                await self.run_action(bound.binding.action, field)
                return
        await super().on_event(event)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action not in PANES_OF:
            return True
        is_typing = self._saving is not None or (self.focused is self._search and action != "pane")
        return not is_typing and self._view.pane in PANES_OF[action]

    async def action_pane(self, step: int) -> None:
        pane = PANES[(PANES.index(self._view.pane) + step) % len(PANES)]
        await self._leave_search(replace(self._view, pane=pane))

    async def action_status(self) -> None:
        await self._show(replace(self._view, status=STATUSES[(STATUSES.index(self._view.status) + 1) % len(STATUSES)]))

    async def action_search(self) -> None:
        self._search.display = True
        self.screen.set_focus(self._search)
        if self._view.pane != MEMORIES:
            await self._show(replace(self._view, pane=MEMORIES))

    def action_leave(self) -> None:
        self.exit()

    def action_move(self, step: int) -> None:
        self._armed = ""
        self._list.move(step)

    def action_scroll_detail(self, by: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=by, animate=False)

    def action_keys(self) -> None:
        self.workers.cancel_group(self, "detail")
        self._detail.update(plain(HELP))

    def action_choose(self) -> None:
        if can_be_chosen(row := self._list.row):
            self._list.choose(self._list.chosen ^ {key_of(row)})
        self._list.move(1)
        self._draw_tabs()

    def action_choose_all(self) -> None:
        if self._are_close:
            self._tell("These are only close in meaning. Select them one by one, with Space.")
            return
        every = {key_of(row) for row in self._list.rows if can_be_chosen(row)} - self._list.outcomes.keys()
        self._list.choose(set() if self._list.chosen == every else every)
        self._draw_tabs()

    async def action_change(self, key: str) -> None:
        edits = self._edits
        change = {"p": edits.pin, "g": edits.make_global, "f": edits.forget, "b": edits.restore}[key]
        if memories := [row for row in self._list.targets if isinstance(row, Memory)]:
            await self._write(partial(change, memories))

    async def action_answer(self, accept: bool) -> None:
        if (items := self._items()) and items[0].kind == "conflict":
            self._tell("1 or 2 keeps that one, and b keeps both.")
        elif items:
            await self._write(partial(self._edits.answer, items, accept=accept), "accepted" if accept else "rejected")

    async def action_keep(self, side: int | None) -> None:
        if (items := self._items()) and items[0].kind == "conflict":
            await self._write(partial(self._edits.answer, items, accept=side is not None, side=side or 0))

    async def action_undo(self) -> None:
        await self._write(self._edits.undo_last)

    def action_add(self) -> None:
        self._open_editor("", lambda text: self._edits.add(text, self._view.project))

    def action_edit(self) -> None:
        row = self._list.row
        if memory := self._parts.store.read()[Memory].get(row.id if isinstance(row, Memory | review.Item) else ""):
            shown = printable(memory.whole_text)
            self._open_editor(
                shown, lambda text: self._edits.reword(memory, memory.whole_text if text == shown else text)
            )

    async def action_enter(self) -> None:
        row = self._list.row
        if save := self._saving:
            if await self._write(partial(save, self._editor.text), is_an_addition=self._is_adding):
                self._close_editor()
        elif self.focused is self._search:
            await self._follow_search()
            self.screen.set_focus(self._list)
        elif self._view.pane == PROJECTS:
            await self._leave_search(View(project=row.name if isinstance(row, lookup.ProjectView) else None))
        elif isinstance(row, Logged) and self._armed != key_of(row):
            self._armed = key_of(row)
            self._tell(f"Enter again undoes run {self._armed}.")
        elif isinstance(row, Logged):
            await self._write(partial(self._edits.undo_run, self._armed))

    async def action_escape(self) -> None:
        if self._saving:
            self._close_editor()
            self._tell("")
        elif self._list.chosen and self.focused is self._list:
            self._list.choose(set())
            self._draw_tabs()
        else:
            await self._leave_search(self._view)

    @on(Input.Changed)
    async def _follow_search(self) -> None:
        if self._search.display and self._search.value != self._view.query:
            await self._show(replace(self._view, query=self._search.value))

    @on(OptionList.OptionHighlighted)
    def _highlighted(self) -> None:
        self._list.extend()
        self._draw_detail()

    async def _leave_search(self, view: View) -> None:
        self._search.display, self._search.value = False, ""
        self.screen.set_focus(self._list)
        await self._show(replace(view, query=""))

    def _open_editor(self, text: str, save: Callable[[str], str]) -> None:
        self._saving, self._editor.display, self._editor.text = save, True, text
        self._is_adding = not text
        self._editor.move_cursor(self._editor.document.end)
        self.screen.set_focus(self._editor)
        self._tell("Enter saves. Escape leaves it as it was.")

    def _close_editor(self) -> None:
        self._saving, self._editor.display = None, False
        self.screen.set_focus(self._list)

    def _items(self) -> list[review.Item]:
        open_ones = (row for row in self._list.targets if key_of(row) not in self._list.outcomes)
        return [row for row in open_ones if isinstance(row, review.Item)]

    async def _show(self, view: View) -> None:
        has_moved, self._view, self._armed = view.project != self._view.project, view, ""
        self._tell("Searching…" if view.query else "")
        try:
            found = await asyncio.to_thread(listed, self._parts, view)
        except ByheartError as error:
            self._list.show([], "")
            self._tell(str(error), "bold red")
            return
        self._list.show(found.rows, view.query)
        self._are_close = found.are_close
        self._tell(found.remark)
        if view.pane == REVIEW:
            self._waiting = len(found.rows)
        elif has_moved:
            await self._count_waiting()
        self._draw_tabs()
        self._draw_detail()
        self.refresh_bindings()

    async def _write(self, work: Callable[[], str], outcome: str = "settled", *, is_an_addition: bool = False) -> bool:
        """Says whether it was taken. A search is never run again here, so no other memory comes under the cursor."""
        acted, self._armed = {key_of(row) for row in self._list.targets}, ""
        try:
            told = await asyncio.to_thread(work)
            if is_an_addition:
                await self._leave_search(replace(self._view, status=Status.ACTIVE))
                self._list.go_to(self._edits.added)
            else:
                await self._follow_store(acted, outcome)
        except ByheartError as error:
            self._tell(str(error), "bold red")
            if isinstance(error, Conflict) and not self._saving:
                await self._follow_store(set(), outcome)
            return False
        self._tell(" ".join([told, *self._notices]))
        self._notices.clear()
        return True

    async def _follow_store(self, acted: set[str], outcome: str) -> None:
        before = self._list.outcomes
        queue = await self._count_waiting()
        if self._view.pane == REVIEW:
            rows, gone = queue_now(self._list.rows, queue)
            self._list.change(rows, {key: before.get(key, outcome if key in acted else "settled") for key in gone})
            if back := [i for i, row in enumerate(rows) if key_of(row) in before and key_of(row) not in gone]:
                self._list.highlighted = back[0]
            elif key_of(self._list.row) in self._list.outcomes:
                self._list.move(1, past_the_gone=True)
        elif self._view.pane == LOG:
            await self._show(self._view)
        elif self._view.pane == MEMORIES:
            self._list.change(*memories_now(self._parts, self._view, self._list.rows))
        self._draw_tabs()
        self._draw_detail()

    async def _count_waiting(self) -> list[review.Item]:
        queue: list[review.Item] = []
        with suppress(ByheartError):  # The list says why.
            queue = await asyncio.to_thread(waiting, self._parts, self._view)
        self._waiting = len(queue)
        self._draw_tabs()
        return queue

    def _tell(self, text: str, style: str = "") -> None:
        self._told.update(plain(text, style))

    def _draw_tabs(self) -> None:
        view, chosen = self._view, len(self._list.chosen)
        names = {pane: f"{pane} {self._waiting}" if pane == REVIEW and self._waiting else pane for pane in PANES}
        tabs = [Text(f" {name} ", "bold reverse" if pane == view.pane else "") for pane, name in names.items()]
        count = f"{len(self._list.rows) - len(self._list.outcomes):,} {view.status or 'in all'}"
        about = (
            f"{chosen:,} selected" if chosen else count if view.pane == MEMORIES else "",
            view.project or "all projects",
        )
        self._tabs.update(Text.assemble(*tabs, plain("  " + " · ".join(filter(None, about)), "dim")))

    def _draw_detail(self) -> None:
        row, has_rows = self._list.row, bool(self._list.rows)
        self._detail.update(lines.detail(self._parts, row, in_full=False) if has_rows else "")

        async def in_full() -> None:
            await asyncio.sleep(_PAUSE_SECONDS)
            with suppress(ByheartError):  # What is shown already has to do.
                self._detail.update(await asyncio.to_thread(lines.detail, self._parts, row, in_full=True))

        self.workers.cancel_group(self, "detail")
        if isinstance(row, Memory | Logged):
            self.run_worker(cast(Any, in_full), group="detail")


async def _drained(widget: Input | TextArea) -> None:
    """Until it has taken in the keys that came before this one."""
    done = asyncio.Event()
    widget.call_later(done.set)
    await done.wait()
