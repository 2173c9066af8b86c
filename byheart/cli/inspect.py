"""list, get and why."""

from collections.abc import Iterator

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.memory_lines import card, cards, in_full, passage_heading
from byheart.cli.output import dim, line, show, styled
from byheart.cli.project import project_lines
from byheart.cli.sessions import session_lines
from curator.language.text import one_line
from curator.lifecycle import history, lookup
from curator.lifecycle.decay import is_at_risk
from curator.model import Category, Status
from curator.model.views import MemoryView
from curator.recall.listing import listing
from curator.recall.sessions import SessionView
from curator.store.uses import uses


@click.command("list", cls=Command)
@options.project_option
@options.all_projects_option
@options.category_option
@click.option(
    "--status",
    type=click.Choice([*(s.value for s in Status), "all"], case_sensitive=False),
    default="active",
    show_default=True,
)
@click.option("--limit", type=click.IntRange(1), help="Default: all.")
@click.option("--quotes", is_flag=True, help="Show the quote behind each.")
@click.option("--at-risk", is_flag=True, help="Only those that will be forgotten within 30 days. Pin one to keep it.")
def list_command(
    project: str | None,
    all_projects: bool,
    category: Category | None,
    status: str,
    limit: int | None,
    quotes: bool,
    at_risk: bool,
) -> None:
    """List the project's memories and the global ones, newest first."""
    parts, wanted = options.open_in_step(), None if status == "all" or at_risk else Status(status)
    found = listing(parts.store.read(), options.here(project, all_projects), category, wanted)
    options.hint_at_a_move(parts.store, options.here(project, all_projects))
    if at_risk:
        used = uses(parts.home)
        found = [memory for memory in found if is_at_risk(memory, used, parts.store.clock())]
    empty = (
        "No memories. `byheart curate --auto` learns some." if all_projects else "No memories here. Try --all-projects."
    )
    show([MemoryView.of(memory) for memory in found[:limit]], lambda memories: cards(memories, empty, quote=quotes))


@click.command("get", cls=Command)
@click.argument("ref")
def get_command(ref: str) -> None:
    """Show what REF names, in full. REF is an id, the start of one, or a byheart:// URI."""
    parts = options.open_in_step()
    show(lookup.get(parts.store, parts.indexes, ref), _found_lines)


def _found_lines(found: object) -> Iterator[str]:
    match found:
        case MemoryView():
            yield from in_full(found)
        case lookup.PassageInContext():
            for passage in (*found.before, found, *found.after):
                yield passage_heading(passage)
                yield passage.text if passage is found else dim(passage.text)
        case lookup.ProjectView():
            yield from project_lines(found)
        case SessionView():
            yield from session_lines(found)
        case lookup.AgentView():
            yield from cards(found.memories, f"Nothing was learned from {found.name}.")


@click.command("why", cls=Command)
@click.argument("ref")
def why_command(ref: str) -> None:
    """Show the quote that a memory came from, and all that has happened to it since."""
    show(history.why(options.open_store(), ref), _why_lines)


def _why_lines(why: history.Why) -> Iterator[str]:
    yield from card(why.memory)
    for quote in why.evidence:
        yield ""
        yield styled(
            f"From the {quote.speaker}, {quote.said_at:%Y-%m-%d %H:%M} UTC, in {quote.source.agent}", bold=True
        )
        if quote.prompted_by:
            yield dim(f"  after: {quote.prompted_by}")
        yield f"  “{one_line(quote.quote)}”"
        if quote.outworded:
            yield dim("  said before an agent reworded the memory")
        if quote.origin:
            yield dim(f"  {quote.origin}")
    yield ""
    yield styled("History", bold=True)
    for event in why.history:
        reason = f": {event.reason}" if event.reason else ""
        yield line(f"  {event.at:%Y-%m-%d %H:%M}", event.action.word + reason, dim(f"{event.actor}, run {event.run}"))
        if event.text != why.memory.text:
            yield dim(f"    then: {one_line(event.text)}")
    if why.links:
        yield ""
        yield styled("Links", bold=True)
    for link in why.links:
        arrow = f"{link.relation} →" if link.outgoing else f"← {link.relation}"
        yield line(f"  {arrow}", link.memory.id[:8], link.memory.name, dim(link.reason))
