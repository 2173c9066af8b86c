"""search, context and timeline."""

import shlex
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.memory_lines import heading, in_full, passage_heading
from byheart.cli.output import Styled, dim, line, show, styled, wants_json
from byheart.server.client import ask
from curator.clock import now, parse_moment
from curator.errors import BadUsage, NotFound
from curator.files import decode
from curator.language.text import one_line, shorten, well_formed
from curator.model import Memory
from curator.model.requests import ContextRequest, SearchRequest
from curator.model.views import Context, Hit, MemoryHit

_SNIPPET = 240


@click.command("search", cls=Command, context_settings={"ignore_unknown_options": True})
@click.argument("query", nargs=-1)
@options.project_option
@options.all_projects_option
@click.option(
    "--in", "within", type=click.Choice(["memories", "archive", "all"]), default="memories", show_default=True
)
@options.category_option
@click.option("--tag", "tags", multiple=True)
@click.option("--agent", help="Only what came from this agent, such as claude-code, codex or gemini.")
@click.option("--since", metavar="WHEN", help="A date, or an age such as 7d.")
@click.option("--until", metavar="WHEN")
@click.option("--as-of", metavar="WHEN", help="What was believed then.")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@click.option("--mode", type=click.Choice(["hybrid", "text", "vector"]), default="hybrid", show_default=True)
@click.option("--format", "form", type=click.Choice(["compact", "full"]), default="compact", show_default=True)
@click.option("--explain", is_flag=True, help="Show each part of a score.")
@click.option("--rerank", is_flag=True, help="Reorder with a cross-encoder. It takes a few seconds.")
@click.option("--batch", is_flag=True, help="Take a query from each line of standard input.")
def search_command(
    query: tuple[str, ...], project: str | None, all_projects: bool, form: str, batch: bool, **given: Any
) -> None:
    """Search by words and by meaning. QUERY may hold "a phrase", AND, OR, NOT, prefix* and a NEAR/5 b."""
    if bool(query) == batch:
        raise BadUsage("search needs a query, or --batch.", 'For example: byheart search "staging database"')
    if len(query) > 1 and (unknown := next((word for word in query if word.startswith("--")), None)):
        raise BadUsage(f"There is no option {unknown}.", "To search for a flag, put the whole query in quotes.")
    for name in ("since", "until", "as_of"):
        given[name] = parse_moment(given[name], now(), end_of_day=name != "since") if given[name] else None
    given["agent"] = {"claude": "claude-code"}.get(given["agent"], given["agent"])
    parts = options.open_in_step()
    for text in (decode(row).strip() for row in sys.stdin.buffer) if batch else [well_formed(" ".join(query))]:
        request = SearchRequest(text, options.here(project, all_projects), **given)
        hits = ask(parts, request)
        if not hits:
            options.hint_at_a_move(parts.store, request.scope)
        has_more = False
        if not (hits and wants_json()):  # A program that has its results is spared the time.
            from curator.recall.archive_hint import archive_has_more

            has_more = archive_has_more(partial(ask, parts), request, hits)
        if hits or wants_json():
            show(hits, partial(_hit_lines, query=text, full=form == "full"))
        else:
            click.echo("Nothing found in the memories." if has_more else _nothing(request))
        if has_more:
            pointer = line(f"The archive has a match: {_in_the_archive(request)}")
            click.echo(pointer, err=wants_json())


def _nothing(request: SearchRequest) -> str:
    return "Nothing found." if request.scope.all_projects else "Nothing found. Try other words, or --all-projects."


def _in_the_archive(request: SearchRequest) -> str:
    """The same search there, as a command."""
    words = ["byheart", "search", "--in", "archive"]
    if request.scope.all_projects:
        words.append("--all-projects")
    flags = {"--project": request.scope.project, "--agent": request.agent}
    flags["--mode"] = None if request.mode == "hybrid" else request.mode
    for flag, moment in (("--since", request.since), ("--until", request.until), ("--as-of", request.as_of)):
        flags[flag] = moment.isoformat(timespec="seconds") if moment else None
    words += [word for flag, value in flags.items() if value for word in (flag, value)]
    if request.query.startswith("-"):
        words.append("--")
    return shlex.join([*words, one_line(request.query)])


