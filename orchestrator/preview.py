"""What a run would do, with nothing claimed, moved or kept."""

from dataclasses import dataclass

from curator.errors import ByheartError
from orchestrator import learning, runs, trust
from orchestrator.attempts import agent_command
from orchestrator.endings import Unfit
from orchestrator.model import branch_of
from orchestrator.prompt import prompt_for
from orchestrator.work import NO_GATE
from orchestrator.workspace import Workspace


@dataclass(frozen=True)
class Preview:
    branch: str
    base: str
    worktree: str
    setup: str
    gate: str
    command: list[str]
    prompt: str


def preview(workspace: Workspace, number: int) -> Preview:
    try:
        issue, now = workspace.tracker.issue(number), workspace.store.clock()
        task = trust.task_of(issue, now, workspace.github.can_write, trust_queued=workspace.config.trust_queued_issues)
    except Unfit as unfit:
        raise ByheartError(f"Issue {number} would be parked.", unfit.reason) from None
    workspace.bare.git(
        "fetch", "-q", "--depth=1", "--", workspace.bare.url, f"+refs/heads/{workspace.repo.default_branch}:refs/base"
    )
    if not (gate := workspace.gate("refs/base")):
        raise ByheartError(f"Issue {number} would be parked.", NO_GATE)
    prompt = prompt_for(
        task,
        gate.command,
        learning.memories_for(
            workspace.store, workspace.indexes, workspace.settings, folder=str(workspace.clone), task=task
        ).text,
        (),
    )
    worktree = runs.folder_of(workspace.store.home, workspace.name) / workspace.worktree(number).path.relative_to(
        workspace.clone.parents[1]
    )
    command = agent_command(workspace, gate, workspace.config.max_cost_usd)
    return Preview(
        branch_of(number), workspace.repo.default_branch, str(worktree), gate.setup, gate.command, command, prompt
    )
