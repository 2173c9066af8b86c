"""search and context."""

import sys

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.memory_lines import cards
from byheart.cli.output import show
from byheart.server.client import ask
from curator.errors import BadUsage
from curator.files import decode
from curator.model import Category
from curator.requests import ContextRequest, Mode, SearchRequest


@click.command("search", cls=Command)
@click.argument("query", nargs=-1)
@options.project_option
@options.all_projects_option
@options.category_option
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@click.option("--mode", type=click.Choice(["hybrid", "text", "vector"]), default="hybrid", show_default=True)
@click.option("--batch", is_flag=True, help="Take a query from each line of standard input.")
def search_command(
    query: tuple[str, ...],
    project: str | None,
    all_projects: bool,
    category: Category | None,
    limit: int,
    mode: Mode,
    batch: bool,
) -> None:
    """Search by words and by meaning."""
    if bool(query) == batch:
        raise BadUsage("search needs a query, or --batch.", 'For example: byheart search "staging database"')
    curator = options.open_curator()
    for text in (decode(line).strip() for line in sys.stdin.buffer) if batch else [" ".join(query)]:
        request = SearchRequest(text, options.here(project, all_projects), limit, mode, category)
        show(ask(curator, request), lambda hits: cards(hits, "Nothing found. Try --all-projects."))


@click.command("context", cls=Command)
@options.project_option
@click.option("--auto", is_flag=True, help="The current folder's project, which is the default.")
@click.option("--query", metavar="PROMPT", help="What this prompt would be given, which may be nothing.")
@click.option("--cheatsheet", is_flag=True, help="Only the top five.")
@click.option("--budget", type=click.IntRange(0, 10**6), metavar="TOKENS")
def context_command(project: str | None, auto: bool, query: str | None, cheatsheet: bool, budget: int | None) -> None:
    """Show exactly what an agent would be given: the start brief, or the memories for one prompt."""
    found = ask(options.open_curator(), ContextRequest(options.here(project), query, budget, cheatsheet))
    show(found, lambda _: [found.text] if found.text else [])
