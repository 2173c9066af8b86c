"""Merging an approved pull request, and clearing up after it."""

from contextlib import suppress

from curator.store.locks import Busy, locked
from orchestrator import messages, runs, trust
from orchestrator.git import GitFailed
from orchestrator.github import Refused
from orchestrator.model import Column, PullRequest
from orchestrator.site import Site


def merge(site: Site, number: int, pull: PullRequest) -> bool:
    """Only the commit that was there when a maintainer moved the card, and only with green checks."""
    issue = site.tracker.issue(number)
    arrival = site.board.arrival(issue)
    if site.board.column(issue) is not Column.APPROVED or arrival is None:
        return False
    if not site.github.can_write(arrival.actor):
        reason = "It was not approved by someone with write access."
    elif not trust.head_stood_at(pull, arrival.at):
        reason = f"The head commit, {pull.head[:8]}, is not known to have been there when it was approved."
    elif pull.conflicting or pull.checks in ("FAILURE", "ERROR"):
        reason = "It has a conflict or a failed check."
    elif pull.checks in ("PENDING", "EXPECTED"):
        return False
    else:
        try:
            site.tracker.merge(number, pull, site.config.merge_method)
            finish(site, number, pull)
            return True
        except Refused as error:
            reason = error.cause
    text = f"byheart did not merge this. {reason} Move it to {site.names.of[Column.APPROVED]} again when it is ready."
    site.tracker.comment(
        number, messages.marked(text, f"held:{arrival.at.timestamp()}", f"head:{pull.head}"), on_pull=True
    )
    site.board.move(issue, Column.REVIEW)
    return False


def finish(site: Site, number: int, pull: PullRequest) -> None:
    ref = f"refs/heads/{pull.branch}"
    with suppress(GitFailed):  # GitHub may have deleted it, or someone has pushed to it since.
        site.hub.git("push", "-q", f"--force-with-lease={ref}:{pull.head}", "--", site.hub.url, f":{ref}")
    site.worktree(number).remove()
    site.board.move(site.tracker.issue(number), Column.DONE)
    record = runs.load(site.curator.home, site.name, number, site.curator.clock())
    record.state, record.pull_request, record.updated_at = "merged", pull.url, site.curator.clock()
    runs.save(site.curator.home, record)
    site.curator.notify(f"#{number} merged")


def drop_claim(site: Site, number: int) -> None:
    """Of a run that is over. Its worktree, if there is one, stays for the day when the issue is queued again."""
    with suppress(Busy), locked(runs.lock_of(site.curator.home, site.name, number), 0):
        if held := site.claims.take(number):
            waits = (
                site.board.column(site.tracker.issue(number)) is Column.IN_PROGRESS
                and site.tracker.issue(number).is_open
            )
            held.update(expires=0) if waits else held.release()
