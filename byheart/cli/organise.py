"""rule, fact and group."""

from collections.abc import Iterator
from datetime import datetime

import click
from msgspec import Struct

from byheart.cli import caller, options
from byheart.cli.command import Group
from byheart.cli.memory_lines import card
from byheart.cli.output import dim, line, show
from byheart.opening import Parts
from curator.clock import now, parse_moment
from curator.errors import BadUsage, NotFound
from curator.lifecycle import across, correcting, facts
from curator.lifecycle.saving import Note, save
from curator.model import Category, Memory
from curator.model.views import MemoryView
from curator.recall.scope import Visibility
from curator.store import projects
from curator.store.finding import find


class FactView(Struct, frozen=True):
    id: str
    subject: str
    predicate: str
    object: str
    project: str | None
    valid_from: datetime
    valid_to: datetime | None


@click.group("rule", cls=Group)
def rule_command() -> None:
    """Standing instructions. They are always first in the brief."""


@rule_command.command("add")
@click.argument("text")
@options.project_option
@options.global_option
@click.option(
    "--command",
    default="",
    metavar="PATTERN",
    help='Repeat the rule before commands like this, such as "git push --force".',
)
@click.option("--block", is_flag=True, help="Refuse those commands, with the rule as the reason.")
@click.option("--ask", is_flag=True, help="Have the agent ask you first. One that cannot ask is refused.")
def add_rule(text: str, project: str | None, everywhere: bool, command: str, block: bool, ask: bool) -> None:
    """Add a rule."""
    if block and ask:
        raise BadUsage("A rule either blocks or asks.", "Give one of --block and --ask.")
    if (block or ask) and not command.strip():
        raise BadUsage(f"{'--block' if block else '--ask'} needs a command.", "Give --command PATTERN.")
    note = Note(
        text,
        Category.PREFERENCE,
        1.0,
        rule=True,
        command=command.strip(),
        blocks=block,
        asks=ask,
        by_an_agent=caller.is_an_agent(),
    )
    show(MemoryView.of(save(options.open_store(), note, options.here_or_global(project, everywhere), "rule")), card)


@rule_command.command("list")
@options.project_option
@options.all_projects_option
def list_rules(project: str | None, all_projects: bool) -> None:
    """List the rules."""
    state = options.open_store().read()
    rules = [
        MemoryView.of(m)
        for m in Visibility.of(state, options.here(project, all_projects)).memories(state)
        if m.rule and m.live
    ]
    show(
        rules,
        lambda _: [text for rule in rules for text in card(rule)] or ["No rules here. `byheart rule add` makes one."],
    )


@rule_command.command("remove")
@click.argument("ref")
def remove_rule(ref: str) -> None:
    """Remove a rule."""
    parts = options.open_parts()
    if not find(parts.store.read(), ref).rule:
        raise NotFound(f"{ref} is not a rule.", "`byheart forget` removes a memory.")
    show(MemoryView.of(correcting.forget(parts.store, [ref])[0]), card)


@click.group("fact", cls=Group)
def fact_command() -> None:
    """Facts that change over time."""


@fact_command.command("add")
@click.argument("subject")
@click.argument("predicate")
@click.argument("object")
@options.project_option
@options.global_option
@click.option("--since", metavar="WHEN", help="When it became true. Default: now.")
def add_fact(
    subject: str, predicate: str, object: str, project: str | None, everywhere: bool, since: str | None
) -> None:
    """Add a fact, and close the one before it with this subject and predicate."""
    scope, start = options.here_or_global(project, everywhere), parse_moment(since, now()) if since else None
    [view] = _fact_views([facts.add_fact(options.open_store(), scope, (subject, predicate, object), start)])
    show(view, lambda _: _fact_lines([view]))


@fact_command.command("list")
@options.project_option
@options.all_projects_option
@click.option("--all", "closed_too", is_flag=True, help="Closed ones too, and those that are yet to begin.")
@click.option("--as-of", metavar="WHEN", help="Those that held then.")
def list_facts(project: str | None, all_projects: bool, closed_too: bool, as_of: str | None) -> None:
    """List facts."""
    state, present = options.open_store().read(), now()
    moment = None if closed_too else present
    if as_of:
        moment = parse_moment(as_of, present, end_of_day=True)
    visible = Visibility.of(state, options.here(project, all_projects))
    show(_fact_views(facts.facts(state, visible, at=moment)), _fact_lines)


def _fact_views(memories: list[Memory]) -> list[FactView]:
    return [
        FactView(m.id, f.subject, f.predicate, f.object, m.project, m.said_at, m.retired_at)
        for m in memories
        if (f := m.fact)
    ]


def _fact_lines(found: list[FactView]) -> Iterator[str]:
    if not found:
        yield "No facts here."
    for fact in found:
        end = "to now" if fact.valid_from <= now() else "onwards"
        if fact.valid_to:
            end = f"to {fact.valid_to.date()}"
        yield line(
            fact.id[:8],
            dim(f"{fact.valid_from.date()} {end}".ljust(24)),
            fact.subject,
            fact.predicate,
            fact.object,
        )


@click.group("group", cls=Group)
def group_command() -> None:
    """Join projects, so that they see what each saves with --scope group."""


@group_command.command("add")
@click.argument("name")
@click.argument("members", metavar="[PROJECT]...", nargs=-1)
def join(name: str, members: tuple[str, ...]) -> None:
    """Put projects, by default the current one, into the group NAME."""
    _set(options.open_parts(), name, members, joined=True)


@group_command.command("remove")
@click.argument("name")
@click.argument("members", metavar="[PROJECT]...", nargs=-1)
def leave(name: str, members: tuple[str, ...]) -> None:
    """Take projects, by default the current one, out of the group."""
    _set(options.open_parts(), name, members, joined=False)


@group_command.command("list")
def list_groups() -> None:
    """List the groups."""
    _show_groups(options.open_parts())


def _set(parts: Parts, name: str, members: tuple[str, ...], *, joined: bool) -> None:
    state = parts.store.read()
    chosen = [projects.existing(state, member) for member in members] or [
        projects.choose(state, None, options.here().folder)
    ]
    across.set_membership(parts.store, name, chosen, joined=joined)
    _show_groups(parts)


def _show_groups(parts: Parts) -> None:
    found = across.groups(parts.store.read())
    show(
        [{"name": n, "projects": p} for n, p in found.items()],
        lambda _: [f"{n}: {', '.join(p)}" for n, p in found.items()] or ["No groups."],
    )
