"""Options that several commands share, and opening the memory for one."""

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress

import click
from msgspec.structs import replace

from byheart import config_file
from byheart.cli.output import notice
from byheart.opening import Parts, assemble, known_key
from curator.config import JUDGE_NAMES
from curator.errors import BadUsage, Unreachable
from curator.files import check_size, decode
from curator.home import Home
from curator.language.text import well_formed
from curator.model import Category, Project
from curator.model.requests import Scope
from curator.store import projects
from curator.store.store import Store
from pipelines.upkeep import follow

project_option = click.option("--project", metavar="NAME", help="Default: the current folder's project.")
all_projects_option = click.option("--all-projects", is_flag=True, help="Read across every project.")
global_option = click.option("--global", "everywhere", is_flag=True, help="Outside any project, so it holds in all.")
category_option = click.option("--category", type=click.Choice(Category, case_sensitive=False))
judge_option = click.option("--judge", type=click.Choice(JUDGE_NAMES, case_sensitive=False))
yes_option = click.option("--yes", is_flag=True, help="Ask nothing.")
scope_option = click.option(
    "--scope", type=click.Choice(["project", "group"]), help="group: the other projects in its groups see it too."
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")


def open_parts(*, judge: str | None = None, may_seal: bool = True, notify: Callable[[str], None] = notice) -> Parts:
    """They are closed when the command ends."""
    home, context = Home.from_environment(), click.get_current_context()
    config = config_file.load(home.config)
    if judge:
        config = config_file.with_judge(config, judge)
    if context.meta.get("no_encryption") or not may_seal:
        config = replace(config, store=replace(config.store, encrypt=False))
    parts = assemble(home, config, notify=notify, ask_key=lambda: known_key(home) or ask_passphrase())
    context.call_on_close(parts.close)
    return parts


def open_store() -> Store:
    return open_parts().store


def open_in_step(notify: Callable[[str], None] = notice) -> Parts:
    """After taking in what has changed in the current repository."""
    parts = open_parts(notify=notify)
    with suppress(Unreachable):
        follow(parts.store, parts.config, here().folder)
    return parts


def hint_at_a_move(store: Store, scope: Scope) -> None:
    """In a folder that may be a known project in a new place."""
    state = store.read()
    if scope.project is not None or scope.all_projects:
        return
    here = projects.locate(state[Project], scope.folder)
    lost = [p for p in projects.homeless(state[Project]) if p.name != here.name and state.memories_of(p.name)]
    names = {os.path.basename(root) for root in here.roots}
    alike = [
        project for project in lost if names & {os.path.basename(root) for root in (*project.roots, *project.paths)}
    ]
    if alike or (len(lost) == 1 and not state.memories_of(here.name)):
        [old, *_] = alike or lost
        command = shlex.join(["byheart", "project", "merge", old.name, here.name])
        notice(f"The folder of the project {old.name} is gone. If this is its new place, run: {command}")


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def ask_passphrase(*, twice: bool = False) -> str | None:
    if not is_interactive():
        return None
    # Into the environment, from where a server that this command starts takes it.
    os.environ["BYHEART_KEY"] = click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)
    return os.environ["BYHEART_KEY"]


def confirm(what: str) -> None:
    if not is_interactive():
        raise BadUsage(f"This needs your word. {what}", "Add --yes.")
    click.confirm(f"{what} Go on?", abort=True, err=True)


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
