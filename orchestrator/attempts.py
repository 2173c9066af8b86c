"""The agent and the gate, in turn, until the gate passes or a limit is reached."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from curator.errors import ByheartError
from curator.judge.models.prices import price
from curator.language.redaction import redact
from curator.language.text import head_and_tail, one_line, shorten
from curator.model.turns import Turn
from orchestrator.endings import Unfit
from orchestrator.gate import Gate
from orchestrator.learning import gate_turns
from orchestrator.process import Ending, Limits, run_process
from orchestrator.prompt import prompt_for
from orchestrator.runs import RunRecord
from orchestrator.trust import Task
from orchestrator.workers import worker_for
from orchestrator.workers.worker import Progress
from orchestrator.workspace import Workspace
from orchestrator.worktree import Worktree

_LONGEST_FAILURE = 8000


def agent_command(workspace: Workspace, gate: Gate, budget_usd: float) -> list[str]:
    config, worker = workspace.config, worker_for(workspace.settings)
    program = os.path.expanduser(config.agent_command or worker.program)
    if not (found := shutil.which(program)):
        raise ByheartError(
            f"The agent's command {program!r} was not found.", "Install it, or set orchestrator.agent_command."
        )
    model = ["--model", config.model] if config.model else []
    return [
        os.path.abspath(found),
        *worker.arguments(config, gate.command, budget_usd),
        *model,
        *config.agent_arguments,
    ]


class Attempts:
    def __init__(
        self,
        workspace: Workspace,
        tree: Worktree,
        gate: Gate,
        record: RunRecord,
        report: Callable[[str], None],
        stop: threading.Event,
    ) -> None:
        """`report` takes the run's new state, and saves the record."""
        self.lessons: list[Turn] = []
        self._workspace = workspace
        self._tree = tree
        self._gate = gate
        self._record = record
        self._report = report
        self._stop = stop

    def make(self, task: Task, memories: str, notes: Sequence[str], retries: int, *, since: str) -> None:
        """Returns once the worktree differs from the commit `since` and passes the gate. Raises Unfit."""
        record, tree, gate = self._record, self._tree, self._gate
        if gate.setup and (ending := self._shell(gate.setup)).status and since == tree.base == tree.head():
            raise Unfit("The set-up command failed before the agent had changed anything.", ending.output)
        tree.ignore_untracked()
        failure: Unfit | None = None
        while record.awaits_gate or record.round_attempts <= retries:
            before, earlier = tree.head(), failure
            try:
                if not record.awaits_gate:
                    told = [f"{failure.reason}\n{head_and_tail(failure.log, _LONGEST_FAILURE)}"] if failure else []
                    self._work(task, prompt_for(task, gate.command, memories, [*notes, *told]))
                self._check(since)
            except Unfit as error:
                failure = error
                if record.round_cost_usd >= self._workspace.config.max_cost_usd:
                    raise Unfit(
                        f"The cost limit of ${self._workspace.config.max_cost_usd:.2f} was reached. {error.reason}",
                        error.log,
                    ) from None
                continue
            if earlier and earlier.log:
                edited, now = tree.changed_since(before), self._workspace.store.clock()
                self.lessons = gate_turns(
                    gate.command, earlier.log, edited, record.summary, str(self._workspace.clone), now
                )
            return
        last = failure or Unfit("")
        raise Unfit(f"It did not pass in {record.round_attempts} attempts. {last.reason}", last.log)

    def _work(self, task: Task, prompt: str) -> None:
        workspace, record, progress = self._workspace, self._record, Progress(model=self._workspace.config.model)
        config, worker = workspace.config, worker_for(workspace.settings)
        budget = config.max_cost_usd - record.round_cost_usd

        def cost() -> float:
            counted = sum(
                price(workspace.settings.judge, progress.model, *tokens) for tokens in progress.tokens.values()
            )
            return counted if progress.cost_usd is None else progress.cost_usd

        def watch(line: str) -> str:
            with suppress(ValueError, RecursionError):
                worker.read(json.loads(line), progress)
            return "it passed the cost limit" if cost() > budget else ""

        command = agent_command(workspace, self._gate, budget)
        record.attempts += 1
        self._report("agent")
        self._tree.reset_settings()
        limits = Limits(config.timeout_minutes * 60, config.stall_minutes * 60)
        # Without the variable, an @path in an issue would make Claude Code read that file and send it.
        env = workspace.env | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
        try:
            ending = run_process(command, self._tree.path, env, self._log, limits, self._stop, prompt, watch)
        finally:
            record.cost_usd += cost()
            record.round_cost_usd += cost()
            if progress.session:
                record.sessions.append(progress.session)
            self._tree.commit(redact(f"{shorten(one_line(task.title), 64)} (#{task.number})"))
        record.round_attempts += 1
        record.summary = redact(progress.reply)[:4000]
        if ending.limit:
            raise Unfit(f"The agent was stopped: {ending.limit}.")
        if ending.status or progress.error:
            raise Unfit(f"The agent failed with status {ending.status}.", progress.error or ending.output[-1500:])
        record.awaits_gate = True

    def _check(self, since: str) -> None:
        self._report("gate")
        tree, gate = self._tree, self._gate
        failure = None
        if not tree.changed_since(since):
            failure = Unfit("The agent changed nothing.", self._record.summary)
        elif unresolved := tree.unresolved():
            failure = Unfit("Conflict markers are left in these files.", "\n".join(unresolved))
        else:
            with tree.with_base_files(()):  # The agent may have added a dependency.
                ending = self._shell(gate.setup) if gate.setup else Ending(0, "")
            if not ending.status:
                with tree.with_base_files(gate.files):
                    ending = self._shell(gate.command)
            if ending.status or ending.limit:
                failure = Unfit(
                    f"The gate `{gate.command}` failed{ending.limit and f': {ending.limit}'}.", ending.output
                )
        if failure:
            self._record.awaits_gate = False
            raise failure

    def _shell(self, command: str) -> Ending:
        seconds = self._workspace.config.timeout_minutes * 60
        return run_process(
            ["sh", "-c", command],
            self._tree.path,
            self._workspace.env | {"CI": "true"},
            self._log,
            Limits(seconds, seconds),
            self._stop,
        )

    @property
    def _log(self) -> Path | None:
        header = self._workspace.store.folder.header()
        return None if header and header.sealing else Path(self._record.log)  # A log would give away what is sealed.
