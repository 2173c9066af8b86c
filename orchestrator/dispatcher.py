"""The runs of one loop: which may start now, and what follows when one ends."""

import threading
import time
from collections import Counter, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from curator.errors import ByheartError, as_byheart_error
from curator.log import Log
from orchestrator import pauses
from orchestrator.endings import UsageLimit
from orchestrator.github import Stopped
from orchestrator.lessons import Learner
from orchestrator.run import IssueRun
from orchestrator.runs import RunRecord
from orchestrator.workspace import Workspace

_FIRST_BACKOFF, _LONGEST_BACKOFF = 10, 300
# A run gives the last one's lessons this long to become memories. The local judge needs a few seconds.
_LEARNING_SECONDS = 20
_PAUSE_LOOK_SECONDS = 1


@dataclass
class LoopReport:
    ticks: int = 0
    runs: list[RunRecord] = field(default_factory=list)
    merged: list[int] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    paused: pauses.Pause | None = None


class Dispatcher:
    def __init__(
        self, workspace: Workspace, learner: Learner, report: LoopReport, *, concurrency: int, retries: int
    ) -> None:
        self._workspace = workspace
        self._learner = learner
        self._report = report
        self._concurrency = concurrency
        self._retries = retries
        self._running: dict[int, tuple[IssueRun, threading.Thread]] = {}
        self._queue: deque[int] = deque()
        self._failures: Counter[int] = Counter()
        self._not_before: dict[int, float] = {}
        self._next_look = 0.0
        self._wants_a_tick = False

    @property
    def running(self) -> Collection[int]:
        return self._running.keys()

    def is_at_work(self, number: int) -> bool:
        return number in self._running and self._running[number][0].record.state in ("agent", "gate")

    def line_up(self, numbers: Sequence[int], *, only_known: bool) -> None:
        """With `only_known`, the queue can only shrink."""
        self._queue = deque(n for n in numbers if n not in self._not_before and (n in self._queue or not only_known))

    def wants_a_tick(self) -> bool:
        """Whether a wait has ended since the last call, so that the board is worth reading before its time."""
        over = [number for number, moment in list(self._not_before.items()) if moment <= time.monotonic()]
        for number in over:
            del self._not_before[number]
        wanted, self._wants_a_tick = self._wants_a_tick, False
        return wanted or bool(over)

    def start_what_is_due(self) -> None:
        self._running = {number: pair for number, pair in self._running.items() if pair[1].is_alive()}
        can_start = self._queue and len(self._running) < self._concurrency and not self._report.paused
        if can_start or time.monotonic() >= self._next_look:
            self._look_for_a_pause()
        while self._queue and len(self._running) < self._concurrency and not self._report.paused:
            run = IssueRun(self._workspace, number := self._queue.popleft(), self._retries, queued=True)
            self._running[number] = (run, thread := threading.Thread(target=self._work, args=(number, run)))
            thread.start()

    def stop(self, number: int) -> None:
        self._running[number][0].stop.set()

    def stop_all(self) -> None:
        for number in self._running:
            self.stop(number)
        for _, thread in self._running.values():
            thread.join()

    def tell_of(self, error: Exception, where: str) -> None:
        failure, home = as_byheart_error(error), self._workspace.store.home
        text = f"{where} {failure}"
        if not isinstance(error, ByheartError | OSError):
            Log(home).fault("the loop met a bug")
            text = f"{where} {failure.cause} Please report the traceback in {home.logs}."
        self._report.errors = [*self._report.errors[-99:], text]
        self._workspace.notify(text)

    def _look_for_a_pause(self) -> None:
        workspace, now = self._workspace, self._workspace.store.clock()
        self._next_look = time.monotonic() + _PAUSE_LOOK_SECONDS
        standing = pauses.in_force(workspace.store.home, workspace.config, workspace.name, now)
        if (pause := next(iter(standing), None)) != self._report.paused:
            workspace.notify(pause.told(now) if pause else "The queue goes on.")
            self._report.paused, self._wants_a_tick = pause, pause is None
        if any(pause.stops_agents for pause in standing):
            for number in self._running:
                self.stop(number)

    def _work(self, number: int, run: IssueRun) -> None:
        workspace = self._workspace
        try:
            self._learner.catch_up(_LEARNING_SECONDS, run.stop, f"#{number} waits a moment for what is being learned")
            if run.stop.is_set() or not run.go():
                return
        except Stopped:
            return
        except UsageLimit as limit:
            pauses.for_usage_limit(workspace.store.home, workspace.config, limit, workspace.store.clock())
            self._next_look = 0
        except Exception as error:  # It is this issue's fault alone.
            self.tell_of(error, f"#{number}:")
            self._back_off(number, 0)
            return
        self._report.runs = [*self._report.runs[-999:], run.record]
        if run.record.state == "failed":
            self._back_off(number, run.record.failures)
        else:
            del self._failures[number]

    def _back_off(self, number: int, recorded: int) -> None:
        self._failures[number] = max(self._failures[number] + 1, recorded)
        seconds = min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2 ** (self._failures[number] - 1))
        self._not_before[number] = time.monotonic() + seconds
        self._workspace.notify(f"#{number} waits {seconds} s before it is tried again")
