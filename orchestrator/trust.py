"""Whose words an agent is given, and which commit may be merged. All pure."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from orchestrator import messages
from orchestrator.endings import Unfit
from orchestrator.model import Comment, Issue, PullRequest

CanWrite = Callable[[str], bool]


@dataclass(frozen=True)
class Task:
    number: int
    title: str
    text: str


@dataclass(frozen=True)
class Feedback:
    """One reason to send a branch back. Once its key is marked on the pull request, it has been dealt with."""

    key: str
    text: str


def task_of(issue: Issue, queued_at: datetime, can_write: CanWrite, *, trust_queued: bool) -> Task:
    """The words of people with write access, as they stood at that time."""
    text = issue.text
    if text.edited_at and text.edited_at > queued_at:
        earlier = [revision for revision in issue.revisions if revision.at <= queued_at]
        if not earlier:
            raise Unfit("The issue was edited after it was queued, and its earlier text cannot be had.")
        text = max(earlier, key=lambda revision: revision.at)
    title = next((rename.name for rename in issue.renames if rename.at > queued_at), issue.title)
    comments = [c.body for c in issue.comments if is_trusted(c, can_write) and (c.edited_at or c.at) <= queued_at]
    if trust_queued or (can_write(issue.text.author) and is_trusted(text, can_write)):
        return Task(issue.number, title, "\n\n".join([text.body, *comments]).strip())
    if not comments:
        raise Unfit(
            "Its author has no write access, so its text is not followed. Say in a comment what should be done."
        )
    return Task(issue.number, f"Resolve issue {issue.number}", "\n\n".join(comments))


def is_trusted(comment: Comment, can_write: CanWrite) -> bool:
    """Our own messages are not a person's words, though they may come from a person's account."""
    ours = comment.ours and messages.marks_in(comment.body)
    return not ours and can_write(comment.author) and (not comment.editor or can_write(comment.editor))


def remarks(pull: PullRequest, can_write: CanWrite) -> list[Comment]:
    reviews = [review for review in pull.reviews if review.state != "PENDING"]
    said = [*pull.comments, *(comment for review in reviews for comment in (review.summary, *review.remarks))]
    return sorted((c for c in said if c.body.strip() and is_trusted(c, can_write)), key=lambda comment: comment.at)


def feedback(pull: PullRequest, can_write: CanWrite) -> list[Feedback]:
    found = []
    if pull.conflicting:
        found.append(Feedback(f"conflict:{pull.head}", "The branch conflicts with the base branch."))
    if pull.checks in ("FAILURE", "ERROR"):
        found.append(
            Feedback(f"checks:{pull.head}", "These checks failed:\n" + "\n".join(f[:2000] for f in pull.failures))
        )
    for i, review in enumerate(pull.reviews):
        approved_since = any(
            r.state == "APPROVED" and r.summary.author == review.summary.author for r in pull.reviews[i:]
        )
        if review.state in ("CHANGES_REQUESTED", "COMMENTED") and not approved_since:
            said = [c for c in (review.summary, *review.remarks) if c.body.strip() and is_trusted(c, can_write)]
            lines = [f"On {comment.path}: {comment.body}" if comment.path else comment.body for comment in said]
            if lines:
                found.append(Feedback(f"review:{review.summary.id}", "A maintainer's review:\n" + "\n".join(lines)))
    handled = messages.marks(pull.comments)
    return [item for item in found if item.key not in handled]


def rounds_used(pull: PullRequest) -> int:
    """Since it was last parked: whoever queues it again grants a new allowance."""
    marks = messages.marks(pull.comments)
    parked = max((at for mark, at in marks.items() if mark.startswith("parked:")), default=pull.text.at)
    return sum(mark.startswith("round:") and at >= parked for mark, at in marks.items())


def head_stood_at(pull: PullRequest, moment: datetime) -> bool:
    """By GitHub's own clock: a commit's dates are whatever its author says."""
    proofs = (messages.marks([pull.text, *pull.comments]).get(f"head:{pull.head}"), pull.checked_since)
    rewritten = pull.force_pushed_at is not None and pull.force_pushed_at > moment
    return not rewritten and any(proof is not None and proof <= moment for proof in proofs)
