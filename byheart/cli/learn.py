"""curate, save and extract."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.memory_lines import card, cards
from byheart.cli.output import dim, notice, progress_bar, show, styled
from curator.clock import now, parse_moment
from curator.errors import BadUsage, ByheartError
from curator.model import Category
from curator.text import plural
from curator.views import MemoryView
from pipelines.curate.curate import curate
from pipelines.curate.report import Options, Report
from pipelines.readers import discovery

SAMPLE = Path(__file__).parents[1] / "sample"
_MOST_SHOWN = 15


@click.command("curate", cls=Command)
@click.option("--auto", is_flag=True, help="Every transcript that the agents have on this machine.")
@click.option(
    "--file", "files", multiple=True, metavar="PATH…", help="These transcripts, or folders or s3:// prefixes of them."
)
@click.option("--from-stdin", is_flag=True, help="A transcript or plain text on standard input.")
@click.option("--sample", is_flag=True, help="A few bundled conversations, kept under projects named sample-….")
@click.argument("more", nargs=-1, metavar="")
@click.option("--project", metavar="NAME", help="Keep everything under this project, whatever folder it was said in.")
@options.dry_run_option
@click.option("--reset-watermark", is_flag=True, help="Read from the start again. Nothing is doubled.")
@options.judge_option
@click.option("--since", metavar="WHEN", help="Only transcripts written to since a date, or an age such as 7d.")
@click.option(
    "--engine",
    type=click.Choice(["auto", "single", "processes", "ray"]),
    default="auto",
    show_default=True,
    help="Where transcripts are read and gated.",
)
@click.option(
    "--batch", is_flag=True, help="Use the anthropic judge through the Message Batches API, at half the price."
)
@click.option("--no-wait", is_flag=True, help="With --batch: return at once, and take in the answers on a later run.")
@options.yes_option
def curate_command(
    engine: str,
    batch: bool,
    no_wait: bool,
    yes: bool,
    auto: bool,
    files: tuple[str, ...],
    from_stdin: bool,
    sample: bool,
    more: tuple[str, ...],
    project: str | None,
    dry_run: bool,
    reset_watermark: bool,
    judge: str | None,
    since: str | None,
) -> None:
    """Read agents' transcripts from where the last run stopped, and keep what is worth knowing."""
    if auto + bool(files) + from_stdin + sample != 1 or (more and not files):
        raise BadUsage("curate needs exactly one source.", "Give --auto, --file PATH…, --from-stdin or --sample.")
    if batch and (from_stdin or sample or reset_watermark or judge not in (None, "anthropic")):
        raise BadUsage("--batch reads new transcripts with the anthropic judge.", "Use it with --auto or --file alone.")
    curator = options.open_curator(judge="local" if sample else "anthropic" if batch else judge, rehearsal=dry_run)
    with progress_bar("Reading transcripts", in_bytes=True) as progress:
        chosen = Options(
            project, parse_moment(since, now()) if since else None, reset_watermark, progress, engine=engine
        )
        if from_stdin:
            from pipelines.curate.text import LIMIT, curate_text

            report = curate_text(curator, options.standard_input(LIMIT), os.getcwd(), chosen)
        else:
            transcripts = discovery.discover() if auto else list(discovery.named([*files, *more] or [SAMPLE]))
            if auto and not transcripts:
                places = "".join(f"\n  {folder}" for _, folder in discovery.folders())
                notice(
                    f"No transcripts were found. byheart looked in:{places}\nTo see it at work, run: byheart curate --sample"
                )
            if batch:
                from pipelines.curate.batch import curate_in_batch

                approve = options.confirm if options.is_interactive() and not yes else notice
                report = curate_in_batch(curator, transcripts, chosen, approve, wait=not no_wait)
            else:
                report = curate(curator, transcripts, chosen)
    show(report, lambda _: _report_lines(report, dry_run))
    for problem in report.warnings + [f"Error: {error}" for error in report.errors]:
        notice(problem)
    if report.errors:
        raise click.exceptions.Exit(1)


def _report_lines(report: Report, dry_run: bool) -> Iterator[str]:
    for memory in report.memories[-_MOST_SHOWN:]:
        yield from card(memory, quote=True)
        yield ""
    if not report.files and not report.bytes_read:
        yield "Nothing new to read."
        return
    source = f" of {plural(report.files, 'transcript')}" if report.files else ""
    size = f"{report.bytes_read / 1e6:,.1f} MB" if report.bytes_read > 1e5 else plural(report.bytes_read, "byte")
    counts = f"{report.added} added, {report.updated} updated, {report.deleted} withdrawn, {report.noop} known already"
    yield styled(f"{'Dry run, nothing kept. ' * dry_run}Read {size}{source}: {counts}.", bold=True)
    if report.model_calls:
        yield f"{plural(report.model_calls, 'model call')} cost ${report.cost_usd:.4f}."
    if report.lines_skipped:
        yield f"Skipped {plural(report.lines_skipped, 'unreadable line')}."
    if report.pending:
        yield f"Still pending: {plural(report.pending, 'transcript')}."
    if report.memories and not dry_run:
        yield dim(
            f"See them all with `byheart list --all-projects`, and one's story with `byheart why {report.memories[-1].id[:8]}`."
        )


@click.command("save", cls=Command)
@click.argument("text")
@options.category_option
@options.project_option
@options.global_option
@click.option("--importance", type=float, help="From 0 to 1. Default: 0.7.")
@click.option("--tags", metavar="A,B")
@click.option("--name", help="A few words. Default: the start of the text.")
@click.option("--detail", help="Anything longer.")
@options.scope_option
def save_command(
    scope: str | None,
    text: str,
    category: Category | None,
    project: str | None,
    everywhere: bool,
    importance: float | None,
    tags: str | None,
    name: str | None,
    detail: str | None,
) -> None:
    """Remember TEXT now. Secrets are masked, and a category is picked if you give none."""
    from curator.lifecycle.saving import Note, save
    from curator.privacy import refuse_off_record

    note = Note(
        text,
        category,
        importance,
        options.comma_list(tags),
        name,
        detail,
        in_group=None if scope is None else scope == "group",
    )
    curator = options.open_curator()
    refuse_off_record(curator.config, os.getcwd())
    show(MemoryView.of(save(curator, note, options.here_or_global(project, everywhere))), card)


@click.command("extract", cls=Command)
@click.option("--save", is_flag=True, help="Keep them.")
@options.project_option
@options.judge_option
def extract_command(save: bool, project: str | None, judge: str | None) -> None:
    """Show the new memories that the judge finds in the text on standard input."""
    from pipelines.curate.text import LIMIT, curate_text

    payer = options.open_curator(judge=judge)
    curator = payer if save else options.open_curator(judge=judge, rehearsal=True)
    report = curate_text(curator, options.standard_input(LIMIT), os.getcwd(), Options(project, reset=True), payer)
    if report.errors:
        raise ByheartError(report.errors[0], "`byheart status` shows the judge and what is left of its cap.")
    show(report.memories, lambda memories: cards(memories, "Nothing new in it is worth keeping.", quote=True))
