"""Runs as they go on: each change of state, and each new line of a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from orchestrator import runs
from orchestrator.runs import RunRecord

_LOOK_SECONDS = 0.3
_WITH_OUTPUT = ("starting", "agent", "gate")
# Of what a run had logged before anyone looked.
_EARLIER_BYTES = 2000


@dataclass
class _Place:
    offset: int = 0
    state: tuple[str, int] = ("", 0)


def follow(find: Callable[[], list[RunRecord]], *, until_over: bool) -> Iterator[tuple[RunRecord, str | None]]:
    """A run with a line of its log, or with None when its state has changed.

    With `until_over` it ends once there is a run and none is under way. Otherwise it skips those that were over before.
    """
    places: dict[str, _Place] = {}
    for record in find():
        is_shown = until_over or record.state in runs.UNDER_WAY
        place = places[record.log] = _Place(_start_of_tail(record, _EARLIER_BYTES if is_shown else 0))
        if not is_shown:
            place.state = (record.state, record.attempts)
    while True:
        records = find()
        for record in reversed(records):
            place = places.setdefault(record.log, _Place())
            has_changed = place.state != (record.state, record.attempts)
            place.state = (record.state, record.attempts)
            news: list[str | None] = [text for text in _new_lines(record, place) if text.strip()]
            if has_changed:  # A step is told before its output, and an outcome after it.
                news.insert(0 if record.state in _WITH_OUTPUT else len(news), None)
            yield from ((record, text) for text in news)
        if until_over and records and not any(record.state in runs.UNDER_WAY for record in records):
            return
        time.sleep(_LOOK_SECONDS)


def _start_of_tail(record: RunRecord, size: int) -> int:
    with suppress(OSError), open(record.log, "rb") as file:
        if file.seek(max(0, file.seek(0, 2) - size)):
            file.readline()
        return file.tell()
    return 0


def _new_lines(record: RunRecord, place: _Place) -> list[str]:
    """Whole lines only."""
    with suppress(OSError), open(record.log, "rb") as file:
        if file.seek(0, 2) < place.offset:  # It was cleared away and begun anew.
            place.offset = 0
        file.seek(place.offset)
        *lines, rest = file.read().split(b"\n")
        place.offset = file.tell() - len(rest)
        return [line.decode(errors="replace") for line in lines]
    return []
