"""What a run says on GitHub. All that comes from the agent, the gate or the store passes through `Privacy` here.

Flags and reasons are byheart's own sentences, which a memory such as "never delete tests" must not hide.
"""

from functools import cache

from curator.language.redaction import redact
from curator.language.text import digest, one_line, shorten
from curator.model import Memory
from orchestrator import messages, trust
from orchestrator.endings import Unfit
from orchestrator.git import GitFailed
from orchestrator.github import Refused
from orchestrator.model import Column, Issue, PullRequest
from orchestrator.privacy import Privacy, personal_memories
from orchestrator.runs import RunRecord
from orchestrator.work import Result
from orchestrator.workspace import Workspace


class Posts:
    def __init__(self, workspace: Workspace, issue: Issue) -> None:
        self._workspace = workspace
        self._issue = issue
        self._personal: list[Memory] = personal_memories(workspace.store.read(), str(workspace.project_folder))
        texts = (text for m in self._personal for text in (m.text, m.detail, m.evidence, m.remedy) if text)
        self._scrub = Privacy(texts, cache(self._is_public)).scrub

    def account(self, record: RunRecord, result: Result) -> str:
        """Of a round that ended in a commit."""
        personal = {memory.id for memory in self._personal}
        listed = [f"[{m.id[:8]}] {self._scrub(one_line(m.text))}" for m in result.memories if m.id not in personal]
        return messages.account(
            summary=self._scrub(record.summary),
            gate=result.gate,
            gate_changed=result.gate_changed,
            flags=list(result.flags),
            attempts=record.round_attempts,
            cost_usd=record.round_cost_usd,
            memories=listed,
            unlisted=len(result.memories) - len(listed),
        )

    def reply(self, summary: str) -> str:
        return f"The agent changed nothing, and replies:\n\n{messages.verbatim(self._scrub(summary) or '(nothing)')}"

    def question(self, question: str, pull: PullRequest | None) -> None:
        """Once, unless it is asked again after someone has spoken."""
        can_write = self._workspace.github.can_write
        said = [
            c.id for c in (*self._issue.comments, *(pull.comments if pull else ())) if trust.is_trusted(c, can_write)
        ]
        text = (
            f"The agent has a question:\n\n{messages.verbatim(self._scrub(question))}\n\n"
            f"Answer in a comment, then move the issue to {self._workspace.names.of[Column.READY]}."
        )
        self._post(messages.marked(text, f"asked:{digest(one_line(question), *said)}"), pull)

    def parked(self, unfit: Unfit, pull: PullRequest | None, *, occasion: str, has_work: bool) -> None:
        text = f"byheart parked this issue. {messages.inert(unfit.reason)}"
        text += " The work so far is on the issue's branch." if has_work else ""
        text += f"\n\n{messages.verbatim(self._scrub(messages.excerpt(unfit.log)))}" if unfit.log.strip() else ""
        text += f"\n\nMove it to {self._workspace.names.of[Column.READY]} to try again."
        self._post(messages.marked(text, f"parked:{occasion}"), pull)

    def _post(self, body: str, pull: PullRequest | None) -> None:
        try:
            self._workspace.tracker.comment(self._issue.number, body, on_pull=bool(pull and pull.state == "OPEN"))
        except Refused as error:  # As on a locked issue. The card must leave the queue all the same.
            self._workspace.notify(f"#{self._issue.number} could not be commented on. {error.cause}")

    def _is_public(self, name: str) -> bool:
        if name in f"{self._issue.title}\n{self._issue.text.body}":
            return True
        try:
            self._workspace.bare.git("grep", "-qIwF", "-e", name, "refs/base")
        except GitFailed:
            return False
        return True


def title_of(task: trust.Task) -> str:
    return redact(shorten(one_line(task.title), 200))
