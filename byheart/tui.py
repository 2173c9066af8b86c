"""The terminal dashboard. All text is shown as Rich Text objects, so none of it is ever read as markup."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import Footer, Input, OptionList, Static

from byheart.opening import Parts
from byheart.server.client import ask
from curator.errors import ByheartError
from curator.language.text import one_line, plural, printable
from curator.lifecycle import correcting, history, lookup, review, undo
from curator.lifecycle.saving import Note
from curator.model import Memory, Project, Status
from curator.model.requests import Scope, SearchRequest
from curator.model.views import MemoryView
from curator.recall.archive_hint import archive_has_more
from curator.recall.listing import listing
from curator.recall.scope import Visibility
from curator.recall.sessions import SessionView, sessions_of

PANES = ("Memories", "Review", "Sessions", "Projects")
_EMPTY = {
    "Memories": "No memories here. `byheart curate --auto` learns some.",
    "Review": "Nothing waits for your word.",
    "Sessions": "No sessions yet. They are tracked after `byheart setup --apply`.",
    "Projects": "",
}
# Rows are added a page at a time as the cursor nears the end, so a large store opens as quickly as a small one.
_PAGE = 200
_PAUSE_SECONDS = 0.12

Row = Memory | review.Item | SessionView | lookup.ProjectView | None


class Dashboard(App[None]):
    ENABLE_COMMAND_PALETTE = False
    CSS = """
    #tabs { height: 1; padding: 0 1; background: $panel; }
    Input { display: none; }
    OptionList, OptionList:focus { height: 1fr; max-height: 100%; border: none; text-wrap: nowrap;
        text-overflow: ellipsis; }
    VerticalScroll { height: 1fr; border-top: solid $primary; padding: 0 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "pane(1)", "pane", priority=True),
        Binding("shift+tab", "pane(-1)", show=False, priority=True),
        Binding("slash", "search", "find", priority=True),
        Binding("j", "move(1)", show=False),
        Binding("k", "move(-1)", show=False),
        Binding("J", "scroll_detail(3)", show=False),
        Binding("K", "scroll_detail(-3)", show=False),
        Binding("e", "edit", "edit", priority=True),
        Binding("p", "pin", "pin"),
        Binding("f", "forget", "forget"),
        Binding("a", "settle(True)", "accept"),
        Binding("r", "settle(False)", "reject"),
        Binding("u", "undo", "undo"),
        Binding("escape", "close_input", show=False),
        Binding("q", "quit", "quit"),
    ]

    def __init__(self, parts: Parts, project: str | None) -> None:
        super().__init__()
        self.pane = PANES[0]
        self._parts = parts
        self._project = project
        self._query = ""
        self._editing: str | None = None
        self._rows: Sequence[Row] = []
        self._list = OptionList()
        self._input = Input(compact=True)
        self._detail = Static(id="detail")

    def compose(self) -> ComposeResult:
        yield from (
            Static(id="tabs"),
            self._input,
            self._list,
            VerticalScroll(self._detail, can_focus=False),
            Footer(compact=True),
        )

    def on_mount(self, _: events.Mount) -> None:
        self._list.focus()
        self._reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The keys that open the input act at once, or a quick typist's next keys would be taken for commands."""
        return not (action in ("search", "edit") and self.focused is self._input)

    def action_pane(self, step: int) -> None:
        self.pane = PANES[(PANES.index(self.pane) + step) % len(PANES)]
        self.action_close_input()

    def action_move(self, step: int) -> None:
        self._list.highlighted = max(0, (self._list.highlighted or 0) + step) if self._rows else None

    def action_scroll_detail(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)

    def action_search(self) -> None:
        self.pane = PANES[0]
        self._open_input(self._query, None)
        self._reload()

    def action_edit(self) -> None:
        if memory := self._memory():
            self._open_input(one_line(printable(memory.text)), memory.id)

    def action_close_input(self) -> None:
        self._query, self._editing, self._input.display = self._query * bool(self._editing), None, False
        self._list.focus()
        self._reload()

    def action_pin(self) -> None:
        if (memory := self._memory()) is not None:
            key, pinned = memory.id, not memory.pinned
            self._change(
                "Pinned." if pinned else "Unpinned.", lambda: correcting.pin(self._parts.store, key, pinned=pinned)
            )

    def action_forget(self) -> None:
        if (memory := self._memory()) is not None:
            ids = [memory.id]
            self._change("Forgotten. u brings it back.", lambda: correcting.forget(self._parts.store, ids))

    def action_settle(self, accept: bool) -> None:
        if isinstance(row := self._row(), review.Item):
            key, kind = row.id, row.kind
            self._change(
                "Accepted." if accept else "Rejected.",
                lambda: review.settle(self._parts.store, [key], accept=accept, kind=kind),
            )

    def action_undo(self) -> None:
        self._change(
            "Undone.", lambda: undo.undo(self._parts.store, self._parts.indexes, undo.choose(self._parts.store, None))
        )

    @on(Input.Changed)
    def _typed(self, event: Input.Changed) -> None:
        if self._editing is None and self._input.display and event.value != self._query:
            self._query = event.value
            self._reload()

    @on(Input.Submitted)
    def _submitted(self, event: Input.Submitted) -> None:
        if key := self._editing:
            self.action_close_input()
            self._change("Saved.", lambda: correcting.edit(self._parts.store, key, Note(event.value)))
        self._list.focus()

    @on(OptionList.OptionSelected)
    def _selected(self) -> None:
        if self.pane == "Projects":
            self._project = row.name if isinstance(row := self._row(), lookup.ProjectView) else None
            self.action_pane(1)

    @on(OptionList.OptionHighlighted)
    def _highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if event.option_index > (shown := self._list.option_count) - 20:
            self._list.add_options(map(_label, self._rows[shown : shown + _PAGE]))
        self._detail.update(_detail(row := self._row()))
        self.set_timer(_PAUSE_SECONDS, lambda: self._add_history(row))

    def _add_history(self, row: Row) -> None:
        def show(why: history.Why) -> None:
            if self._row() is row:
                self._detail.update(_detail(row, why))

        if self._row() is row and (memory := self._memory()):
            key = memory.id
            self._in_background(lambda: self.call_from_thread(show, history.why(self._parts.store, key)))

    def _open_input(self, value: str, editing: str | None) -> None:
        self._editing, self._input.display, self._input.value = editing, True, value
        self._input.placeholder = "Type to search. Enter goes to the list, Escape clears."
        self.screen.set_focus(self._input)

    def _change(self, message: str, work: Callable[[], object]) -> None:
        def change() -> None:
            work()
            self.call_from_thread(self._reload, self._list.highlighted or 0)
            self.notify(message, timeout=2)

        self._in_background(change)

    def _reload(self, place: int = 0) -> None:
        asked = (self.pane, self._project, self._query)

        def show(rows: Sequence[Row]) -> None:
            if asked != (self.pane, self._project, self._query):
                return
            self._rows = rows
            tabs = [Text(f" {name} ", "bold reverse" if name == self.pane else "") for name in PANES]
            self.query_one("#tabs", Static).update(
                Text.assemble(*tabs, _text(f"  {self._project or 'all projects'} · {len(rows):,}", "dim"))
            )
            self._list.set_options(map(_label, rows[: place + _PAGE]))
            self._list.highlighted = min(place, len(rows) - 1) if rows else None
            self._detail.update(
                _detail(self._row()) if rows else _text("Nothing matches." if self._query else _EMPTY[self.pane])
            )

        self._in_background(lambda: self.call_from_thread(show, self._load(*asked)))

    def _load(self, pane: str, project: str | None, query: str) -> Sequence[Row]:
        state, scope = self._parts.store.read(), Scope("/", project, project is None)
        if pane == "Projects":
            return [None, *(lookup.project_view(state, known) for _, known in sorted(state[Project].items()))]
        if pane == "Sessions":
            return sessions_of(state, project)
        if pane == "Review":
            return review.queue(self._parts.home, state, Visibility.of(state, scope))
        if (found := listing(state, scope, None, Status.ACTIVE, query)) or not query:
            return found
        hits = ask(self._parts, request := SearchRequest(query, scope))
        if not hits and archive_has_more(partial(ask, self._parts), request, hits):
            self.notify("The archive has a match: byheart search --in archive", timeout=3)
        return [state[Memory][hit.id] for hit in hits if hit.id in state[Memory]]

    def _in_background(self, work: Callable[[], object]) -> None:
        def guarded() -> None:
            try:
                work()
            except ByheartError as error:
                self.notify(printable(str(error)), severity="error", markup=False)

        self.run_worker(guarded, thread=True)

    def _row(self) -> Row:
        index = self._list.highlighted
        return self._rows[index] if index is not None and index < len(self._rows) else None

    def _memory(self) -> Memory | MemoryView | None:
        row = self._row()
        return row.memory if isinstance(row, review.Item) else row if isinstance(row, Memory) else None


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def _label(row: Row) -> Text:
    match row:
        case Memory():
            kind, text = ("rule" if row.rule else row.category.value) + ("*" if row.pinned else ""), row.text
            text = f"(agent) {text}" if row.noted_by else text
        case review.Item():
            kind, text = row.kind, row.memory.text
        case SessionView():
            kind, text = row.agent, f"{row.last_active:%m-%d %H:%M}  {row.intent or row.summary}"
        case lookup.ProjectView():
            kind, text = plural(row.memories, "memory"), row.name
        case _:
            kind, text = "", "All projects"
    return Text.assemble(_text(f"{kind:<12} ", "dim"), _text(one_line(text[:300])))


