"""The loop: reconcile, then dispatch."""

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

from curator.errors import ByheartError
from orchestrator import landing, lessons, trust
from orchestrator.github import Stopped
from orchestrator.model import Column, PullRequest
from orchestrator.plan import Action, plan
from orchestrator.run import IssueRun
from orchestrator.runs import RunRecord
from orchestrator.workspace import Workspace

_FIRST_BACKOFF, _LONGEST_BACKOFF = 10, 300


@dataclass
class LoopReport:
    ticks: int = 0
    runs: list[RunRecord] = field(default_factory=list)
    merged: list[int] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Loop:
    def __init__(self, workspace: Workspace, concurrency: int, retries: int) -> None:
        self.report = LoopReport()
        self._workspace = workspace
        self._concurrency = concurrency
        self._retries = retries
        self._running: dict[int, tuple[IssueRun, threading.Thread]] = {}
        self._queue: deque[int] = deque()
        self._not_before: dict[int, float] = {}

    def run(self, poll_seconds: float, *, once: bool) -> LoopReport:
        """Until the workspace is told to stop. With `once`, until what the first tick found has been worked through."""
        next_tick = 0.0
        try:
            while not self._workspace.stopping.is_set():
                if time.monotonic() >= next_tick:
                    self._tick(dispatch=not (once and self.report.ticks))
                    next_tick = time.monotonic() + poll_seconds
                self._fill_slots()
                if once and not self._running:
                    break
                self._workspace.stopping.wait(0.1)
        except Stopped:
            pass
        finally:
            for run, _ in self._running.values():
                run.stop.set()
            for _, thread in self._running.values():
                thread.join()
        return self.report

    def _tick(self, *, dispatch: bool) -> None:
        workspace = self._workspace
        self.report.ticks += 1
        try:
            cards = workspace.board.cards()
            pulls = workspace.tracker.pulls(
                [card.number for card in cards if card.column in (Column.REVIEW, Column.APPROVED)]
            )
            free = {number: workspace.claims.is_free(claim) for number, (_, claim) in workspace.claims.read().items()}
            for pull in pulls.values():
                lessons.note(workspace, url=pull.url, pull=pull)
            actions = plan(
                cards, pulls, free, self._running, lambda pull: bool(trust.feedback(pull, workspace.github.can_write))
            )
        except ByheartError as error:
            return self._note(error)
        # A card that went back to Ready while its agent was at work has been taken back, to be queued anew.
        requeued = [c.number for c in cards if c.column is Column.READY and c.number in self._running]
        actions += [
            (Action.STOP, n)
            for n in requeued
            if self._running[n][0].record.state in ("agent", "gate") and self._is_ready(n)
        ]
        due = [
            number
            for action, number in actions
            if action is Action.RUN and self._not_before.get(number, 0) <= time.monotonic()
        ]
        self._queue = deque(due if dispatch else (number for number in self._queue if number in due))
        for action, number in actions:
            try:
                self._act(action, number, pulls)
            except ByheartError as error:
                self._note(error)
        return None

    def _is_ready(self, number: int) -> bool:
        with suppress(ByheartError):
            return self._workspace.board.column(self._workspace.tracker.issue(number)) is Column.READY
        return False

    def _act(self, action: Action, number: int, pulls: dict[int, PullRequest]) -> None:
        if action is Action.STOP:
            self._running[number][0].stop.set()
        elif action is Action.TIDY:
            landing.drop_claim(self._workspace, number)
        elif action is Action.FINISH:
            landing.finish(self._workspace, number, pulls[number])
        elif action is Action.MERGE and landing.merge(self._workspace, number, pulls[number]):
            self.report.merged.append(number)

    def _fill_slots(self) -> None:
        self._running = {number: pair for number, pair in self._running.items() if pair[1].is_alive()}
        while self._queue and len(self._running) < self._concurrency:
            run = IssueRun(self._workspace, number := self._queue.popleft(), self._retries, queued=True)
            self._running[number] = (run, thread := threading.Thread(target=self._work, args=(run,)))
            thread.start()

    def _work(self, run: IssueRun) -> None:
        try:
            if run.go():
                self.report.runs = [*self.report.runs[-999:], run.record]
        except ByheartError as error:
            self._note(error)
        except Stopped:
            return
        if failures := run.record.failures:
            self._not_before[run.record.issue] = time.monotonic() + min(
                _LONGEST_BACKOFF, _FIRST_BACKOFF * 2 ** (failures - 1)
            )

    def _note(self, error: ByheartError) -> None:
        self.report.errors = [*self.report.errors[-99:], str(error)]
        self._workspace.notify(str(error))
