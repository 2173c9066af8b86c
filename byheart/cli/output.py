"""Printing: one JSON value for a program, or lines for a person. Users' text never reaches the terminal raw."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click
import msgspec

from curator.language.text import printable

T = TypeVar("T")


class Styled(str):
    """Text that has been made safe already, and may hold our own colours."""


def styled(text: str, **style: Any) -> Styled:
    return Styled(printable(text) if os.environ.get("NO_COLOR") else click.style(printable(text), **style))


def dim(text: str) -> Styled:
    return styled(text, dim=True)


def line(*parts: str, gap: str = "  ") -> Styled:
    return Styled(gap.join(part if isinstance(part, Styled) else printable(part) for part in parts if part))


def fields(*rows: tuple[str, object]) -> Iterator[str]:
    """A label and a value on each line. Empty values are left out."""
    width = max(len(label) for label, _ in rows)
    for label, value in rows:
        if value not in (None, ""):
            text = value if isinstance(value, Styled) else str(value).replace("\n", "\n" + " " * (width + 2))
            yield line(dim(label.ljust(width)), text)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def show(value: T, as_lines: Callable[[T], Iterable[str]]) -> None:
    if wants_json():
        show_json(value)
    else:
        for text in as_lines(value):
            click.echo(line(text))


def show_json(value: object) -> None:
    data = msgspec.json.encode(value)
    for mark in ("\x85", "\x9b", "\u2028", "\u2029"):  # Some readers take them for line ends, or obey them.
        data = data.replace(mark.encode(), b"\\u%04x" % ord(mark))
    sys.stdout.buffer.write(data + b"\n")
    sys.stdout.buffer.flush()


def notice(text: str) -> None:
    """On standard error, and each text once."""
    context = click.get_current_context(silent=True)
    said = context.meta.setdefault("notices", set()) if context else set()
    if text not in said:
        said.add(text)
        click.echo(printable(text), file=sys.stderr)


def aside(lines: Iterable[str]) -> None:
    """On standard error, beside a result or before a question."""
    for text in lines:
        click.echo(line(text), err=True)


@contextmanager
def progress_bar(label: str, *, in_bytes: bool = False) -> Iterator[Callable[[int, int], None]]:
    """Takes done and total. The bar appears with the first step, and only on a terminal."""
    bars: list[Any] = []

    def advance(done: int, total: int) -> None:
        if not bars and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            count = progress.DownloadColumn() if in_bytes else progress.MofNCompleteColumn()
            columns = (label, progress.BarColumn(), count, progress.TimeRemainingColumn())
            bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            bars.extend([bar, bar.add_task(label)])
            bar.start()
        if bars:
            bars[0].update(bars[1], completed=done, total=total)

    try:
        yield advance
    finally:
        if bars:
            bars[0].stop()
