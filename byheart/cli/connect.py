"""setup, doctor, server and mcp."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import click

from byheart import config_file
from byheart.cli import options
from byheart.cli.command import Command, Group
from byheart.cli.output import aside, dim, line, notice, show, styled, wants_json
from byheart.opening import Parts
from byheart.server import client
from byheart.server.questions import ServerStatus
from byheart.setup import agents, schedule
from byheart.setup.doctor import Finding, examine
from byheart.setup.offer import Offer, offer, recommended
from byheart.setup.plan import Edit, edit_settings
from curator.clock import now
from curator.errors import ByheartError
from curator.home import Home
from curator.language.text import plural
from curator.lifecycle.leaks import leaks, mask_leaks
from pipelines.readers.discovery import CODEX
from pipelines.repair import Repaired, repair


@dataclass
class SetupReport:
    applied: bool
    judge: str
    edits: list[Edit]
    schedule: str | None
    offer: Offer | None


@click.command("setup", cls=Command)
@click.option("--apply", is_flag=True, help="Make the changes. Each file is backed up first.")
@click.option("--remove", is_flag=True, help="Take out what byheart put in, the timer included.")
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
    edits = edit_settings(only or agents.found_agents(), wanted=not remove, apply=apply or remove, now=now())
    if remove and not only:
        schedule.remove()
    installed = schedule.install() if timer and not remove else None
    report = SetupReport(apply or remove, judge or current, edits, installed, offered)
    show(report, lambda _: [*_setup_lines(report, remove), *_judge_lines(report, asked=asks, switched=switched)])
    if any(edit.problem for edit in edits):
        raise click.exceptions.Exit(1)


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


def _setup_lines(report: SetupReport, removed: bool) -> Iterator[str]:
    if not report.edits:
        yield f"No agent was found. Install {agents.NAMES}, or name one with --agent."
    for edit in report.edits:
        state = edit.problem or ("nothing to change" if not edit.diff else "changed" if report.applied else "")
        yield line(styled(edit.agent, bold=True), edit.path, styled(state, fg="red") if edit.problem else dim(state))
        for text in edit.diff.splitlines() if not report.applied else ():
            yield styled(text, fg={"+": "green", "-": "red"}.get(text[:1]))
        if edit.backup:
            yield dim(f"  backup: {edit.backup}")
    if report.schedule:
        yield f"Installed: {report.schedule}"
    if not report.applied and any(edit.diff for edit in report.edits):
        yield "\nNothing was changed in these files. `byheart setup --apply` does it."
    elif report.applied and not removed:
        yield f"The judge is {report.judge}. New sessions have their memory; `byheart doctor` checks the chain."
        if any(edit.agent == CODEX for edit in report.edits):
            yield "Codex gives memories only once you have trusted the hooks: open it and run /hooks."


@click.command("doctor", cls=Command)
@click.option(
    "--repair", "mend", is_flag=True, help="Rebuild a damaged store from what is whole, and say what was not."
)
@click.option("--erase-secrets", is_flag=True, help="Mask, for good, the secrets that an earlier release stored.")
@options.yes_option
def doctor_command(mend: bool, erase_secrets: bool, yes: bool) -> None:
    """Check everything from the config to the agents' hooks, and name each fix."""
    repaired = repair(options.open_store()) if mend else None
    if erase_secrets:
        _erase_secrets(asks=not yes)
    findings = examine(options.open_parts)
    healthy = all(finding.result != "failed" for finding in findings)
    show(
        {"ok": healthy, "checks": findings, "repair": repaired},
        lambda _: [*_repair_lines(repaired), *_finding_lines(findings)],
    )
    if not healthy:
        raise click.exceptions.Exit(1)


def _erase_secrets(*, asks: bool) -> None:
    store = options.open_store()
    if not (found := leaks(store)):
        notice("No secret was found in the store.")
        return
    aside(f"{number:>4}  …{lead}" for number, lead in enumerate(found.values(), 1))
    spared: list[str] = []
    if asks and options.is_interactive():
        answer = click.prompt("Numbers of any that are no secret", default="", show_default=False, err=True)
        spared = re.findall(r"\d+", answer)
    secrets = [secret for number, secret in enumerate(found, 1) if str(number) not in spared]
    if not secrets:
        return
    if asks:
        options.confirm(f"Mask {plural(len(secrets), 'likely secret')} for good, here and wherever else they stand.")
    mask_leaks(store, secrets)
    notice("They are masked. Backups, the home's replaced/ folder and the agents' transcripts may still have them.")


def _repair_lines(report: Repaired | None) -> Iterator[str]:
    if not (report and report.damage):
        return
    yield (
        f"{report.damage} It was rebuilt from {report.kept_entries:,} whole entries; "
        f"the damaged files are in {report.damaged_copy}."
    )
    if report.lost_entries:
        yield (
            f"Could not be saved: journal entries {', '.join(map(str, report.lost_entries))}. "
            f"The snapshot gave back {report.recovered_records} of their records."
        )
    if report.lost_batches:
        yield f"Could not be saved: archive batches {', '.join(map(str, report.lost_batches))}."
    yield (
        "Nothing was lost."
        if report.lost_nothing
        else "`byheart curate --auto --reset-watermark` brings back what the transcripts still hold."
    )


def _finding_lines(findings: list[Finding]) -> Iterator[str]:
    colours = {"ok": "green", "warning": "yellow", "failed": "red"}
    for finding in findings:
        yield line(styled(finding.result.ljust(7), fg=colours[finding.result]), finding.check.ljust(11), finding.detail)
        if finding.fix:
            yield " " * 22 + finding.fix


@click.group("server", cls=Group)
def server_command() -> None:
    """Control the resident server. It starts on demand and leaves when idle, so this is rarely needed."""


@server_command.command()
def start() -> None:
    """Start it, unless it runs."""
    show(client.require(options.open_parts()), _server_lines)


@server_command.command()
def stop() -> None:
    """Stop it."""
    stopped = client.stop(Home.from_environment())
    show({"running": False, "stopped": stopped}, lambda _: ["Stopped." if stopped else "It was not running."])


@server_command.command()
def status() -> None:
    """Say whether it runs."""
    try:
        show(client.status(Home.from_environment()), _server_lines)
    except TimeoutError:
        raise ByheartError("The server does not answer.", "Run `byheart server stop`.") from None


def _server_lines(server: ServerStatus) -> list[str]:
    return [f"Running as process {server.pid}, version {server.version}." if server.running else "Not running."]


@click.command("mcp", cls=Command)
def mcp_command() -> None:
    """Serve the Model Context Protocol on standard input and output."""
    from byheart.mcp_server import build
    from byheart.opening import open_unattended

    if os.path.isdir(folder := os.path.expanduser(os.environ.get(agents.FOLDER_VARIABLE, ""))):
        os.chdir(folder)
    build(open_unattended(Home.from_environment())).run()
