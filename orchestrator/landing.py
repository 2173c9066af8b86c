"""Merging an approved pull request, and clearing up after it."""

from contextlib import suppress

from curator.store.locks import Busy, locked
from orchestrator import messages, runs, trust
from orchestrator.git import GitFailed
from orchestrator.github import Refused
from orchestrator.model import Column, PullRequest
from orchestrator.workspace import Workspace


def merge(workspace: Workspace, number: int, pull: PullRequest) -> bool:
    """Only the commit that was there when a maintainer moved the card, and only with green checks."""
    issue = workspace.tracker.issue(number)
    arrival = workspace.board.arrival(issue)
    if workspace.board.column(issue) is not Column.APPROVED or arrival is None:
        return False
    if not workspace.github.can_write(arrival.actor):
        reason = "It was not approved by someone with write access."
    elif not trust.head_stood_at(pull, arrival.at):
        reason = f"The head commit, {pull.head[:8]}, is not known to have been there when it was approved."
    elif pull.conflicting or pull.checks in ("FAILURE", "ERROR"):
        reason = "It has a conflict or a failed check."
    elif pull.checks in ("PENDING", "EXPECTED"):
        return False
    else:
        try:
            workspace.tracker.merge(number, pull, workspace.config.merge_method)
            finish(workspace, number, pull)
            return True
        except Refused as error:
            reason = error.cause
    text = (
        f"byheart did not merge this. {reason} Move it to {workspace.names.of[Column.APPROVED]} again when it is ready."
    )
    workspace.tracker.comment(
        number, messages.marked(text, f"held:{arrival.at.timestamp()}", f"head:{pull.head}"), on_pull=True
    )
    workspace.board.move(issue, Column.REVIEW)
    return False


def finish(workspace: Workspace, number: int, pull: PullRequest) -> None:
    ref = f"refs/heads/{pull.branch}"
    with suppress(GitFailed):  # GitHub may have deleted it, or someone has pushed to it since.
        workspace.bare.git("push", "-q", f"--force-with-lease={ref}:{pull.head}", "--", workspace.bare.url, f":{ref}")
    workspace.worktree(number).remove()
    workspace.board.move(workspace.tracker.issue(number), Column.DONE)
    record = runs.load(workspace.store.home, workspace.name, number, workspace.store.clock())
    record.state, record.pull_request, record.updated_at = "merged", pull.url, workspace.store.clock()
    runs.save(workspace.store.home, record)
    workspace.notify(f"#{number} merged")


def restore(workspace: Workspace, number: int) -> None:
    """A board's own workflow moves a card to In Progress when a pull request is linked. A person's move stands."""
    issue = workspace.tracker.issue(number)
    arrival = workspace.board.arrival(issue)
    if workspace.board.column(issue) is not Column.IN_PROGRESS or arrival is None:
        return
    if (arrival.automated or not workspace.github.can_write(arrival.actor)) and number not in workspace.claims.read():
        workspace.board.move(issue, Column.REVIEW)
        workspace.notify(f"#{number} is back in review, from where the board's workflow had moved it")


def drop_claim(workspace: Workspace, number: int) -> None:
    """Of a run that is over. Its worktree, if there is one, stays for the day when the issue is queued again."""
    with suppress(Busy), locked(runs.lock_of(workspace.store.home, workspace.name, number), 0):
        if held := workspace.claims.take(number):
            waits = (
                workspace.board.column(workspace.tracker.issue(number)) is Column.IN_PROGRESS
                and workspace.tracker.issue(number).is_open
            )
            if waits:
                held.update(expires=0)
            else:
                held.release()