def _hit_lines(hits: list[Hit], query: str, full: bool) -> Iterator[str]:
    for hit in hits:
        if isinstance(hit, MemoryHit) and full:
            yield from in_full(hit, _highlighted(hit.text, query, None))
        else:
            yield heading(hit) if isinstance(hit, MemoryHit) else passage_heading(hit)
            yield Styled(
                "  " + _highlighted(hit.text if full else one_line(hit.text), query, None if full else _SNIPPET)
            )
        if hit.explain is not None:
            yield dim(
                f"  score {hit.score:g}: " + ", ".join(f"{name} {value:g}" for name, value in hit.explain.items())
            )


def _highlighted(text: str, query: str, width: int | None) -> Styled:
    from curator.language.query import parse

    parsed = parse(query)
    if width and len(text) > width:
        start = max(0, min(next((start for start, _ in parsed.spans(text)), 0) - width // 4, len(text) - width))
        text = ("…" if start else "") + shorten(text[start:], width)
    parts, position = [], 0
    for start, end in parsed.spans(text):
        parts += [text[position:start], styled(text[start:end], bold=True, fg="yellow")]
        position = end
    return line(*parts, text[position:], gap="")


@click.command("context", cls=Command)
@options.project_option
@click.option("--auto", is_flag=True, help="The current folder's project, which is the default.")
@click.option("--query", metavar="PROMPT", help="What this prompt would be given, which may be nothing.")
@click.option(
    "--layered", is_flag=True, help="With --query: rules and essentials, then memories for it, then passages."
)
@click.option("--cheatsheet", is_flag=True, help="Only the rules and the top five.")
@click.option("--budget", type=click.IntRange(0, 10**6), metavar="TOKENS")
@click.option("--explain", is_flag=True, help="Say why each memory was included or not.")
def context_command(project: str | None, auto: bool, **given: Any) -> None:
    """Show exactly what an agent would be given: the start brief, or the memories for one prompt."""
    show(ask(options.open_in_step(), ContextRequest(options.here(project), **given)), _context_lines)


def _context_lines(context: Context) -> Iterator[str]:
    if context.text:
        yield context.text
    for decision in context.explain or ():
        verdict = styled("given ", fg="green") if decision.included else dim("passed")
        score = "" if decision.relevance is None else f" (relevance {decision.relevance:.2f})"
        yield line(verdict, decision.id[:8], shorten(one_line(decision.text), 50), dim(decision.reason + score))


@click.command("timeline", cls=Command)
@click.argument("around", required=False)
@options.project_option
@options.all_projects_option
@click.option("--days", type=click.FloatRange(0, 36500), help="How far to each side. Default: 1, or 7 up to now.")
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True)
def timeline_command(
    around: str | None, project: str | None, all_projects: bool, days: float | None, limit: int
) -> None:
    """Show what happened AROUND a memory, a passage or a date, or lately."""
    from curator.lifecycle import lookup
    from curator.recall.scope import Visibility
    from curator.recall.timeline import timeline

    parts, moment, span = options.open_in_step(), now(), 1.0 if around else 7.0
    if around:
        try:
            found = lookup.get(parts.store, parts.indexes, around)
            moment, owner = (
                getattr(found, "said_at", None) or getattr(found, "started_at", moment),
                getattr(found, "project", None),
            )
            project = project or (None if all_projects else owner)
        except NotFound:
            moment = _middle_of(around)
    visible = Visibility.of(parts.store.read(), options.here(project, all_projects))
    found_here = timeline(
        parts.store,
        parts.indexes,
        visible,
        around=moment,
        span=timedelta(days=span if days is None else days),
        limit=limit,
    )
    memories, rows = parts.store.read()[Memory], []
    for h in found_here:
        kind = memories[h.id].status.value if h.kind == "retired" else h.kind
        rows.append(line(dim(f"{h.at:%Y-%m-%d %H:%M}"), h.id[:8], kind.ljust(10), shorten(one_line(h.text), 110)))
    show(found_here, lambda _: rows or ["Nothing happened then. Try --days, or --all-projects."])


def _middle_of(when: str) -> datetime:
    start, end = (parse_moment(when, now(), end_of_day=end) for end in (False, True))
    return start + (end - start) / 2
