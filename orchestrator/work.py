"""One round of work on a task: from a worktree to a commit that has passed the gate. It knows nothing of GitHub."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from curator.model.turns import Turn
from curator.model.views import MemoryView
from orchestrator import learning
from orchestrator.attempts import Attempts
from orchestrator.endings import Unfit
from orchestrator.runs import RunRecord
from orchestrator.trust import Task
from orchestrator.workspace import Workspace

NO_GATE = "No quality gate was found for this repository. Set orchestrator.gate."


@dataclass(frozen=True)
class Round:
    """`pull_head` is the head of the open pull request, if there is one, and `notes` are what is to be dealt with.

    With `may_only_reply`, an answer with no change is a result. With `afresh`, earlier work is not built on.
    """

    task: Task
    notes: Sequence[str] = ()
    pull_head: str = ""
    conflicting: bool = False
    may_only_reply: bool = False
    afresh: bool = False


@dataclass(frozen=True)
class Result:
    """`head` is ready to be pushed, or empty if the agent only replied. `flags` are for a reviewer's attention.

    `built_on` is the remote branch's head that a push may replace, or empty if there must be no such branch.
    With `gate_changed`, the commit alters the gate that it passed, and a flag says how.
    """

    head: str
    gate: str
    memories: Sequence[MemoryView]
    lessons: Sequence[Turn]
    flags: Sequence[str] = ()
    built_on: str = ""
    gate_changed: bool = False


class Work:
    def __init__(
        self, workspace: Workspace, record: RunRecord, report: Callable[[str], None], stop: threading.Event
    ) -> None:
        """`report` takes the run's new state, and saves the record."""
        self._workspace = workspace
        self._record = record
        self._report = report
        self._stop = stop
        self._tree = workspace.worktree(record.issue)

    def do(self, wanted: Round, retries: int) -> Result:
        """Raises Stopped, or one of `endings`."""
        workspace, tree = self._workspace, self._tree
        tree.open(workspace.repo.default_branch)
        if not (gate := workspace.gate(tree.base)):
            raise Unfit(NO_GATE)
        notes = list(wanted.notes)
        if wanted.conflicting and (conflicts := tree.merge(tree.base)):
            notes.append("Resolve the conflict markers in: " + ", ".join(conflicts))
        given = learning.memories_for(
            workspace.store, workspace.indexes, workspace.settings, folder=str(workspace.clone), task=wanted.task
        )
        attempts = Attempts(workspace, tree, gate, self._record, self._report, self._stop)
        attempts.make(wanted.task, given.text, notes, retries, since=wanted.pull_head or tree.base)
        return Result(tree.export(), gate.command, given.memories, attempts.lessons, built_on=self.built_on)

    @property
    def built_on(self) -> str:
        """As in a result, for the commit that `unfinished` gives."""
        return self._tree.published

    def unfinished(self) -> str:
        """A commit with the work that did not pass, if there is any that may be pushed."""
        tree = self._tree
        return tree.export() if tree.base and tree.changed_since(tree.published or tree.base) else ""

    def clear(self) -> None:
        """The worktree goes. What was not pushed is found again if the issue is queued anew."""
        self._tree.remove()
