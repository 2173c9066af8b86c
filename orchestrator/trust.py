"""Whose words an agent is given, and which commit may be merged. All pure."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from orchestrator import intent, messages
from orchestrator.endings import Unfit
from orchestrator.model import Comment, Issue, PullRequest

CanWrite = Callable[[str], bool]

FOLLOW = "/byheart follow"
_FOLLOW = re.compile(rf"^`?{FOLLOW}\b`?", re.M)
_UNREAD = (
    "The issue was written by an outsider, and you are not shown it. The words above are the maintainers'. "
    "If they do not say enough, ask; do not guess."
)
_HUNK_LINES = 12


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
    is_spoken: bool = True


def task_of(issue: Issue, queued_at: datetime, can_write: CanWrite, *, trust_queued: bool) -> Task:
    """The words of people with write access, as they stood at that time."""
    said = instructions(issue, queued_at, can_write)
    comments = [body for comment in said if (body := _FOLLOW.sub("", comment.body).strip())]
    vouched_at = max((comment.at for comment in said if _FOLLOW.search(comment.body)), default=None)
    title, text = _as_it_stood(issue, queued_at)
    if not (trust_queued or (can_write(issue.text.author) and is_trusted(text, can_write))):
        if vouched_at:
            title, text = _as_it_stood(issue, vouched_at)
        elif any(map(intent.states_a_task, comments)):
            return Task(issue.number, f"Resolve issue {issue.number}", "\n\n".join([*comments, _UNREAD]))
        else:
            raise Unfit(
                "Its author has no write access, so its text is not followed. Say in a comment what should be done, "
                f"or comment `{FOLLOW}` to let the agent read the text as it stands."
            )
    return Task(issue.number, title, "\n\n".join([text.body, *comments]).strip())


def _as_it_stood(issue: Issue, moment: datetime) -> tuple[str, Comment]:
    text = issue.text
    if text.edited_at and text.edited_at > moment:
        earlier = [revision for revision in issue.revisions if revision.at <= moment]
        if not earlier:
            raise Unfit("The issue was edited after it was queued, and its earlier text cannot be had.")
        text = max(earlier, key=lambda revision: revision.at)
    return next((rename.name for rename in issue.renames if rename.at > moment), issue.title), text


def instructions(issue: Issue, queued_at: datetime, can_write: CanWrite) -> list[Comment]:
    return [c for c in issue.comments if is_trusted(c, can_write) and (c.edited_at or c.at) <= queued_at]


def key_of(comment: Comment) -> str:
    return f"said:{comment.id}"


def is_trusted(comment: Comment, can_write: CanWrite) -> bool:
    """Our own messages are not a person's words, though they may come from a person's account."""
    ours = comment.ours and messages.marks_in(comment.body)
    return not ours and can_write(comment.author) and (not comment.editor or can_write(comment.editor))


def remarks(pull: PullRequest, can_write: CanWrite) -> list[Comment]:
    reviews = [review for review in pull.reviews if review.state != "PENDING"]
    said = [*pull.comments, *(comment for review in reviews for comment in (review.summary, *review.remarks))]
    return sorted((c for c in said if c.body.strip() and is_trusted(c, can_write)), key=lambda comment: comment.at)


def placed(remark: Comment) -> str:
    """With the file, the line and the piece of the diff that it is about."""
    if not remark.path:
        return remark.body
    line = f", line {remark.line}" if remark.line else ""
    hunk = [f"    {text}" for text in remark.hunk.splitlines()[-_HUNK_LINES:]]
    return "\n".join([f"On {remark.path}{line}: {remark.body}", *hunk])


def feedback(pull: PullRequest, can_write: CanWrite) -> list[Feedback]:
    """What has not been dealt with. `failed_checks.failures_of` has the particulars of a failed check."""
    found = []
    if pull.conflicting:
        found.append(Feedback(f"conflict:{pull.head}", "The branch conflicts with the base branch.", is_spoken=False))
    if pull.checks in ("FAILURE", "ERROR"):
        found.append(Feedback(f"checks:{pull.head}", "These checks failed:", is_spoken=False))
    for review in pull.reviews:
        said = [c for c in (review.summary, *review.remarks) if c.body.strip() and is_trusted(c, can_write)]
        insists = review.state == "CHANGES_REQUESTED" and not _approved_since(pull, review.summary)
        if review.state not in ("PENDING", "DISMISSED") and said and (insists or any(_asks(pull, c) for c in said)):
            text = "\n".join(["A maintainer's review:", *map(placed, said)])
            found.append(Feedback(f"review:{review.summary.id}", text))
    found += [
        Feedback(key_of(comment), f"A maintainer's comment on the pull request:\n{comment.body}")
        for comment in pull.comments
        if comment.body.strip() and is_trusted(comment, can_write) and _asks(pull, comment)
    ]
    handled = messages.marks(pull.comments)
    return [item for item in found if item.key not in handled]


def _asks(pull: PullRequest, comment: Comment) -> bool:
    """Whether the agent may be meant to do or answer something."""
    names = ("byheart", pull.text.author)
    before = [c for c in pull.comments if c.at < comment.at][-1:]
    answers_the_agent = any(c.ours and messages.quoted_in(c.body).endswith("?") for c in before)
    if intent.is_for_others(comment.body, names) or (intent.is_friendly(comment.body) and not answers_the_agent):
        return False
    if intent.mentions(comment.body, names) or not _approved_since(pull, comment):
        return True
    comes_with_it = any(r.state == "APPROVED" and comment in (r.summary, *r.remarks) for r in pull.reviews[-1:])
    return comes_with_it and intent.makes_a_request(comment.body)


def _approved_since(pull: PullRequest, comment: Comment) -> bool:
    return any(
        review.state == "APPROVED"
        and review.summary.author == comment.author
        and (review.summary.at >= comment.at or comment in review.remarks)
        for review in pull.reviews
    )


def rounds_used(pull: PullRequest, since: datetime | None) -> int:
    """Since it was last parked or queued: whoever queues it again grants a new allowance."""
    marks = messages.marks(pull.comments)
    start = max([since or pull.text.at, *(at for mark, at in marks.items() if mark.startswith("parked:"))])
    return sum(mark.startswith("round:") and at >= start for mark, at in marks.items())


def head_stood_at(pull: PullRequest, moment: datetime) -> bool:
    """By GitHub's own clock: a commit's dates are whatever its author says."""
    proofs = (messages.marks([pull.text, *pull.comments]).get(f"head:{pull.head}"), pull.checked_since)
    rewritten = pull.force_pushed_at is not None and pull.force_pushed_at > moment
    return not rewritten and any(proof is not None and proof <= moment for proof in proofs)
