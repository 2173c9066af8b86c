"""What a run has got through. A watermark is committed with the last of its remarks, never before."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from curator.judge.remarks import Remark
from curator.model import Change, FailedStretch, Judged
from curator.store.state import State

# Runs in a row that may fail on the same remarks before they are set aside.
MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class _Held:
    offset: int
    remarks: frozenset[str]
    changes: Sequence[Change]


class Progress:
    def __init__(self, state: State, *, afresh: bool) -> None:
        self._judged = set() if afresh else {key for record in state[Judged].values() for key in record.signals}
        self._failures = dict(state[FailedStretch])
        self._failed: set[str] = set()
        self._held: dict[str, deque[_Held]] = defaultdict(deque)
        self._places: dict[str, tuple[str, int]] = {}

    def hold(self, path: str, offset: int, remarks: Sequence[Remark], changes: Sequence[Change]) -> list[Remark]:
        """Keep a stretch's changes until its remarks are judged. Returns those that this run has not met before."""
        open_ones = {remark.id: remark for remark in remarks if remark.id not in self._judged}
        self._held[path].append(_Held(offset, frozenset(open_ones), changes))
        new = [remark for remark in open_ones.values() if remark.id not in self._places]
        self._places.update(dict.fromkeys((remark.id for remark in new), (path, offset)))
        return new

    def forget_failures(self, paths: Collection[str]) -> None:
        self._failures = {key: failure for key, failure in self._failures.items() if failure.path not in paths}

    def attempts(self, remark: Remark) -> int:
        """How many earlier runs failed on it."""
        failure = self._failures.get("{}:{}".format(*self._places[remark.id]))
        return failure.attempts if failure and not failure.set_aside else 0

    def failures(self, remarks: Sequence[Remark], cause: str, now: datetime, *, final: bool) -> list[FailedStretch]:
        """For the stretches that the remarks came from. Text that is no file has none: it can only be given again."""
        attempts = 1 + max(map(self.attempts, remarks))
        places = dict.fromkeys(self._places[remark.id] for remark in remarks)
        found = [
            FailedStretch(*place, cause, now, attempts, final or attempts >= MOST_ATTEMPTS)
            for place in places
            if place[0]
        ]
        self._failed.update(failure.key for failure in found)
        return found

    def due(self, judged: Judged | None) -> list[Change]:
        """What may be committed together with the verdict on these remarks."""
        changes = [Change(judged)] if judged else []
        for path, queue in self._held.items():
            for held in self._ready(queue, judged.signals if judged else ()):
                failure = self._failures.get(key := f"{path}:{held.offset}")
                is_over = failure and not failure.set_aside and key not in self._failed
                changes += [*held.changes, Change(failure, removed=True)] if failure and is_over else held.changes
        return list({(type(change.record), change.record.key): change for change in changes}.values())

    def advance(self, judged: Judged | None) -> None:
        """Once what was due has been committed."""
        for key in judged.signals if judged else ():
            self._judged.add(key)
            self._places.pop(key, None)
        for path, queue in list(self._held.items()):
            for _ in self._ready(queue, ()):
                queue.popleft()
            if not queue:
                del self._held[path]

    def _ready(self, queue: deque[_Held], also: Collection[str]) -> list[_Held]:
        ready = []
        for held in queue:
            if (left := held.remarks - self._judged) and left.difference(also):
                break
            ready.append(held)
        return ready
