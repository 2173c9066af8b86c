"""What has been said on an issue and its pull request, as the agent is to hear it. All pure."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from curator.language.text import head_and_tail
from orchestrator import messages, trust
from orchestrator.model import Comment, Issue, PullRequest
from orchestrator.trust import CanWrite, Feedback, Task

_LATEST, _LONGEST = 8, 2000


def with_questions(task: Task, issue: Issue, pull: PullRequest | None, can_write: CanWrite, until: datetime) -> Task:
    """Each of the agent's questions, and what maintainers said after it, wherever they said it."""
    comments = [*issue.comments, *(pull.comments if pull else ())]
    questions = sorted(_marked(comments, "asked:"), key=lambda comment: comment.at)
    said = [*trust.instructions(issue, until, can_write), *(trust.remarks(pull, can_write) if pull else ())]
    parts = [task.text]
    for i, question in enumerate(questions):
        end = questions[i + 1].at if i + 1 < len(questions) else until
        answers = [c.body for c in sorted(said, key=lambda comment: comment.at) if question.at <= c.at <= end]
        answer = "\n".join(answers) or "None was given. Decide for yourself, and say what you chose."
        parts.append(f"You asked earlier:\n{messages.quoted_in(question.body)}\nThe maintainers' answer:\n{answer}")
    return replace(task, text="\n\n".join(parts))


def since_opening(issue: Issue, pull: PullRequest, can_write: CanWrite, queued_at: datetime) -> list[Feedback]:
    """What is new on an issue that was queued again while its pull request is open."""
    if queued_at <= pull.text.at:
        return []
    found = [
        Feedback(trust.key_of(comment), f"A maintainer's comment on the issue:\n{comment.body}")
        for comment in trust.instructions(issue, queued_at, can_write)
    ]
    edited = issue.text.edited_at
    if edited and pull.text.at < edited <= queued_at:
        found.append(Feedback(f"edited:{edited.timestamp()}", "The issue's text was changed. Make the work fit it."))
    handled = messages.marks([pull.text, *pull.comments])
    return [item for item in found if item.key not in handled]


def earlier_replies(pull: PullRequest, can_write: CanWrite) -> list[str]:
    """The exchange so far, if the agent has replied in it, since "yes, do that" means nothing alone."""
    if not (replies := _marked(pull.comments, "reply:")):
        return []
    lines = [(c.at, f"A maintainer: {c.body}") for c in trust.remarks(pull, can_write) if c.at < replies[-1].at]
    lines += [(reply.at, f"You: {messages.quoted_in(reply.body)}") for reply in replies]
    told = "\n".join(head_and_tail(text, _LONGEST) for _, text in sorted(lines)[-_LATEST:])
    return [f"For context only, what was said on the pull request before:\n{told}"]


def after_closing(task: Task, pull: PullRequest, can_write: CanWrite) -> Task:
    """So that the same change is not offered again."""
    said = [head_and_tail(trust.placed(c), _LONGEST) for c in trust.remarks(pull, can_write)[-_LATEST:]]
    told = "An earlier pull request for this issue was closed without being merged. Do not offer the same change again."
    return replace(task, text="\n".join([task.text, "", told, *(["Maintainers said on it:"] if said else []), *said]))


def _marked(comments: Iterable[Comment], kind: str) -> list[Comment]:
    return [c for c in comments if c.ours and any(mark.startswith(kind) for mark in messages.marks_in(c.body))]
