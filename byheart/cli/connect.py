"""doctor, server, statusline and mcp."""

import os
import re
import sys
from collections.abc import Iterator

import click

from byheart.cli import options
from byheart.cli.command import Command, Group
from byheart.cli.output import aside, line, notice, show, styled
from byheart.server import client
from byheart.server.questions import ServerStatus
from byheart.setup import agents
from byheart.setup.doctor import Finding, examine
from curator.agents import CLAUDE
from curator.errors import ByheartError
from curator.home import Home
from curator.language.text import plural
from curator.lifecycle.leaks import leaks, mask_leaks
from pipelines.repair import Repaired, repair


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


@click.command("statusline", cls=Command)
def statusline_command() -> None:
    """Print one line on this project's memory. With an agent's JSON on standard input, on its session too.

    `byheart-hook StatusLine` prints the same for a tenth of the CPU. In Claude Code's settings.json:

    \b
    "statusLine": {"type": "command", "command": "byheart-hook StatusLine"}
    """
    from byheart.hooks.notices import status_line
    from byheart.hooks.payload import Hook

    hook = Hook("StatusLine", CLAUDE, (b"" if sys.stdin.isatty() else sys.stdin.buffer.read(1 << 20).strip()) or b"{}")
    given = hook.read()
    scope = hook.scope(given) if given.cwd else options.here(None, False)
    text = status_line(options.open_store(), scope, given.session_id or "")
    show({"text": text}, lambda _: [text])


@click.command("mcp", cls=Command)
def mcp_command() -> None:
    """Serve the Model Context Protocol on standard input and output."""
    from byheart.mcp_server import build
    from byheart.opening import open_unattended

    if os.path.isdir(folder := os.path.expanduser(os.environ.get(agents.FOLDER_VARIABLE, ""))):
        os.chdir(folder)
    build(open_unattended(Home.from_environment())).run()
