"""One start of the agent: its command, its sandbox, what it costs and how it ended."""

import json
import os
import shutil
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from curator.config import Config, OrchestratorConfig
from curator.errors import ByheartError
from curator.judge.models.prices import charge, price
from curator.language.redaction import redact
from orchestrator.confinement import Confinement
from orchestrator.endings import Unfit, UsageLimit
from orchestrator.gate import Gate
from orchestrator.gating import in_venv
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.process import Ending, Limits, Log, run_process
from orchestrator.runs import RunRecord
from orchestrator.workers import usage_limits, worker_for
from orchestrator.workers.worker import Progress
from orchestrator.worktree import Worktree

# All three vendors charge a tenth for cached input.
_CACHED_SHARE = 0.1


def agent_command(settings: Config, config: OrchestratorConfig, gate: Gate, budget_usd: float) -> list[str]:
    worker = worker_for(settings)
    program = os.path.expanduser(config.agent_command or worker.program)
    if not (found := shutil.which(program)):
        raise ByheartError(
            f"The agent's command {program!r} was not found.", "Install it, or set orchestrator.agent_command."
        )
    commands = [gate.command, *(command for chain in gate.toolchains for command in chain.installers)]
    model = ["--model", config.model] if config.model else []
    return [os.path.abspath(found), *worker.arguments(config, commands, budget_usd), *model, *config.agent_arguments]


def cost_of(settings: Config, progress: Progress) -> float:
    if progress.cost_usd is not None:
        return progress.cost_usd
    agent, judge, rate = settings.orchestrator.agent, settings.judge, price
    if agent != "claude-code":  # Priced as the same agent is when it judges.
        judge, rate = replace(judge, name=agent), charge
    return sum(
        rate(judge, used.model, used.read + int(used.cached * _CACHED_SHARE), used.written)
        for used in progress.usage.values()
    )


class Agent:
    def __init__(
        self,
        workspace: LocalWorkspace,
        tree: Worktree,
        config: OrchestratorConfig,
        gate: Gate,
        *,
        log: Log,
        stop: threading.Event,
    ) -> None:
        self._workspace = workspace
        self._tree = tree
        self._config = config
        self._gate = gate
        self._log = log
        self._stop = stop

    def run(self, prompt: str, record: RunRecord) -> None:
        """Its cost and its last words go into the record. Raises Unfit, UsageLimit or Stopped."""
        settings, config = self._workspace.settings, self._config
        worker, progress = worker_for(settings), Progress(model=config.model)
        budget = config.max_cost_usd - record.round_cost_usd
        plain: list[str] = []

        def read(line: str) -> Sequence[str]:
            # An event of a shape that we do not know must not end the run.
            with suppress(ValueError, RecursionError, TypeError, AttributeError, OverflowError):
                if isinstance(event := json.loads(line), dict):
                    return [text.replace(f"{self._tree.path}/", "") for text in worker.read(event, progress)]
            plain[:] = [*plain[-30:], line[:2000]]
            return [line]

        def passed_limit() -> str:
            return "it passed the cost limit" if not progress.finished and cost_of(settings, progress) > budget else ""

        command, env = agent_command(settings, config, self._gate, budget), self._workspace.env
        confinement = Confinement(worker, self._workspace.sandbox, env, self._tree.scratch)
        program = Path(command[0])
        # An agent that keeps to a sandbox of its own must not be started by a `node` that was planted in the venv.
        if self._workspace.confines_agent or worker.runs_unconfined or config.bypass_permissions:
            command = in_venv(command, self._tree.path)
        if self._workspace.confines_agent:
            access = confinement.access(self._tree.path, program, config.agent_arguments)
            command, env = self._workspace.sandbox.around(command, access)
        # Without the variable, an @path in an issue would make Claude Code read that file and send it.
        env = env | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
        self._log.heading(f"{worker.program}, attempt {record.attempts}")
        try:
            ending = run_process(
                command,
                self._tree.path,
                env,
                log=self._log,
                limits=Limits(config.timeout_minutes * 60, config.stall_minutes * 60),
                stop=self._stop,
                stdin=prompt,
                read=read,
                passed_limit=passed_limit,
            )
        finally:
            record.cost_usd += cost_of(settings, progress)
            record.round_cost_usd += cost_of(settings, progress)
            if progress.session:
                record.sessions.append(progress.session)
            confinement.bring_out_transcripts()
        self._raise_a_usage_limit(ending, progress, "\n".join(plain))
        record.summary = redact(progress.reply[-20_000:])[-4000:]
        if ending.limit:
            raise Unfit(f"The agent was stopped: {ending.limit}.")
        if ending.status or progress.error:
            failed = f"The agent failed with status {ending.status}.{self._sandbox_hint()}"
            raise Unfit(failed, progress.error or ending.output[-1500:])

    def _sandbox_hint(self) -> str:
        if self._workspace.confines_agent:
            return " It ran in the sandbox: see orchestrator.sandbox_agent."
        if unseen := self._workspace.sandbox.only_inside(self._tree.scratch):
            return (
                f" The set-up ran in the sandbox, so the agent lacked what it wrote to {', '.join(unseen[:5])}."
                ' If it needs that, set `sandbox = "none"`.'
            )
        return ""

    def _raise_a_usage_limit(self, ending: Ending, progress: Progress, plain_output: str) -> None:
        """Only an error counts: an agent at work on a rate limiter says the same words."""
        error = progress.error or (plain_output if ending.failed else "")
        if error and ((said := usage_limits.limit_in(error)) or progress.resets_at):
            resets_at = progress.resets_at or usage_limits.reset_time(error, self._workspace.store.clock())
            raise UsageLimit(redact(said or error)[:300], resets_at)
        # Earlier lines may be a test's output, or a fault that the agent got over.
        last_words = progress.error or ("" if ending.limit else "\n".join(error.strip().splitlines()[-3:]))
        if said := usage_limits.sign_out_in(last_words):
            where = " in the sandbox (see orchestrator.sandbox_agent)" if self._workspace.confines_agent else ""
            raise UsageLimit(redact(said)[:300], None, f"The agent is not signed in{where}")
        if said := usage_limits.outage_in(last_words):
            again = self._workspace.store.clock() + usage_limits.OUTAGE_WAIT
            raise UsageLimit(redact(said)[:300], again, "The agent's service is not answering")
