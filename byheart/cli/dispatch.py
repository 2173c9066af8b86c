"""agent-run and agent-loop."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import show
from byheart.cli.queue import run_lines
from byheart.cli.task import preview_lines, task_lines
from byheart.opening import Parts
from curator.clock import now
from curator.errors import BadUsage, ByheartError
from curator.language.text import plural, printable
from orchestrator import pauses
from orchestrator.endings import UsageLimit

if TYPE_CHECKING:
    from orchestrator.local_task import TaskWorkspace
    from orchestrator.workspace import Workspace

repo_option = click.option("--repo", required=True, metavar="OWNER/NAME")
retries_option = click.option(
    "--retries", type=click.IntRange(0, 100), default=3, show_default=True, help="Further attempts after a failed one."
)


@contextmanager
def _stopped_by_signals(*events: threading.Event) -> Iterator[None]:
    def stop(*_: object) -> None:
        for event in events:
            event.set()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _open_parts() -> Parts:
    return options.open_parts(notify=lambda text: click.echo(printable(f"{now():%H:%M:%S} {text}"), err=True))


def _workspace(repo: str, stopping: threading.Event, folder: Path | None = None) -> "Workspace":
    from orchestrator.workspace import Workspace

    parts = _open_parts()
    return Workspace(
        parts.store, parts.indexes, parts.config, name=repo, stopping=stopping, notify=parts.notify, folder=folder
    )


@contextmanager
def _attended(workspace: "Workspace | TaskWorkspace") -> Iterator[None]:
    """Around a run that a person asked for: no pause holds it back, but the budget does."""
    from orchestrator import lessons

    store = workspace.store
    if spent := pauses.over_budget(store.home, workspace.config, now()):
        raise ByheartError(spent.reason, "Wait until midnight, or raise orchestrator.daily_usd.")
    with lessons.learning(store, workspace.indexes, workspace.settings, workspace.notify, workspace.stopping):
        try:
            yield
        except UsageLimit as limit:
            pause = pauses.for_usage_limit(store.home, workspace.config, limit, now())
            raise ByheartError(pause.told(now()), "The work is kept. Run it again then.") from None


@click.command("agent-run", cls=Command)
@click.option("--repo", metavar="OWNER/NAME")
@click.option("--issue", type=click.IntRange(1, 2**31 - 1))
@click.option("--task", metavar="TEXT", help="Work on the current repository, with no GitHub, and end in a branch.")
@retries_option
@click.option("--dry-run", is_flag=True, help="Show the plan and the prompt, and change nothing.")
def agent_run_command(repo: str | None, issue: int | None, task: str | None, retries: int, dry_run: bool) -> None:
    """Take a GitHub issue to a pull request, or a task to a branch, that passes the project's tests."""
    from orchestrator.preview import preview
    from orchestrator.run import IssueRun

    if task is not None and repo is None and issue is None:
        return _run_task(task, retries, dry_run)
    if task is not None or repo is None or issue is None:
        raise BadUsage("It takes either an issue or a task.", "Give --repo and --issue, or --task alone.")
    stopping = threading.Event()
    if dry_run:
        with tempfile.TemporaryDirectory() as scratch:
            return show(preview(_workspace(repo, stopping, Path(scratch)), issue), preview_lines)
    workspace = _workspace(repo, stopping)
    workspace.tracker.issue(issue)  # So that a wrong number claims nothing.
    run = IssueRun(workspace, issue, retries, queued=False)
    with _stopped_by_signals(stopping, run.stop), _attended(workspace):
        if not run.go():
            raise ByheartError(f"Another run has claimed issue {issue}.", "Wait for it, or for its claim to expire.")
    show(run.record, lambda record: run_lines([record]))
    if run.record.state != "review":
        raise click.exceptions.Exit(1)
    return None


def _run_task(text: str, retries: int, dry_run: bool) -> None:
    from orchestrator.local_task import TaskWorkspace, preview_task, run_task, task_of

    task, parts = task_of(text), _open_parts()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) if dry_run else None
        workspace = TaskWorkspace(parts.store, parts.indexes, parts.config, notify=parts.notify, folder=folder)
        if dry_run:
            return show(preview_task(workspace, task), preview_lines)
    with _stopped_by_signals(workspace.stopping), _attended(workspace):
        outcome = run_task(workspace, task, retries)
    show(outcome, task_lines)
    if not outcome.branch:
        raise click.exceptions.Exit(1)
    return None


@click.command("agent-loop", cls=Command)
@repo_option
@click.option("--poll", type=click.FloatRange(0.1), default=300, show_default=True, metavar="SECONDS")
@click.option("--once", is_flag=True, help="Work through what is on the board now, then end.")
@click.option(
    "--concurrency", type=click.IntRange(1, 64), help="Agents at work at once. Default: orchestrator.concurrency."
)
@retries_option
def agent_loop_command(repo: str, poll: float, once: bool, concurrency: int | None, retries: int) -> None:
    """Watch a board: run agents on ready issues, rework what review sends back, and merge what is approved."""
    from orchestrator.lessons import learning
    from orchestrator.loop import Loop

    workspace = _workspace(repo, threading.Event())
    if not once:
        workspace.notify(f"Watching {repo}, every {poll:g} s. Ctrl-C stops it, and keeps the work under way.")
    with (
        _stopped_by_signals(workspace.stopping),
        learning(
            workspace.store, workspace.indexes, workspace.settings, workspace.notify, workspace.stopping
        ) as learner,
    ):
        loop = Loop(workspace, learner, concurrency=concurrency or workspace.config.concurrency, retries=retries)
        report = loop.run(poll, once=once)
    show(report, lambda _: [f"{plural(len(report.runs), 'run')}, {len(report.merged)} merged."])
    if once and (report.errors or any(record.state == "failed" for record in report.runs)):
        raise click.exceptions.Exit(1)