def _detail(row: Row, why: history.Why | None = None) -> Text:
    if isinstance(row, SessionView):
        lines = [
            _text(f"{row.id} · {row.project} · {row.status}", "dim"),
            _text(row.summary, "bold"),
            _text(row.working_state),
        ]
    elif isinstance(row, Memory | review.Item):
        memory, others = (row.memory, row.others) if isinstance(row, review.Item) else (row, [])
        marks = (
            memory.id[:8],
            memory.project or "global",
            f"{memory.said_at:%Y-%m-%d}",
            memory.source.agent,
            "pinned" if memory.pinned else "",
            memory.stale,
            f"noted by {' and '.join(memory.noted_by)}" if memory.noted_by else "",
        )
        lines = [_text(row.reason, "yellow")] if isinstance(row, review.Item) else []
        lines += [_text(memory.text, "bold"), _text(" · ".join(filter(None, marks)), "dim"), _text(memory.detail or "")]
        lines += [_text(f"Also: {other.text}") for other in others]
        quotes = [quote.quote for quote in why.evidence] if why else [memory.evidence or ""]
        lines += [_text(f"“{quote}”", "italic cyan") for quote in quotes if quote]
        lines += [
            _text(f"{e.at:%Y-%m-%d %H:%M}  {e.action.word}{e.reason and f': {e.reason}'}", "dim")
            for e in (why.history if why else ())
        ]
    else:
        lines = [_text("\n".join(row.paths) if row else ""), _text("Enter shows its memories.", "dim")]
    return Text("\n").join(line for line in lines if line)
