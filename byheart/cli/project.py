"""project add, list and show."""

from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from byheart.cli import options
from byheart.cli.command import Group
from byheart.cli.output import dim, fields, line, show, styled
from curator.language.text import plural
from curator.lifecycle.across import merge_projects
from curator.lifecycle.lookup import ProjectView, project_view
from curator.model import Action, Change, Project, Run
from curator.store import projects
from pipelines.upkeep import follow


@click.group("project", cls=Group)
def project_command() -> None:
    """Register and inspect projects. A repository is a project without being registered."""


@project_command.command()
@click.argument("name")
@click.option(
    "--path", type=click.Path(file_okay=False, path_type=Path), default=".", help="Default: the current folder."
)
@click.option("--description")
@click.option("--stack", metavar="A,B")
def add(name: str, path: Path, description: str | None, stack: str | None) -> None:
    """Make a folder, and all below it, the project NAME."""
    parts, tools = options.open_parts(), options.comma_list(stack)
    parts.store.commit(Run.new("project"), lambda state: projects.register(state, name, path, description, tools))
    state = parts.store.read()
    show(project_view(state, projects.named(state, name)), project_lines)


@project_command.command("list")
def list_projects() -> None:
    """List the projects."""
    state = options.open_store().read()
    show([project_view(state, project) for _, project in sorted(state[Project].items())], _rows)


@project_command.command("show")
@click.argument("name", required=False)
def show_project(name: str | None) -> None:
    """Show a project, by default the current folder's."""
    state = options.open_store().read()
    project = projects.existing(state, name) if name else projects.choose(state, None, options.here().folder)
    show(project_view(state, project), project_lines)


@project_command.command()
@click.argument("old")
@click.argument("new")
def merge(old: str, new: str) -> None:
    """Make OLD a part of NEW, after a rename or a move. If NEW does not exist, this renames OLD."""
    parts = options.open_parts()
    merge_projects(parts.store, old, new, folder=options.here().folder)
    state = parts.store.read()
    show(project_view(state, projects.named(state, new)), project_lines)


@project_command.command()
@click.option("--revoke", is_flag=True)
def trust(revoke: bool) -> None:
    """Take this repository's shared memories as your team's: unlabelled, and able to be rules."""
    parts, folder = options.open_parts(), options.here().folder
    parts.store.commit(
        Run.new("project"),
        lambda state: [Change(replace(projects.choose(state, None, folder), trusted=not revoke), Action.TRUSTED)],
    )
    follow(parts.store, parts.config, folder, with_news=True)
    state = parts.store.read()
    show(project_view(state, projects.choose(state, None, folder)), project_lines)


def project_lines(project: ProjectView) -> Iterator[str]:
    return fields(
        ("name", project.name),
        ("description", project.description),
        ("stack", ", ".join(project.stack)),
        ("folders", "\n".join(project.paths)),
        ("remotes", "\n".join(project.remotes)),
        ("groups", ", ".join(project.groups)),
        ("trusted", "yes" if project.trusted else None),
        ("memories", project.memories),
    )


def _rows(found: list[ProjectView]) -> Iterator[str]:
    if not found:
        yield "No projects yet. `byheart curate --auto` finds them."
    width = max((len(project.name) for project in found), default=0)
    for project in found:
        yield line(
            styled(project.name.ljust(width), bold=True),
            plural(project.memories, "memory").ljust(14),
            dim(project.path or ""),
        )
