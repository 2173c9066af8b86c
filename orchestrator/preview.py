"""What a run would do, with nothing claimed, moved or kept."""

from dataclasses import dataclass

from curator.errors import ByheartError
from orchestrator import learning, runs, trust
from orchestrator.attempts import agent_command
from orchestrator.model import branch_of
from orchestrator.prompt import prompt_for
from orchestrator.run import NO_GATE
from orchestrator.site import Site


@dataclass(frozen=True)
class Preview:
    branch: str
    base: str
    worktree: str
    setup: str
    gate: str
    command: list[str]
    prompt: str


def preview(site: Site, number: int) -> Preview:
    try:
        issue, now = site.tracker.issue(number), site.curator.clock()
        task = trust.task_of(issue, now, site.github.can_write, trust_queued=site.config.trust_queued_issues)
    except trust.Unfit as unfit:
        raise ByheartError(f"Issue {number} would be parked.", unfit.reason) from None
    site.hub.git("fetch", "-q", "--depth=1", "--", site.hub.url, f"+refs/heads/{site.repo.default_branch}:refs/base")
    if not (gate := site.gate("refs/base")):
        raise ByheartError(f"Issue {number} would be parked.", NO_GATE)
    prompt = prompt_for(task, gate.command, learning.memories_for(site.curator, str(site.clone), task).text, ())
    worktree = runs.folder_of(site.curator.home, site.name) / site.worktree(number).path.relative_to(
        site.clone.parents[1]
    )
    command = agent_command(site, gate, site.config.max_cost_usd)
    return Preview(
        branch_of(number), site.repo.default_branch, str(worktree), gate.setup, gate.command, command, prompt
    )
