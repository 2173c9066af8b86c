"""Options that several commands share, and opening the memory for one."""

import os
import sys

import click

from byheart.cli.output import notice
from curator import config_file
from curator.curator import Curator
from curator.errors import BadUsage
from curator.files import check_size, decode
from curator.home import Home
from curator.model import Category
from curator.requests import Scope
from curator.text import well_formed

project_option = click.option("--project", metavar="NAME", help="Default: the current folder's project.")
all_projects_option = click.option("--all-projects", is_flag=True, help="Read across every project.")
global_option = click.option("--global", "everywhere", is_flag=True, help="Outside any project, so it holds in all.")
category_option = click.option("--category", type=click.Choice(Category, case_sensitive=False))
judge_option = click.option("--judge", type=click.Choice(["local", "anthropic", "claude"], case_sensitive=False))
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")


def open_curator(*, judge: str | None = None, rehearsal: bool = False) -> Curator:
    """It is closed when the command ends."""
    home = Home.from_environment()
    config = config_file.load(home.config)
    curator = Curator(
        home, config_file.with_judge(config, judge) if judge else config, notify=notice, rehearsal=rehearsal
    )
    click.get_current_context().call_on_close(curator.close)
    return curator


def here(project: str | None = None, all_projects: bool = False) -> Scope:
    if project is not None and all_projects:
        raise BadUsage("--project and --all-projects exclude each other.", "Give one of them.")
    return Scope(well_formed(os.getcwd()), project, all_projects)


def here_or_global(project: str | None, everywhere: bool) -> Scope | None:
    if project is not None and everywhere:
        raise BadUsage("--project and --global exclude each other.", "Give one of them.")
    return None if everywhere else here(project)


def comma_list(text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, (part.strip() for part in (text or "").split(","))))


def standard_input(limit: int) -> str:
    if sys.stdin.isatty():
        notice("Reading from the keyboard. End with Ctrl-D.")
    data = sys.stdin.buffer.read(limit + 1)
    check_size(len(data), limit, "Standard input")
    return decode(data)
