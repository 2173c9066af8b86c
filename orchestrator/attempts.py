"""The agent and the checks, in turn, until they pass or a limit is reached."""

from collections.abc import Callable, Sequence

from curator.config import OrchestratorConfig
from curator.language.text import head_and_tail, plural
from curator.model.turns import Turn
from orchestrator import flags, wording
from orchestrator.agent import Agent
from orchestrator.checks import Checks, GateFailed, Passed
from orchestrator.endings import Asked, Unfit, UsageLimit
from orchestrator.learning import gate_turns
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.runs import RunRecord
from orchestrator.worktree import Worktree

_LONGEST_FAILURE = 8000


class Attempts:
    def __init__(
        self,
        workspace: LocalWorkspace,
        tree: Worktree,
        config: OrchestratorConfig,
        *,
        agent: Agent,
        checks: Checks,
        record: RunRecord,
        report: Callable[[str], None],
    ) -> None:
        """`report` takes the run's new state, and saves the record."""
        self.lessons: list[Turn] = []
        self._workspace = workspace
        self._tree = tree
        self._config = config
        self._agent = agent
        self._checks = checks
        self._record = record
        self._report = report

    def make(self, prompt: Callable[[Sequence[str]], str], retries: int, *, may_only_reply: bool) -> Passed | None:
        """None if the agent only replied. `prompt` takes what went wrong before. Raises one of `endings`."""
        record, tree = self._record, self._tree
        failure: Unfit | None = None
        while record.awaits_gate or record.round_attempts <= retries:
            before, earlier = tree.work, failure
            try:
                if not record.awaits_gate:
                    self._work(
                        prompt([f"{earlier.reason}\n{head_and_tail(earlier.log, _LONGEST_FAILURE)}"] if earlier else [])
                    )
                if may_only_reply and self._has_only_replied():
                    record.awaits_gate = False
                    record.summary = "\n\n".join([record.summary, *flags.left_out(tree.left_out)])
                    return None
                if tree.work == tree.start and (question := wording.closing_question(record.summary)):
                    record.awaits_gate = False
                    raise Asked(question)
                self._report("gate")
                passed = self._checks.run(record.summary, may_send_back=self._has_room(retries))
            except Unfit as error:
                failure, record.awaits_gate = error, False
                if record.round_cost_usd >= self._config.max_cost_usd:
                    limit = f"The cost limit of ${self._config.max_cost_usd:.2f} was reached."
                    raise Unfit(f"{limit} {error.reason}", error.log) from None
                continue
            if isinstance(earlier, GateFailed) and tree.work != before:
                self._note_lesson(earlier.log, before)
            return passed
        last = failure or Unfit("")
        raise Unfit(f"It did not pass in {plural(record.round_attempts, 'attempt')}. {last.reason}", last.log)

    def _has_only_replied(self) -> bool:
        tree = self._tree
        has_written = tree.work != tree.start or tree.has_left_out_work
        return not has_written and not tree.conflicts and bool(self._record.summary.strip())

    def _has_room(self, retries: int) -> bool:
        return self._record.round_attempts <= retries and self._record.round_cost_usd < self._config.max_cost_usd

    def _work(self, prompt: str) -> None:
        record = self._record
        record.attempts += 1
        self._report("agent")
        self._tree.reset_settings()
        try:
            self._agent.run(prompt, record)
        except UsageLimit:
            record.attempts -= 1
            raise
        except Unfit:
            record.round_attempts += 1
            raise
        finally:
            self._tree.keep()
        if question := wording.marked_question(record.summary):
            raise Asked(question)
        record.round_attempts += 1
        record.awaits_gate = True

    def _note_lesson(self, failure: str, failed_work: str) -> None:
        tree, workspace = self._tree, self._workspace
        self.lessons = gate_turns(
            self._checks.gate.command,
            failure,
            tree.changed(failed_work, tree.work),
            self._record.summary,
            str(workspace.project_folder),
            workspace.store.clock(),
            task=self._record.title,
            tried=tree.changed(tree.start, failed_work),
        )
