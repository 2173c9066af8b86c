"""One comment on the issue that says how its run is going. It is edited in place, and never holds the run up."""

from contextlib import suppress

from curator.errors import ByheartError
from orchestrator import messages
from orchestrator.github import Refused, Stopped
from orchestrator.model import Issue
from orchestrator.runs import RunRecord
from orchestrator.tracker import Tracker

_MARK = "progress"
# Reasons stay out of it: they may name this machine's paths, and a park has a comment of its own.
_STATES = {
    "starting": "is setting up",
    "agent": "has an agent at work",
    "gate": "is running the gate",
    "publishing": "is publishing the work",
    "review": "is waiting for a review",
    "parked": "has parked this issue; its latest comment says why",
    "waiting": "is waiting for the agent, which has met a usage limit, an outage or a lost sign-in",
    "stopped": "was stopped",
    "failed": "met a fault outside the agent, and will try again",
    "merged": "is done: the pull request is merged",
}


class Progress:
    def __init__(self, tracker: Tracker, issue: Issue) -> None:
        self._tracker = tracker
        self._number = issue.number
        self._id = _find(issue)

    def open(self, record: RunRecord) -> None:
        if self._id:
            self.show(record)
            return
        with suppress(ByheartError):
            self._tracker.comment(self._number, _text(record, ""), on_pull=False)
            self._id = _find(self._tracker.issue(self._number))

    def show(self, record: RunRecord, remark: str = "", *, is_last: bool = False) -> None:
        """Only the last edit is worth waiting out a fault for: the next one replaces any other."""
        if not self._id:
            return
        github = self._tracker.github
        try:
            send = github.mutate if is_last else github.mutate_once
            send("updateIssueComment", id=self._id, body=_text(record, remark))
        except Refused:  # Someone has deleted it.
            self._id = ""
        except (ByheartError, Stopped):
            pass


def _find(issue: Issue) -> str:
    return next((c.id for c in issue.comments if c.ours and _MARK in messages.marks_in(c.body)), "")


def _text(record: RunRecord, remark: str) -> str:
    lines = [f"**byheart** {_STATES.get(record.state, 'is at work')}. {remark}".strip(), ""]
    if record.pull_request:
        lines.append(f"- Pull request: {record.pull_request}")
    if record.attempts:
        lines.append(f"- Attempts: {record.attempts}, for ${record.cost_usd:.2f}")
    lines.append(f"- Updated: {record.updated_at:%Y-%m-%d %H:%M} UTC")
    return messages.marked("\n".join(lines), _MARK)
