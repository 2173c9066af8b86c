"""tui and web."""

import webbrowser

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import show
from byheart.server import client
from curator.errors import BadUsage
from curator.recall.scope import project_of


@click.command("tui", cls=Command)
@options.project_option
@options.all_projects_option
def tui_command(project: str | None, all_projects: bool) -> None:
    """Browse and correct memories in the terminal."""
    from byheart.tui.app import Dashboard

    if not options.is_interactive():
        raise BadUsage("The dashboard needs a terminal.", "For a script, use `byheart list --json`.")
    notices: list[str] = []  # Printed, one would be written across the screen.
    parts = options.open_in_step(notify=notices.append)
    state = parts.store.read()
    name = project_of(state, options.here(project, all_projects))
    Dashboard(parts, name if project or state.memories_of(name) else None, notices).run()


@click.command("web", cls=Command)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="Default: the last one, or else any that is free."
)
@click.option("--no-open", is_flag=True, help="Only print the address and the token.")
def web_command(port: int, no_open: bool) -> None:
    """Open the web app, signed in. This also starts the HTTP API, which lasts as long as the resident server."""
    address = client.start_web(options.open_parts(), port)
    link = f"{address['url']}/#token={address['token']}"
    show(address, lambda _: [f"Open {link}"])
    if not no_open:
        webbrowser.open(link)
