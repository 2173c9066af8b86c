"""Merging an approved pull request, and clearing up after it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from curator.language.text import digest
from curator.store.locks import Busy, locked
from orchestrator import messages, runs, trust
from orchestrator.claims import PushRefused
from orchestrator.git import GitFailed
from orchestrator.github import Refused, Stopped
from orchestrator.model import Column, Issue, PullRequest
from orchestrator.progress import Progress
from orchestrator.rounds import CLOSED
from orchestrator.workspace import Workspace

# GitHub works out whether a pull request can be merged only once it is asked, and again whenever the base moves.
_PAUSES = (0, 0.5, 2)
_UNKNOWN = "GitHub has not yet worked out whether it can be merged."


@dataclass(frozen=True)
class Obstacle:
    """One that `passes` leaves the card where it is. One that `needs_people` is said on the pull request."""

    reason: str
    passes: bool = False
    needs_people: bool = True


def obstacle_to(pull: PullRequest, approved_at: datetime) -> Obstacle | None:
    if pull.is_in_queue:
        return Obstacle("It is in the merge queue.", passes=True, needs_people=False)
    if not trust.head_stood_at(pull, approved_at):
        return Obstacle(f"The head commit, {pull.head[:8]}, is not known to have been there when it was approved.")
    if pull.conflicting or pull.merge_state == "DIRTY" or pull.checks in ("FAILURE", "ERROR"):
        return Obstacle("It has a conflict or a failed check.")
    if _enqueued(approved_at) in messages.marks(pull.comments):
        return Obstacle("It was taken out of the merge queue.")
    return _rule_against(pull)


def _rule_against(pull: PullRequest) -> Obstacle | None:
    """An administrator's token could merge past most of these, so GitHub's refusal is not relied on."""
    if pull.is_draft or pull.merge_state == "DRAFT":
        return Obstacle("It is a draft.", passes=True)
    if pull.review_decision == "REVIEW_REQUIRED":
        return Obstacle("The repository requires an approving review.", passes=True)
    if pull.review_decision == "CHANGES_REQUESTED":
        return Obstacle("A reviewer has requested changes, and has not approved since.", passes=True)
    if pull.checks in ("PENDING", "EXPECTED") or pull.merge_state == "UNSTABLE":
        return Obstacle("Its checks have not all passed.", passes=True, needs_people=False)
    if pull.merge_state == "UNKNOWN":
        return Obstacle(_UNKNOWN, passes=True, needs_people=False)
    if pull.has_queue or pull.merge_state in ("CLEAN", "HAS_HOOKS"):  # A queue enforces the rest itself.
        return None
    if pull.merge_state == "BEHIND":
        return Obstacle("The repository requires the branch to be up to date with the base. Update it.")
    return Obstacle("A rule of the repository blocks it.", passes=True)


def merge(workspace: Workspace, number: int, pull: PullRequest) -> bool:
    """Only the commit that was there when a maintainer moved the card, and only as the repository's rules allow."""
    for pause in _PAUSES:
        if workspace.stopping.wait(pause):
            return False
        issue, pull = workspace.tracker.issue(number), workspace.tracker.pull(number) or pull
        arrival = workspace.board.arrival(issue)
        if workspace.board.column(issue) is not Column.APPROVED or arrival is None or pull.state != "OPEN":
            return False
        obstacle = obstacle_to(pull, arrival.at)
        if not workspace.github.can_write(arrival.actor):
            obstacle = Obstacle("It was not approved by someone with write access.")
        obstacle = obstacle or _land(workspace, number, pull, arrival.at)
        if obstacle is None:
            finish(workspace, number, pull)
            return True
        if obstacle.reason != _UNKNOWN:
            break
    assert obstacle and arrival
    _hold(workspace, issue, pull, obstacle=obstacle, approved_at=arrival.at)
    return False


def _land(workspace: Workspace, number: int, pull: PullRequest, approved_at: datetime) -> Obstacle | None:
    tracker = workspace.tracker
    try:
        if not pull.has_queue:
            tracker.merge(number, pull, workspace.config.merge_method)
            return None
        tracker.enqueue(number, pull)
    except Refused as error:
        now = tracker.pull(number) or pull  # Another loop may have been quicker.
        if "branch was modified" in error.cause or now.state != "OPEN" or now.is_in_queue:
            return Obstacle(_UNKNOWN, passes=True, needs_people=False)
        return Obstacle(error.cause)
    text = messages.marked("byheart added this to the merge queue.", _enqueued(approved_at))
    _alone(workspace, number, lambda: tracker.comment(number, text, on_pull=True))
    return Obstacle("It is in the merge queue.", passes=True, needs_people=False)


def _enqueued(approved_at: datetime) -> str:
    return f"enqueued:{approved_at.timestamp()}"


