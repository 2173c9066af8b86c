"""One round on GitHub: what the agent is to hear, the push of its work, and the pull request or the reply."""

from collections.abc import Callable
from contextlib import suppress

from curator.language.text import digest
from curator.model.turns import Turn
from orchestrator import conversation, failed_checks, messages, trust
from orchestrator.claims import Held
from orchestrator.endings import Overtaken, Unfit
from orchestrator.git import GitFailed
from orchestrator.github import Refused
from orchestrator.model import Column, Issue, PullRequest, branch_of
from orchestrator.posting import Posts, title_of
from orchestrator.runs import RunRecord
from orchestrator.trust import Feedback, Task
from orchestrator.work import Round, Work
from orchestrator.workspace import Workspace

CLOSED = "Its pull request was closed without being merged, so that work is not offered again."
THEIRS = (
    "The branch of its closed pull request has a commit that byheart did not make, which starting afresh would "
    "overwrite. Reopen the pull request to go on from it, or delete or rename the branch."
)
THE_SAME_AGAIN = (
    "The agent made the same change as in the pull request that was closed, so it is not offered again. "
    "Say in a comment what should differ, or reopen that one."
)
NOTHING_NEW = "Nothing new was asked for, so no agent was run. Say in a comment what should change."
# A branch that people keep pushing to is theirs.
_MOST_OVERTAKINGS = 3


class Declined(Unfit):
    """People closed the pull request."""


class Merged(Exception):
    """People merged the pull request meanwhile."""


class Rounds:
    """`still_wanted` gives the issue as it is now, or raises Stopped."""

    def __init__(
        self,
        workspace: Workspace,
        held: Held,
        work: Work,
        record: RunRecord,
        *,
        report: Callable[[str], None],
        still_wanted: Callable[[], Issue],
    ) -> None:
        self.lessons: list[Turn] = []
        self.remark = ""
        self._workspace = workspace
        self._held = held
        self._work = work
        self._record = record
        self._report = report
        self._still_wanted = still_wanted
        self._number = record.issue

    def play(self, issue: Issue, retries: int) -> PullRequest:
        """Raises Stopped, Merged, or one of `endings`."""
        workspace, claim = self._workspace, self._held.claim
        assert claim.queued_at
        task = trust.task_of(
            issue, claim.queued_at, workspace.github.can_write, trust_queued=workspace.config.trust_queued_issues
        )
        for _ in range(_MOST_OVERTAKINGS):
            try:
                if not self._held.claim.announcement:
                    self._produce(issue, task, retries)
                return self._announce(task)
            except Overtaken:
                workspace.notify(f"#{self._number}: someone changed the branch, so the work is redone on top of theirs")
                self._record.round_attempts, self._record.awaits_gate = 0, False
        raise Unfit(f"Someone changed the branch while the agent was at work, {_MOST_OVERTAKINGS} times in a row.")

    def pull(self) -> PullRequest | None:
        """The latest. It is open, unless it had ended before the issue was queued."""
        pull = self._workspace.tracker.pull(self._number)
        if pull and pull.state != "OPEN" and pull.number != self._held.claim.ended_pull:
            raise Merged if pull.state == "MERGED" else Declined(CLOSED)
        return pull

    def _produce(self, issue: Issue, task: Task, retries: int) -> None:
        workspace, held, latest = self._workspace, self._held, self.pull()
        can_write, queued_at = workspace.github.can_write, held.claim.queued_at
        assert queued_at
        task = conversation.with_questions(task, issue, latest, can_write, queued_at)
        pull = latest if latest and latest.state == "OPEN" else None
        if pull:
            feedback = [
                *trust.feedback(pull, can_write),
                *conversation.since_opening(issue, pull, can_write, queued_at),
            ]
            if not feedback:
                self.remark = NOTHING_NEW
                return
            wanted, keys = self._rework(issue, task, pull, feedback), [item.key for item in feedback]
        else:
            wanted = self._first(task, latest)
            keys = [trust.key_of(comment) for comment in trust.instructions(issue, queued_at, can_write)]
        result = self._work.do(wanted, retries)
        self.lessons = list(result.lessons)

        if latest and latest.state == "CLOSED" and result.head and self._repeats(latest, result.head):
            raise Declined(THE_SAME_AGAIN)
        self._report("publishing")
        posts = Posts(workspace, self._still_wanted())
        if (now := self.pull()) and now.state == "OPEN" and not pull:
            raise Overtaken
        if not result.head:
            text = messages.marked(posts.reply(self._record.summary), f"reply:{digest(*keys)}", *keys)
            held.update(announcement=text)
            return
        opening = "This has been reworked." if pull else f"Closes #{self._number}"
        keys += [f"head:{result.head}", *([f"round:{result.head}"] if pull else [])]
        text = messages.marked(f"{opening}\n\n{posts.account(self._record, result)}", *keys)
        held.update(publishing=result.head, built_on=result.built_on, announcement=text)

    def _first(self, task: Task, ended: PullRequest | None) -> Round:
        if not ended:
            return Round(task)
        if ended.state == "CLOSED":
            task = conversation.after_closing(task, ended, self._workspace.github.can_write)
        # What was pushed since it ended is a later round's work or a person's, and is built on.
        standing = self._workspace.claims.standing(f"refs/heads/{branch_of(self._number)}")
        marks = [mark for mark in messages.marks([ended.text, *ended.comments]) if mark.startswith("head:")]
        if ended.state == "CLOSED" and standing == ended.head and marks and f"head:{ended.head}" not in marks:
            raise Declined(THEIRS)
        return Round(task, afresh=standing in (ended.head, ""))

    def _repeats(self, closed: PullRequest, head: str) -> bool:
        """False where the closed branch has been deleted and its commits are not here."""
        bare = self._workspace.bare
        with suppress(GitFailed):
            changes = (bare.git("diff", "--binary", f"refs/base...{commit}") for commit in (closed.head, head))
            return len({bare.git("patch-id", "--stable", stdin=f"{change}\n")[:40] for change in changes}) == 1
        return False

    def _rework(self, issue: Issue, task: Task, pull: PullRequest, feedback: list[Feedback]) -> Round:
        workspace = self._workspace
        queuing = workspace.names.last_move(issue, Column.READY)
        if trust.rounds_used(pull, since=queuing.at if queuing else None) >= workspace.config.max_rounds:
            raise Unfit(f"The pull request was sent back {workspace.config.max_rounds} times already.")
        notes = [
            f"{item.text}\n{failed_checks.failures_of(workspace.github, pull)}"
            if item.key.startswith("checks:")
            else item.text
            for item in feedback
        ]
        if any(item.is_spoken for item in feedback):
            notes = [*conversation.earlier_replies(pull, workspace.github.can_write), *notes]
        return Round(task, notes, pull.head, pull.conflicting, may_only_reply=all(f.is_spoken for f in feedback))

    def _announce(self, task: Task) -> PullRequest:
        workspace, claim = self._workspace, self._held.claim
        pull, text = self.pull(), claim.announcement
        if not pull or pull.state != "OPEN":
            try:
                return workspace.tracker.open_pull(
                    workspace.repo, self._number, title=title_of(task), body=text, after=claim.ended_pull
                )
            except Refused as error:
                raise Unfit("The work is pushed, but GitHub refused to open the pull request.", error.cause) from None
        if any(mark.startswith(("round:", "reply:")) for mark in messages.marks_in(text)):
            workspace.tracker.comment(self._number, text, on_pull=True)
        return pull
