"""One issue, from its claim to its pull request. Every step looks before it acts, so a run can start again anywhere."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from curator.errors import ByheartError, as_byheart_error
from curator.language.redaction import redact
from curator.language.text import digest
from curator.log import Log
from curator.store.locks import Busy, locked
from orchestrator import lessons, runs, trust
from orchestrator.claims import Held, PushRefused
from orchestrator.endings import Asked, Overtaken, Unfit, UsageLimit
from orchestrator.github import Stopped
from orchestrator.model import Column, Issue, PullRequest
from orchestrator.posting import Posts
from orchestrator.progress import Progress
from orchestrator.rounds import Declined, Merged, Rounds
from orchestrator.work import Work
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
        self._progress: Progress | None = None
        # Where the card was when this run last saw or put it. If it is elsewhere, a person has moved it.
        self._column: Column | None = Column.IN_PROGRESS

    def go(self) -> bool:
        """False if another run has the issue. How it went is in the record. Raises UsageLimit."""
        workspace = self._workspace
        with suppress(Busy), locked(runs.lock_of(workspace.store.home, workspace.name, self._number), 0):
            self.record = runs.load(workspace.store.home, workspace.name, self._number, workspace.store.clock())
            self._work = Work(workspace, self.record, self._report, self.stop)
            try:
                held = workspace.claims.take(self._number)
            except PushRefused as refusal:
                return self._park_unclaimed(refusal)
            if held:
                self._rounds = Rounds(
                    workspace, held, self._work, self.record, report=self._report, still_wanted=self._still_wanted
                )
                with self._renewing(held):
                    self._guarded(held)
                return True
        return False

    def _guarded(self, held: Held) -> None:
        try:
            try:
                self._attend(held)
            except (Stopped, UsageLimit):
                raise
            except Exception as error:  # A bug or an odd reply too: nothing is tried for ever.
                self.record.failures += 1
                if self.record.failures < MOST_FAILURES:
                    raise
                said = str(as_byheart_error(error))
                self._park(held, Unfit(f"It failed {MOST_FAILURES} times for a reason outside the agent.", said))
        except Stopped:
            self._step_back(held, "stopped", "")
        except UsageLimit as limit:
            self._step_back(held, "waiting", limit.said)
            raise
        except Exception as error:
            Log(self._workspace.store.home).fault("a run failed")
            self._step_back(held, "failed", str(as_byheart_error(error)))

    def _attend(self, held: Held) -> None:
        try:
            if issue := self._begin(held):
                pull = self._rounds.play(issue, self._retries)
                self.record.pull_request = pull.url
                self._finish(held, Column.REVIEW, self._rounds.remark, pull.url)
        except Merged:  # The next tick clears up after it.
            self._finish(held, Column.REVIEW, "The pull request was merged meanwhile.", self.record.pull_request or "")
        except Asked as asked:
            issue = self._still_wanted()
            Posts(self._workspace, issue).question(asked.question, self._workspace.tracker.pull(self._number))
            self._finish(held, Column.PARKED, f"The agent asks: {asked.question}", issue.text.url)
        except Unfit as unfit:
            self._park(held, unfit)

    def _begin(self, held: Held) -> Issue | None:
        """None if there is nothing to do."""
        workspace = self._workspace
        issue, pull = workspace.tracker.issue(self._number), workspace.tracker.pull(self._number)
        self._column = column = workspace.board.column(issue)
        if pull:
            lessons.note(workspace, url=pull.url, pull=pull)
        if not self._is_wanted(issue, pull, resumed=held.resumed):
            held.release()
            if not self._queued:
                self._report("failed", "The issue is closed.")
            return None
        self.record.title = redact(issue.title)
        self.record.pull_request = pull.url if pull and pull.state == "OPEN" else None
        self._report("starting")
        if column is Column.READY or not held.claim.queued_at or not (self._queued or held.claim.announcement):
            ended = pull.number if pull and pull.state != "OPEN" else 0
            held.update(queued_at=self._queued_at(issue, pull), announcement="", ended_pull=ended)
        if column is not Column.IN_PROGRESS:
            workspace.board.move(issue, Column.IN_PROGRESS)
            self._column = Column.IN_PROGRESS
        if workspace.config.progress_comment:
            self._progress = Progress(workspace.tracker, issue)
            self._progress.open(self.record)
        return issue

    def _is_wanted(self, issue: Issue, pull: PullRequest | None, *, resumed: bool) -> bool:
        """The board may have moved on since it was read, for instance because another loop has just finished."""
        if not issue.is_open:
            return False
        if not self._queued or self._column is Column.READY:
            return True
        if self._column is Column.REVIEW and pull and pull.state == "OPEN":
            return bool(trust.feedback(pull, self._workspace.github.can_write))
        return self._column is Column.IN_PROGRESS and resumed

    def _queued_at(self, issue: Issue, pull: PullRequest | None) -> datetime:
        workspace = self._workspace
        if self._queued and self._column is Column.READY:
            arrival = workspace.board.arrival(issue)
            if not (arrival and workspace.github.can_write(arrival.actor)):
                raise Unfit("It was not queued by someone with write access.")
            return arrival.at
        if self._queued and pull:
            queuing = workspace.names.last_move(issue, Column.READY)
            return queuing.at if queuing and workspace.github.can_write(queuing.actor) else pull.text.at
        return workspace.store.clock()

    def _still_wanted(self) -> Issue:
        issue = self._workspace.tracker.issue(self._number)
        if not issue.is_open or (self._queued and self._workspace.board.column(issue) is not self._column):
            raise Stopped
        return issue

    def _park(self, held: Held, unfit: Unfit) -> None:
        workspace, issue = self._workspace, self._still_wanted()
        pull, has_work = workspace.tracker.pull(self._number), False
        # Work that fails the gate does not go onto an open pull request, nor onto one that was closed meanwhile.
        is_ours = not pull or pull.number == held.claim.ended_pull
        if is_ours and not isinstance(unfit, PushRefused | Declined):
            with suppress(PushRefused, Overtaken, ByheartError, OSError):  # The reason is told in any case.
                if head := self._work.unfinished():
                    held.update(publishing=head, built_on=self._work.built_on)
                    has_work = True
        occasion = digest(held.claim.queued_at or workspace.board.arrival(issue), pull and pull.head, unfit.reason)
        Posts(workspace, issue).parked(unfit, pull, occasion=occasion, has_work=has_work)
        self._finish(held, Column.PARKED, unfit.reason, issue.text.url)

    def _park_unclaimed(self, refusal: PushRefused) -> bool:
        workspace = self._workspace
        issue, pull = workspace.tracker.issue(self._number), workspace.tracker.pull(self._number)
        self._column = workspace.board.column(issue)
        if not self._is_wanted(issue, pull, resumed=True):
            return False
        self.record.title = redact(issue.title)
        Posts(workspace, issue).parked(refusal, pull, occasion=digest(workspace.board.arrival(issue)), has_work=False)
        self._finish(None, Column.PARKED, refusal.reason, issue.text.url)
        return True

    def _finish(self, held: Held | None, column: Column, reason: str, url: str) -> None:
        workspace, record = self._workspace, self.record
        lessons.note(workspace, url=url, sessions=record.sessions, turns=self._rounds.lessons if held else ())
        record.end_round()
        with suppress(ByheartError):  # The next tick clears it away.
            self._work.clear()
        progress, self._progress = self._progress, None
        self._report(column.value, reason)
        if progress:
            progress.show(record, reason if column is Column.REVIEW else "", is_last=True)
        issue = workspace.tracker.issue(self._number)
        if workspace.board.column(issue) is self._column:
            workspace.board.move(issue, column)
        with suppress(PushRefused):
            if held:
                held.release()

    def _step_back(self, held: Held, state: str, reason: str) -> None:
        """Leave the claim expired, so that the next tick of any loop resumes the issue or tidies it away."""
        if held.released:  # The comment is another loop's now.
            self._progress = None
        self._report(state, reason)
        with suppress(ByheartError, PushRefused, Stopped):
            held.update(expires=0)
        with suppress(ByheartError, OSError):  # No tick may follow, and the work is kept without it.
            self._work.clear()

    def _report(self, state: str, reason: str = "") -> None:
        record, store = self.record, self._workspace.store
        runs.report(store.home, record, store.clock(), state=state, reason=reason)
        attempt = f" (attempt {record.attempts})" if state in ("agent", "gate") else ""
        self._workspace.notify((f"#{self._number} {state}{attempt} {record.reason}").strip())
        if self._progress and state != "publishing":
            self._progress.show(record)

    @contextmanager
    def _renewing(self, held: Held) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(self._workspace.claims.seconds / 4):
                try:
                    with suppress(ByheartError, PushRefused):  # It lasts through a few missed renewals.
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