def _hold(workspace: Workspace, issue: Issue, pull: PullRequest, *, obstacle: Obstacle, approved_at: datetime) -> None:
    workspace.github.tell_once(f"#{issue.number} is not merged yet, at {pull.head[:8]}. {obstacle.reason}")
    if not obstacle.needs_people:
        return
    if obstacle.passes:
        text = f"byheart is waiting to merge this. {obstacle.reason}"
        keys = [f"waiting:{digest(approved_at, obstacle.reason)}"]
    else:
        again = f"Move it to {workspace.names.of[Column.APPROVED]} again when it is ready."
        text = f"byheart did not merge this. {obstacle.reason} {again}"
        keys = [f"held:{approved_at.timestamp()}", f"head:{pull.head}"]

    def tell() -> None:
        workspace.tracker.comment(issue.number, messages.marked(text, *keys), on_pull=True)
        if not obstacle.passes:
            _move(workspace, issue.number, Column.REVIEW, only_from=(Column.APPROVED,))

    if not (obstacle.passes and keys[0] in messages.marks(pull.comments)):
        _alone(workspace, issue.number, tell)


def finish(workspace: Workspace, number: int, pull: PullRequest) -> None:
    ref = f"refs/heads/{pull.branch}"
    with suppress(GitFailed):  # GitHub may have deleted it, or someone has pushed to it since.
        workspace.bare.git("push", "-q", f"--force-with-lease={ref}:{pull.head}", "--", workspace.bare.url, f":{ref}")
    workspace.worktree(number).remove()
    issue = _move(workspace, number, Column.DONE, only_from=(Column.IN_PROGRESS, Column.REVIEW, Column.APPROVED))
    _record(workspace, issue, pull, state="merged", reason="")


def decline(workspace: Workspace, number: int, pull: PullRequest) -> None:
    """People closed the pull request. Its branch is theirs to keep or delete."""
    _alone(workspace, number, lambda: _decline(workspace, number, pull))


def _decline(workspace: Workspace, number: int, pull: PullRequest) -> None:
    issue, now = workspace.tracker.issue(number), workspace.tracker.pull(number)
    waiting = (Column.REVIEW, Column.APPROVED)
    if workspace.board.column(issue) not in waiting or not now or now.state != "CLOSED":
        return
    text = f"byheart parked this issue. {CLOSED}\n\nMove it to {workspace.names.of[Column.READY]} to start afresh."
    with suppress(Refused):  # As on a locked issue.
        workspace.tracker.comment(number, messages.marked(text, f"declined:{pull.number}"), on_pull=False)
    workspace.worktree(number).remove()
    _record(workspace, _move(workspace, number, Column.PARKED, only_from=waiting), pull, state="parked", reason=CLOSED)


def _move(workspace: Workspace, number: int, column: Column, *, only_from: tuple[Column, ...]) -> Issue:
    """A card that a person has moved meanwhile stays where they put it."""
    issue = workspace.tracker.issue(number)
    if workspace.board.column(issue) in only_from:
        workspace.board.move(issue, column)
    return issue


def _record(workspace: Workspace, issue: Issue, pull: PullRequest, *, state: str, reason: str) -> None:
    record = runs.load(workspace.store.home, workspace.name, issue.number, workspace.store.clock())
    record.state, record.reason = state, reason
    record.pull_request, record.updated_at = pull.url, workspace.store.clock()
    runs.save(workspace.store.home, record)
    Progress(workspace.tracker, issue).show(record)
    workspace.notify(f"#{issue.number} {state} {reason}".strip())


def restore(workspace: Workspace, number: int) -> None:
    """A board's own workflow moves a card to In Progress when a pull request is linked. A person's move stands."""

    def stranded() -> Issue | None:
        issue = workspace.tracker.issue(number)
        arrival = workspace.board.arrival(issue)
        if workspace.board.column(issue) is not Column.IN_PROGRESS or arrival is None:
            return None
        return issue if arrival.automated or not workspace.github.can_write(arrival.actor) else None

    def move_back() -> None:
        if issue := stranded():
            workspace.board.move(issue, Column.REVIEW)
            workspace.notify(f"#{number} is back in review, from where the board's workflow had moved it")

    if stranded():
        _alone(workspace, number, move_back)


def _alone(workspace: Workspace, number: int, step: Callable[[], None]) -> None:
    """Under the issue's claim, or not at all: every loop sees the same board, and would take the same step."""
    with suppress(Busy), locked(runs.lock_of(workspace.store.home, workspace.name, number), 0):
        try:
            held = workspace.claims.take(number)
        except PushRefused:  # Then no loop can claim it.
            step()
            return
        if not held:
            return
        try:
            if not held.resumed:  # Otherwise a run has been cut off, and is seen to first.
                step()
        finally:
            with suppress(PushRefused, Stopped):
                if held.resumed:
                    held.update(expires=0)
                else:
                    held.release()


def drop_claim(workspace: Workspace, number: int) -> None:
    """Of a run that is over."""
    with suppress(Busy), locked(runs.lock_of(workspace.store.home, workspace.name, number), 0):
        try:
            if held := workspace.claims.take(number):
                issue = workspace.tracker.issue(number)
                if issue.is_open and workspace.board.column(issue) is Column.IN_PROGRESS:
                    held.update(expires=0)
                else:
                    held.release()
        except PushRefused as refusal:
            workspace.github.tell_once(f"The claim on #{number} cannot be dropped. {refusal.reason}")
