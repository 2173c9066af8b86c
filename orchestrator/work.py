"""One round of work on a task: from a worktree to a commit that has passed the gate. It knows nothing of GitHub."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from curator.config import OrchestratorConfig
from curator.language.redaction import redact
from curator.language.text import head_and_tail, one_line, shorten
from curator.model.turns import Turn
from curator.model.views import MemoryView
from orchestrator import flags, learning, wording
from orchestrator.agent import Agent
from orchestrator.attempts import Attempts
from orchestrator.checks import Checks
from orchestrator.endings import Overtaken, Unfit
from orchestrator.gating import Failure, Gating, venv_in
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.process import Log
from orchestrator.prompt import prompt_for
from orchestrator.runs import RunRecord
from orchestrator.trust import Task

_LONGEST_FAILURE = 4000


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
        self, workspace: LocalWorkspace, record: RunRecord, report: Callable[[str], None], stop: threading.Event
    ) -> None:
        """`report` takes the run's new state, and saves the record."""
        self._workspace = workspace
        self._record = record
        self._report = report
        self._stop = stop
        self._tree = workspace.worktree(record.issue)
        self._checks: Checks | None = None
        self._lessons: Sequence[Turn] = ()
        header = workspace.store.folder.header()
        self._log = Log(None if header and header.sealing else Path(record.log))  # It would give away what is sealed.

    def do(self, wanted: Round, retries: int) -> Result:
        """Raises Stopped, or one of `endings`. After Overtaken, the next call lays the work over people's."""
        workspace, tree, task = self._workspace, self._tree, wanted.task
        if self._checks:
            tree.offer("")  # We are called again because the last result could not be pushed.
        self._checks = None
        tree.fetch(workspace.base_ref)
        if wanted.pull_head and not tree.published:
            raise Unfit("The pull request's branch was deleted.")
        config, gate = workspace.plan_at(tree.base)
        gating = Gating(workspace, tree, config, gate, log=self._log, stop=self._stop)
        notes = [*self._open(wanted, config, gating), *wanted.notes]
        given = learning.memories_for(
            workspace.store, workspace.indexes, workspace.settings, folder=str(workspace.project_folder), task=task
        )
        message = redact(shorten(one_line(task.title), 64) + (f" (#{task.number})" if task.number else ""))
        self._checks = Checks(workspace, tree, gating, message=message, has_pull=bool(wanted.pull_head))
        agent = Agent(workspace, tree, config, gate, log=self._log, stop=self._stop)
        attempts = Attempts(
            workspace, tree, config, agent=agent, checks=self._checks, record=self._record, report=self._report
        )

        venv = venv_in(tree.path)
        extra = f"The gate runs with {venv.name} activated.\n{config.prompt}".strip() if venv else config.prompt

        def prompt(failures: Sequence[str]) -> str:
            told = [*notes, *failures]
            return prompt_for(task, gate.command, given.text, told, extra=extra, may_only_reply=wanted.may_only_reply)

        passed = attempts.make(prompt, retries, may_only_reply=wanted.may_only_reply)
        self._lessons = attempts.lessons or self._lessons
        if not passed:
            return Result("", gate.command, given.memories, (), built_on=self.built_on)
        if tree.is_overtaken():
            raise Overtaken
        tree.offer(passed.head)
        return Result(
            passed.head, gate.command, given.memories, self._lessons, passed.flags, self.built_on, passed.gate_changed
        )

    @property
    def built_on(self) -> str:
        """As in a result, for the commit that `unfinished` gives."""
        return self._tree.published

    def unfinished(self) -> str:
        """A commit with the work that did not pass, if there is any that may be pushed."""
        if not self._checks or not (head := self._checks.unfinished()) or self._tree.is_overtaken():
            return ""
        self._tree.offer(head)
        return head

    def clear(self) -> None:
        """The worktree goes. What was not pushed is found again if the issue is queued anew."""
        self._tree.remove()

    def _open(self, wanted: Round, config: OrchestratorConfig, gating: Gating) -> list[str]:
        """Make the worktree ready, and give what the agent has to know of it."""
        tree, record = self._tree, self._record
        red = gating.of_base()
        notes = [self._on_a_red_base(wanted, config, gating, red)] if red else []
        # An open pull request is not made red by a base that it does not need.
        with_base = not red or wanted.conflicting or not wanted.pull_head
        tree.open(self._workspace.origin, afresh=wanted.afresh, with_base=with_base)
        failure = gating.set_up(tree.path, tree.scratch)
        if failure and not red and not tree.changed(tree.base, tree.work):
            raise Unfit(f"Before the agent had changed anything, {failure.what}.", failure.log)
        tree.hand_over(copied=gating.copies, largest_mb=config.max_file_mb)
        if record.awaits_gate and (tree.lost or tree.work == tree.start):
            # The finished attempt did not survive people's changes, which is no fault of the agent's.
            record.awaits_gate, record.round_attempts = False, max(0, record.round_attempts - 1)
        if failure and not red:
            notes.append(f"With the work so far, {failure.what}.\n{head_and_tail(failure.log, _LONGEST_FAILURE)}")
        return [*filter(None, notes), *self._state_of_the_work()]

    def _on_a_red_base(self, wanted: Round, config: OrchestratorConfig, gating: Gating, red: Failure) -> str:
        """A note for the agent, or Unfit if no work could pass."""
        workspace, tree = self._workspace, self._tree
        if wanted.pull_head and not wanted.conflicting and not gating.of_commit(tree.published):
            return ""
        base = f"The base branch `{workspace.base_branch}` ({tree.base[:8]})"
        is_cut_off = workspace.sandbox.is_on and not (config.gate_network or red.in_setup)
        if is_cut_off and wording.wants_network(red.log):
            raise Unfit(
                f"No agent was run: in the sandbox, {red.what} before any change. It seems to need the network, which"
                " the sandbox denies a gate. Set `gate_network = true`, or move its downloads into `setup`.",
                red.log,
            )
        if denied := workspace.sandbox.denied_in(red.log, workspace.folder):
            [paths] = flags.naming("The sandbox hides these, or keeps them read-only", denied)
            raise Unfit(
                f"No agent was run: in the sandbox, {red.what} before any change. {paths} Add what it reads to"
                ' `sandbox_paths`, or set `sandbox = "none"`.',
                red.log,
            )
        if wording.is_about_mending(f"{wanted.task.title}.\n{wanted.task.text}", red.log):
            return f"{base} is red before any change: {red.what}.\n{head_and_tail(red.log, _LONGEST_FAILURE)}"
        if red.in_setup:
            reason = f"{base} already fails to set up, so no agent was run: {red.what}. Mend it, or set `setup`."
        else:
            reason = (
                f"{base} is already red, so no agent was run: {red.what}."
                ' Mend it first, or say "fix the failing tests" if that is the task.'
            )
        if workspace.sandbox.is_on:
            reason += " If it passes outside the sandbox, see `gate_network`, `sandbox_paths` and `sandbox_variables`."
        raise Unfit(reason, red.log)

    def _state_of_the_work(self) -> Iterator[str]:
        tree = self._tree
        yield from flags.naming(
            "The branch already holds commits, perhaps by people too."
            " Build on them, and undo nothing unless asked. They change",
            tree.changed(self._workspace.bare.git("merge-base", tree.base, tree.head), tree.head),
        )
        yield from flags.naming(
            "An earlier run was interrupted or stopped. Its half-done work is in the worktree, uncommitted:"
            " read it with `git status` and `git diff`, and go on from there. It changes",
            tree.changed(tree.start, tree.work),
        )
        yield from (f"Of earlier work, and now gone. {told}" for told in flags.left_out(tree.left_out))
        if tree.conflicts.marked:
            yield "Keep the base branch's changes, and resolve the conflict markers in: " + ", ".join(
                tree.conflicts.marked
            )
        yield from flags.naming(
            "People deleted these, so do not bring them back", [*tree.conflicts.deleted, *tree.lost.deleted]
        )
        yield from flags.naming(
            "People changed these meanwhile, and the earlier work on them was dropped. Redo it if it is still needed",
            [*tree.conflicts.overruled, *tree.lost.overruled],
        )
