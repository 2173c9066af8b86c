"""agent-status, agent-pause, agent-resume and agent-clean. None of them needs GitHub."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from byheart import config_file
from byheart.cli.command import Command
from byheart.cli.output import aside, dim, fields, line, show, styled, wants_json
from curator.clock import ago, now, parse_moment
from curator.errors import BadUsage
from curator.home import Home
from curator.language.text import plural, without_escapes
from orchestrator import following, pauses, runs

_LISTED = 20
_COLOURS = {
    **dict.fromkeys(runs.UNDER_WAY, "cyan"),
    **dict.fromkeys(("review", "merged", "done"), "green"),
    **dict.fromkeys(("waiting", "interrupted"), "yellow"),
    **dict.fromkeys(("parked", "failed"), "red"),
}


def _checked_repo(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name is not None:
        from orchestrator.github import split_repo

        split_repo(name)
    return name


repo_option = click.option("--repo", metavar="OWNER/NAME", callback=_checked_repo, help="Only this repository.")


@click.command("agent-status", cls=Command)
@click.option("--repo", metavar="OWNER/NAME", help="Only this repository.")
@click.option("--issue", type=int, help="Only this issue, with the end of its log.")
@click.option("-f", "--follow", is_flag=True, help="Show the logs as they grow. With --issue, until its run ends.")
@click.option("--all", "everything", is_flag=True, help=f"List more than the latest {_LISTED} runs.")
def agent_status_command(repo: str | None, issue: int | None, follow: bool, everything: bool) -> None:
    """Show this machine's runs, with their attempts, cost and logs."""
    home = Home.from_environment()

    def find() -> list[runs.RunRecord]:
        return [
            r for r in runs.every_run(home) if issue in (None, r.issue) and (repo or r.repo).lower() == r.repo.lower()
        ]

    def lines(records: list[runs.RunRecord]) -> Iterator[str]:
        yield from _standing(home, repo)
        records = sorted(records, key=lambda record: record.state not in runs.UNDER_WAY)
        yield from run_lines(records if everything else records[:_LISTED])
        if len(records) > _LISTED and not everything:
            yield dim(f"{plural(len(records) - _LISTED, 'earlier run')} left out. --all lists them.")
        yield from (f"\n{tail}" for record in records if issue and (tail := runs.log_tail(record, 4000).strip()))

    if not follow:
        return show(find(), lines)
    if wants_json():
        raise BadUsage("--follow prints lines for a person, not one JSON value.", "Leave out --json or --follow.")
    aside(_standing(home, repo))
    if not any(issue or record.state in runs.UNDER_WAY for record in find()):
        aside([dim("Waiting for a run to start. Ctrl-C ends this.")])
    with suppress(KeyboardInterrupt):
        for record, text in following.follow(find, until_over=issue is not None):
            name = f"#{record.issue}" if repo else f"{record.repo.partition('/')[2]}#{record.issue}"
            if text is None:
                click.echo(line(styled(name, bold=True), *_state(record), record.reason or record.title))
            else:
                click.echo(line(dim(name), without_escapes(text)))
    return None


@click.command("agent-pause", cls=Command)
@repo_option
@click.option("--now", "stops_agents", is_flag=True, help="Also stop the loops' agents. Their work is kept.")
def agent_pause_command(repo: str | None, stops_agents: bool) -> None:
    """Let this machine's loops start no more runs, until agent-resume. They still merge what is approved."""
    home = Home.from_environment()
    home.prepare()
    pause = pauses.begin(home, pauses.Pause(pauses.Cause.PERSON, "", repo=repo or "", stops_agents=stops_agents))
    then = "The loops' runs under way will finish; --now stops them."
    if stops_agents:
        then = "The loops' agents are being stopped. An `agent-run` goes on until Ctrl-C."
    if repo and not runs.folder_of(home, repo).exists():
        aside([styled(f"No loop has worked on {repo} on this machine. Check the name.", fg="yellow")])
    show(pause, lambda _: [pause.told(now()), then])


@click.command("agent-resume", cls=Command)
@repo_option
def agent_resume_command(repo: str | None) -> None:
    """End a pause, or the wait for a usage limit."""
    home = Home.from_environment()
    ended = pauses.end(home, repo, now())
    left = pauses.in_force(home, config_file.load(home.config).orchestrator, repo, now())
    said = [pause.told(now()) for pause in left] or ["The queue goes on." if ended else "Nothing was paused."]
    show({"ended": ended, "in_force": left}, lambda _: said)


@click.command("agent-clean", cls=Command)
@repo_option
@click.option("--logs-before", default="7d", show_default=True, metavar="WHEN", help="A date, or an age such as 7d.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and change nothing.")
def agent_clean_command(repo: str | None, logs_before: str, dry_run: bool) -> None:
    """Remove idle worktrees, package caches and old logs. Work that was not pushed is kept."""
    from rich.filesize import decimal

    from orchestrator.cleaning import Cleaned, clean

    def lines(cleaned: Cleaned) -> Iterator[str]:
        yield from fields(
            ("worktrees", ", ".join(cleaned.worktrees)),
            ("caches", ", ".join(cleaned.caches)),
            ("logs", len(cleaned.logs) or ""),
            ("in use, so kept", ", ".join(cleaned.in_use)),
        )
        if cleaned.worktrees or cleaned.caches or cleaned.logs:
            yield f"{'It would free' if dry_run else 'Freed'} {decimal(cleaned.bytes_freed)}."
        else:
            yield f"There is nothing {'else ' if cleaned.in_use else ''}to remove."

    show(clean(Home.from_environment(), repo, logs_before=parse_moment(logs_before, now()), dry_run=dry_run), lines)


def run_lines(records: list[runs.RunRecord]) -> Iterator[str]:
    if not records:
        yield "No runs yet. `byheart agent-run` starts one."
    for record in records:
        name = styled(f"{record.repo}#{record.issue}", bold=True)
        yield line(name, *_state(record), dim(ago(record.updated_at, now())), record.title)
        yield from (f"  {text}" for text in (record.pull_request, record.reason) if text)
        if record.log and Path(record.log).exists() and (len(records) == 1 or record.state in ("parked", "failed")):
            yield dim(f"  {record.log}")


def _state(record: runs.RunRecord) -> tuple[str, str]:
    figures = f"{plural(record.attempts, 'attempt')}, ${record.cost_usd:.2f}"
    return styled(record.state, fg=_COLOURS.get(record.state)), dim(figures)


def _standing(home: Home, repo: str | None) -> Iterator[str]:
    config = config_file.load(home.config).orchestrator
    yield from (styled(pause.told(now()), fg="yellow") for pause in pauses.in_force(home, config, repo, now()))
    if (spent := runs.spent_on(home, now().astimezone().date())) or config.daily_usd:
        yield f"Today: ${spent:.2f}" + (f" of ${config.daily_usd:.2f}" if config.daily_usd else "")
