"""The list. After a change no row moves: one that has gone stays in its place, struck out."""

from collections.abc import Sequence

from rich.text import Text
from textual.widgets import OptionList

from byheart.tui.lines import label
from byheart.tui.rows import Row, key_of

# Rows are added a page at a time as the cursor nears the end, so a large store opens as quickly as a small one.
_PAGE = 200
_AHEAD = 20


class Listing(OptionList):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []
        self.chosen: set[str] = set()
        # By key, a word on each row that has gone.
        self.outcomes: dict[str, str] = {}
        self._typed = ""

    @property
    def row(self) -> Row:
        return self.rows[self.highlighted] if self.rows and self.highlighted is not None else None

    @property
    def targets(self) -> list[Row]:
        """The selected rows, or else the one under the cursor."""
        return [row for row in self.rows if key_of(row) in self.chosen] if self.chosen else [self.row]

    def show(self, rows: Sequence[Row], query: str) -> None:
        self.rows, self._typed, self.chosen, self.outcomes = list(rows), query, set(), {}
        self.set_options(map(self._label, self.rows[:_PAGE]))
        self.highlighted = 0 if rows else None

    def change(self, rows: Sequence[Row], outcomes: dict[str, str]) -> None:
        """`rows` are the same ones as they now stand, and perhaps more after them."""
        before, (self.rows, self.outcomes) = [self._state(row) for row in self.rows], (list(rows), outcomes)
        chosen, self.chosen = self.chosen, set()
        for i, row in enumerate(self.rows[: self.option_count]):
            if key_of(row) in chosen or before[i] != self._state(row):
                self.replace_option_prompt_at_index(i, self._label(row))
        self.extend()

    def choose(self, keys: set[str]) -> None:
        changed, self.chosen = self.chosen ^ keys, keys
        for i, row in enumerate(self.rows[: self.option_count]):
            if key_of(row) in changed:
                self.replace_option_prompt_at_index(i, self._label(row))

    def move(self, step: int, *, past_the_gone: bool = False) -> None:
        places = range((self.highlighted or 0) + step, self.option_count if step > 0 else -1, step)
        open_ones = (i for i in places if not (past_the_gone and key_of(self.rows[i]) in self.outcomes))
        self.highlighted = next(open_ones, self.highlighted)

    def go_to(self, key: str) -> None:
        place = next((i for i, row in enumerate(self.rows) if key_of(row) == key), 0)
        self.add_options(map(self._label, self.rows[self.option_count : place + 1]))
        self.highlighted = place

    def extend(self) -> None:
        if (self.highlighted or 0) > (shown := self.option_count) - _AHEAD:
            self.add_options(map(self._label, self.rows[shown : shown + _PAGE]))
        if self.highlighted is None and self.rows:
            self.highlighted = 0

    def _state(self, row: Row) -> tuple[Row, str | None]:
        return row, self.outcomes.get(key_of(row))

    def _label(self, row: Row) -> Text:
        key = key_of(row)
        return label(row, query=self._typed, is_chosen=key in self.chosen, outcome=self.outcomes.get(key, ""))
