"""One issue, from its claim to its pull request. Every step looks before it acts, so a run can start again anywhere."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from curator.errors import ByheartError, as_byheart_error
from curator.language.redaction import redact
from curator.language.text import digest, one_line, shorten
from curator.model.turns import Turn
from curator.store.locks import Busy, locked
from orchestrator import lessons, messages, runs, trust
from orchestrator.claims import Held
from orchestrator.endings import Unfit
from orchestrator.github import Stopped
from orchestrator.model import Column, Issue, PullRequest
from orchestrator.work import Round, Work
from orchestrator.workspace import Workspace

# Faults of the machine or the network in a row, as opposed to the agent's.
MOST_FAILURES = 5


class IssueRun:
    def __init__(self, workspace: Workspace, number: int, retries: int, *, queued: bool) -> None:
        """A `queued` run came from the board; otherwise a person asked for this very issue."""
        self.stop = threading.Event()
        self.record = runs.load(workspace.store.home, workspace.name, number, workspace.store.clock())
        self._workspace = workspace
        self._number = number
        self._retries = retries
        self._queued = queued
        self._lessons: list[Turn] = []

    def go(self) -> bool:
        """False if another run has the issue. How it went is in the record."""
        workspace = self._workspace
        with suppress(Busy), locked(runs.lock_of(workspace.store.home, workspace.name, self._number), 0):
            if held := workspace.claims.take(self._number):
                self.record = runs.load(workspace.store.home, workspace.name, self._number, workspace.store.clock())
                self._work_on_it = Work(workspace, self.record, self._report, self.stop)
                with self._renewing(held):
                    self._guarded(held)
                return True
        return False

    def _guarded(self, held: Held) -> None:
        try:
            try:
                self._work(held)
            except Unfit as unfit:
                self._park(held, unfit)
            except (ByheartError, OSError) as error:
                self.record.failures += 1
                if self.record.failures < MOST_FAILURES:
                    raise
                self._park(held, Unfit(f"It failed {MOST_FAILURES} times for a reason outside the agent.", str(error)))
        except Stopped:
            self._step_back(held, "stopped", "")
        except (ByheartError, OSError) as error:
            self._step_back(held, "failed", str(as_byheart_error(error)))

    def _work(self, held: Held) -> None:
        workspace = self._workspace
        issue = workspace.tracker.issue(self._number)
        column, pull = workspace.board.column(issue), workspace.tracker.pull(self._number)
        pull = pull if pull and pull.state == "OPEN" else None
        notes = trust.feedback(pull, workspace.github.can_write) if pull else []
        # The board may have moved on since it was read, for instance because another loop has just finished.
        wanted = (
            column is Column.READY
            or (column is Column.IN_PROGRESS and held.resumed)
            or (column is Column.REVIEW and notes)
        )
        if not issue.is_open or (self._queued and not wanted):
            held.release()
            if not self._queued:
                self._report("failed", "The issue is closed.")
            return
        self.record.title = redact(issue.title)
        self._report("starting")
        if column is Column.READY or not held.claim.queued_at:
            held.update(queued_at=self._queued_at(issue, column, pull), announcement="")
        if column is not Column.IN_PROGRESS:
            workspace.board.move(issue, Column.IN_PROGRESS)
        assert held.claim.queued_at
        task = trust.task_of(
            issue, held.claim.queued_at, workspace.github.can_write, trust_queued=workspace.config.trust_queued_issues
        )
        if not held.claim.announcement and (notes or not pull):
            self._produce(held, task, pull, notes)
        self._announce(held, task)

    def _queued_at(self, issue: Issue, column: Column | None, pull: PullRequest | None) -> datetime:
        if self._queued and column is Column.READY:
            arrival = self._workspace.board.arrival(issue)
            if not (arrival and self._workspace.github.can_write(arrival.actor)):
                raise Unfit("It was not queued by someone with write access.")
            return arrival.at
        if self._queued and pull:
            queuing = self._workspace.names.last_move(issue, Column.READY)
            return min(queuing.at, pull.text.at) if queuing else pull.text.at
        return self._workspace.store.clock()

    def _produce(self, held: Held, task: trust.Task, pull: PullRequest | None, feedback: list[trust.Feedback]) -> None:
        workspace, record = self._workspace, self.record
        if pull and trust.rounds_used(pull) >= workspace.config.max_rounds:
            raise Unfit(f"The pull request was sent back {workspace.config.max_rounds} times already.")
        notes = [item.text for item in feedback]
        result = self._work_on_it.do(
            Round(task, notes, pull.head if pull else "", bool(pull and pull.conflicting)), self._retries
        )
        self._lessons, head = list(result.lessons), result.head

        self._report("publishing")
        now = workspace.tracker.issue(self._number)
        if not now.is_open or (self._queued and workspace.board.column(now) is not Column.IN_PROGRESS):
            raise Stopped
        memories = [f"[{memory.id[:8]}] {one_line(memory.text)}" for memory in result.memories]
        account = messages.account(record.summary, result.gate, record.round_attempts, record.round_cost_usd, memories)
        opening, keys = (
            ("This has been reworked.", [f"round:{head}", *(item.key for item in feedback)])
            if pull
            else (f"Closes #{self._number}", [])
        )
        held.update(publishing=head, announcement=messages.marked(f"{opening}\n\n{account}", f"head:{head}", *keys))

    def _announce(self, held: Held, task: trust.Task) -> None:
        workspace, text = self._workspace, held.claim.announcement
        pull = workspace.tracker.open_pull(
            workspace.repo, self._number, redact(shorten(one_line(task.title), 200)), text
        )
        if any(mark.startswith("round:") for mark in messages.marks_in(text)):
            workspace.tracker.comment(self._number, text, on_pull=True)
        self.record.pull_request = pull.url
        self._finish(held, Column.REVIEW, "", pull.url)

    def _park(self, held: Held, unfit: Unfit) -> None:
        workspace = self._workspace
        text = f"byheart parked this issue. {unfit.reason}"
        pull = workspace.tracker.pull(self._number)
        has_pull = pull is not None and pull.state == "OPEN"
        # Work that fails the gate does not go onto an open pull request.
        if not has_pull and (head := self._work_on_it.unfinished()):
            held.update(publishing=head)
            text += " The work so far is on the issue's branch."
        text += f"\n\n{messages.verbatim(unfit.log)}" if unfit.log.strip() else ""
        text += f"\n\nMove it to {workspace.names.of[Column.READY]} to try again."
        issue = workspace.tracker.issue(self._number)
        occasion = digest(held.claim.queued_at or workspace.board.arrival(issue), pull and pull.head)
        workspace.tracker.comment(self._number, messages.marked(text, f"parked:{occasion}"), on_pull=has_pull)
        self._finish(held, Column.PARKED, unfit.reason, issue.text.url)

    def _finish(self, held: Held, column: Column, reason: str, url: str) -> None:
        workspace, record = self._workspace, self.record
        lessons.note(workspace, url=url, sessions=record.sessions, turns=self._lessons)
        record.round_attempts, record.round_cost_usd, record.awaits_gate, record.sessions, record.failures = (
            0,
            0,
            False,
            [],
            0,
        )
        self._work_on_it.clear()
        self._report(column.value, reason)
        workspace.board.move(workspace.tracker.issue(self._number), column)
        held.release()

    def _step_back(self, held: Held, state: str, reason: str) -> None:
        """Leave the claim expired, so that the next tick of any loop resumes the issue or tidies it away."""
        self._report(state, reason)
        with suppress(ByheartError, Stopped):
            held.update(expires=0)

    def _report(self, state: str, reason: str = "") -> None:
        record, store = self.record, self._workspace.store
        record.state, record.reason, record.updated_at = state, redact(reason), store.clock()
        runs.save(store.home, record)
        attempt = f" (attempt {record.attempts})" if state in ("agent", "gate") else ""
        self._workspace.notify((f"#{self._number} {state}{attempt} {record.reason}").strip())

    @contextmanager
    def _renewing(self, held: Held) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(self._workspace.claims.seconds / 4):
                try:
                    with suppress(ByheartError):  # It lasts through a few missed renewals.
                        if held.claim.expires:
                            held.update()
                except Stopped:
                    self.stop.set()

        thread = threading.Thread(target=renew, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
