"""What a run would do, with nothing claimed, moved or kept."""

from dataclasses import dataclass
from pathlib import Path

from curator.errors import ByheartError
from orchestrator import learning, runs, trust
from orchestrator.agent import agent_command
from orchestrator.endings import Unfit
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.prompt import prompt_for
from orchestrator.workspace import Workspace
from orchestrator.worktree import Worktree


@dataclass(frozen=True)
class Preview:
    branch: str
    base: str
    worktree: str
    setup: str
    gate: str
    command: list[str]
    prompt: str
    sandbox: str
    notices: list[str]


def preview(workspace: Workspace, number: int) -> Preview:
    try:
        issue, now = workspace.tracker.issue(number), workspace.store.clock()
        task = trust.task_of(issue, now, workspace.github.can_write, trust_queued=workspace.config.trust_queued_issues)
    except Unfit as unfit:
        raise ByheartError(f"Issue {number} would be parked.", unfit.reason) from None
    return preview_of(workspace, task, workspace.worktree(number), runs.folder_of(workspace.store.home, workspace.name))


def preview_of(workspace: LocalWorkspace, task: trust.Task, tree: Worktree, folder: Path) -> Preview:
    """The workspace is a scratch one, and `folder` is where the real one would be."""
    workspace.bare.git("fetch", "-q", "--depth=1", "--", workspace.bare.url, f"+{workspace.base_ref}:refs/base")
    try:
        config, gate = workspace.plan_at("refs/base")
    except Unfit as unfit:
        raise ByheartError(
            f"{f'Issue {task.number}' if task.number else 'It'} would be parked.", unfit.reason
        ) from None
    given = learning.memories_for(
        workspace.store, workspace.indexes, workspace.settings, folder=str(workspace.project_folder), task=task
    )
    confined = "set-up, gate and agent" if workspace.confines_agent else "set-up and gate"
    return Preview(
        branch=tree.branch,
        base=workspace.base_branch,
        worktree=str(folder / tree.path.relative_to(workspace.folder)),
        setup=gate.setup,
        gate=gate.command,
        command=agent_command(workspace.settings, config, gate, config.max_cost_usd),
        prompt=prompt_for(task, gate.command, given.text, (), extra=config.prompt),
        sandbox=confined if workspace.sandbox.is_on else "none",
        notices=workspace.notices,
    )
