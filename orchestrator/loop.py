"""The loop: on each tick it reconciles the board with the runs, and between ticks it starts what is due."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from orchestrator import cleaning, landing, lessons, trust
from orchestrator.dispatcher import Dispatcher, LoopReport
from orchestrator.github import Refused, Stopped
from orchestrator.model import Card, Column, PullRequest
from orchestrator.plan import WITH_A_PULL, Action, plan
from orchestrator.workspace import Workspace


class Loop:
    def __init__(self, workspace: Workspace, learner: lessons.Learner, *, concurrency: int, retries: int) -> None:
        self._workspace = workspace
        self._report = LoopReport()
        self._dispatcher = Dispatcher(workspace, learner, self._report, concurrency=concurrency, retries=retries)
        # Pull requests that have changed, until their reviews are noted. GitHub tells of each change once.
        self._unread: dict[int, PullRequest] = {}

    def run(self, poll_seconds: float, *, once: bool) -> LoopReport:
        """Until the workspace is told to stop. With `once`, until what the first tick found has been worked through."""
        dispatcher, stopping, next_tick = self._dispatcher, self._workspace.stopping, 0.0
        try:
            while not stopping.is_set():
                if time.monotonic() >= next_tick or dispatcher.wants_a_tick():
                    with self._contained("This tick was given up."):
                        self._tick(adds_work=not (once and self._report.ticks))
                    next_tick = time.monotonic() + poll_seconds
                dispatcher.start_what_is_due()
                if once and not dispatcher.running:
                    break
                stopping.wait(0.1)
        except Stopped:
            pass
        finally:
            dispatcher.stop_all()
        return self._report

    def _tick(self, *, adds_work: bool) -> None:
        workspace, dispatcher = self._workspace, self._dispatcher
        self._report.ticks += 1
        cards = workspace.board.cards()
        pulls = self._pulls([card.number for card in cards if card.column in WITH_A_PULL])
        free = {number: workspace.claims.is_free(claim) for number, (_, claim) in workspace.claims.read().items()}
        self._note_reviews(pulls)
        actions = plan(cards, pulls, free, running=dispatcher.running, sent_back=list(self._sent_back(pulls)))
        actions += [(Action.STOP, number) for number in self._taken_back(cards)]
        due = [number for action, number in actions if action is Action.RUN]
        dispatcher.line_up(due, only_known=not adds_work)
        for action, number in actions:
            with self._contained(f"#{number}:"):
                self._act(action, number, pulls)
        on_disk = cleaning.worktrees_in(workspace.folder)
        for number in set(on_disk).difference(due, dispatcher.running):
            with self._contained(f"#{number}:"):
                cleaning.remove_worktree(workspace, number)

    def _pulls(self, numbers: list[int]) -> dict[int, PullRequest]:
        """As many as can be had: new issues are taken up without them."""
        tracker = self._workspace.tracker
        pulls: dict[int, PullRequest] = {}
        with self._contained("The pull requests could not be read."):
            try:
                pulls, others = tracker.survey(numbers)
                self._unread |= others
            except (Refused, LookupError, TypeError, ValueError):  # Perhaps for the sake of just one of them.
                for number in numbers:
                    with self._contained(f"#{number}:"):
                        pulls |= tracker.pulls([number])
                raise
        return pulls

    def _note_reviews(self, pulls: dict[int, PullRequest]) -> None:
        self._unread |= pulls
        for number, pull in list(self._unread.items()):
            with self._contained(f"#{number}:"):
                lessons.note_reviews(self._workspace, pull)
                if number not in pulls:
                    cleaning.note_ending(self._workspace, number, pull)
                del self._unread[number]

    def _sent_back(self, pulls: dict[int, PullRequest]) -> Iterator[int]:
        for number, pull in pulls.items():
            with self._contained(f"#{number}:"):
                if pull.state == "OPEN" and trust.feedback(pull, self._workspace.github.can_write):
                    yield number

    def _taken_back(self, cards: list[Card]) -> Iterator[int]:
        """Cards that went back to Ready while their agents were at work, to be queued anew."""
        workspace = self._workspace
        for card in cards:
            if card.column is Column.READY and self._dispatcher.is_at_work(card.number):
                with self._contained(f"#{card.number}:"):
                    # The board may have been read before the run itself moved the card.
                    if workspace.board.column(workspace.tracker.issue(card.number)) is Column.READY:
                        yield card.number

    def _act(self, action: Action, number: int, pulls: dict[int, PullRequest]) -> None:
        workspace = self._workspace
        if action is Action.STOP:
            self._dispatcher.stop(number)
        elif action is Action.TIDY:
            landing.drop_claim(workspace, number)
        elif action is Action.RESTORE:
            landing.restore(workspace, number)
        elif action is Action.DECLINE:
            landing.decline(workspace, number, pulls[number])
        elif action is Action.FINISH:
            landing.finish(workspace, number, pulls[number])
        elif action is Action.MERGE and landing.merge(workspace, number, pulls[number]):
            self._report.merged.append(number)

    @contextmanager
    def _contained(self, where: str) -> Iterator[None]:
        """A fault here, even a bug of ours, is told and costs only this step. The next tick tries it again."""
        try:
            yield
        except Stopped:  # Unless the loop is ending, another one has taken a claim from under this step.
            if self._workspace.stopping.is_set():
                raise
        except Exception as error:
            self._dispatcher.tell_of(error, where)
