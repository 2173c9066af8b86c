"""setup."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import click

from byheart import config_file
from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import aside, dim, line, show, styled, wants_json
from byheart.opening import Parts
from byheart.server import client
from byheart.setup import agents, schedule
from byheart.setup.offer import Offer, offer, recommended
from byheart.setup.plan import Edit, edit_settings
from curator.agents import CLAUDE, CODEX
from curator.clock import now
from curator.language.text import plural


@dataclass
class SetupReport:
    applied: bool
    judge: str
    edits: list[Edit]
    schedule: str | None
    offer: Offer | None
    home: str
    server_stopped: bool


@click.command("setup", cls=Command)
@click.option("--apply", is_flag=True, help="Make the changes. Each file is backed up first.")
@click.option(
    "--remove", is_flag=True, help="Take out what byheart put in, and stop its server. In a terminal it asks first."
)
@click.option(
    "--schedule", "timer", is_flag=True, help=f"Install a timer that curates every {schedule.MINUTES} minutes."
)
@click.option(
    "--agent", "only", multiple=True, type=click.Choice(list(agents.EVENTS)), help="Default: every agent found."
)
@options.judge_option
@options.yes_option
def setup_command(apply: bool, remove: bool, timer: bool, only: tuple[str, ...], judge: str | None, yes: bool) -> None:
    """Show, or with --apply make, the changes that put byheart into your agents."""
    parts = options.open_parts()
    current, offered = parts.config.judge.name, None
    chosen = only or agents.found_agents()
    if remove and options.is_interactive() and not (yes or wants_json()):
        _confirm_removal(chosen, everything=not only)
    if not remove and (better := _worth_offering(parts, judge)):
        offered = offer(parts, better)
    if asks := bool(apply and offered and not (judge or yes or wants_json()) and sys.stdin.isatty()):
        click.echo("\n".join(_offer_lines(offered)))
        judge = better if click.confirm(f"Let {better} judge?", default=False) else None
    if switched := bool(apply and judge and judge != current):
        parts.home.prepare()
        config_file.assign(parts.home.config, "judge.name", judge or current)
        if current != "local" and {judge, current} != {"claude", "anthropic"}:
            config_file.assign(parts.home.config, "judge.model", None)  # Another maker has no model of that name.
    edits = edit_settings(chosen, wanted=not remove, apply=apply or remove, now=now())
    stopped = False
    if remove and not only:
        schedule.remove()
        stopped = client.stop(parts.home)
    installed = schedule.install() if timer and not remove else None
    report = SetupReport(
        applied=apply or remove,
        judge=judge or current,
        edits=edits,
        schedule=installed,
        offer=offered,
        home=str(parts.home.root),
        server_stopped=stopped,
    )
    if remove:
        show(report, lambda _: _removal_lines(report, parts))
    else:
        show(report, lambda _: [*_setup_lines(report), *_judge_lines(report, asked=asks, switched=switched)])
    if any(edit.problem for edit in edits):
        raise click.exceptions.Exit(1)


def _confirm_removal(chosen: Sequence[str], *, everything: bool) -> None:
    edits = edit_settings(chosen, wanted=False, apply=False, now=now())
    aside(_edit_lines([edit for edit in edits if edit.diff or edit.problem], applied=False))
    if everything:
        aside(["The timer, if there is one, is removed too, and the server is stopped."])
    click.confirm("Your memories are kept. Take byheart out?", abort=True, err=True)


def _removal_lines(report: SetupReport, parts: Parts) -> Iterator[str]:
    yield from _edit_lines(report.edits, applied=True)
    if report.server_stopped:
        yield "The server was stopped. An agent that is still open may start it again."
    if any(edit.agent == CLAUDE for edit in report.edits) and agents.plugin_enabled():
        yield "Claude Code's plugin is still enabled: `claude plugin uninstall byheart@byheart` takes it out."
    if bucket := parts.config.store.uri:
        yield f"Your memories are still in {bucket}, with a copy and your settings in {report.home}."
    elif parts.home.store.exists():
        yield f"Your memories are still in {report.home}. To be rid of them, delete that folder."


def _worth_offering(parts: Parts, chosen: str | None) -> str | None:
    """The model judge that was named, or else the user's own agent, unless a model judges already."""
    from curator.judge.choose import is_paid

    current = parts.config.judge
    if chosen:
        return chosen if chosen != current.name and is_paid(chosen) else None
    return None if is_paid(current.name) else recommended(current)


def _offer_lines(offered: Offer | None) -> Iterator[str]:
    if offered is None:
        return
    yield styled(f"With {offered.judge} as the judge, byheart keeps more of your habits, and less junk.", bold=True)
    yield "  It sends what you typed (without pastes, and with secrets masked), the end of each reply before it, a few"
    yield f"  failed commands with their fixes, and the project's memories. They go to {offered.recipient}."
    if offered.calls:
        size = f"{plural(offered.calls, 'call')} with {offered.characters:,} characters"
        cost = f"${offered.estimate_usd:.2f} at API prices"
        yield f"  Your {plural(offered.transcripts, 'transcript')} would take about {size}, or {cost}."
    yield f"  It stops at ${offered.daily_usd:.2f} a day. The local judge is free, and sends nothing."


def _judge_lines(report: SetupReport, *, asked: bool, switched: bool) -> Iterator[str]:
    if report.offer and not asked:
        yield ""
        yield from _offer_lines(report.offer)
        if not switched:
            yield f"  To choose it: `byheart setup --apply --judge {report.offer.judge}`."
    if switched and report.offer:
        yield "To have it judge what has been read already: `byheart curate --auto --rejudge`."
        if not report.schedule:
            yield dim("If you use the timer, run `byheart setup --schedule` again, so that it can reach this judge.")


def _edit_lines(edits: Sequence[Edit], *, applied: bool) -> Iterator[str]:
    for edit in edits:
        state = edit.problem or ("nothing to change" if not edit.diff else "changed" if applied else "")
        yield line(styled(edit.agent, bold=True), edit.path, styled(state, fg="red") if edit.problem else dim(state))
        for text in edit.diff.splitlines() if not applied else ():
            yield styled(text, fg={"+": "green", "-": "red"}.get(text[:1]))
        if edit.backup:
            yield dim(f"  backup: {edit.backup}")


def _setup_lines(report: SetupReport) -> Iterator[str]:
    if not report.edits:
        yield f"No agent was found. Install {agents.NAMES}, or name one with --agent."
    yield from _edit_lines(report.edits, applied=report.applied)
    if report.schedule:
        yield f"Installed: {report.schedule}"
    if not report.applied and any(edit.diff for edit in report.edits):
        yield "\nNothing was changed in these files. `byheart setup --apply` does it."
    elif report.applied:
        yield f"The judge is {report.judge}. New sessions have their memory; `byheart doctor` checks the chain."
        if any(edit.agent == CODEX for edit in report.edits):
            yield "Codex gives memories only once you have trusted the hooks: open it and run /hooks."
