"""curate, save and extract."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.findings import after_rejudging, findings, rejudging
from byheart.cli.memory_lines import card, cards
from byheart.cli.output import notice, progress_bar, show
from curator.clock import now, parse_moment
from curator.curator import Curator
from curator.errors import BadUsage, ByheartError
from curator.model import Category, Judged
from curator.views import MemoryView
from pipelines.curate.curate import curate, curate_text
from pipelines.curate.report import Options, Report
from pipelines.readers import discovery

SAMPLE = Path(__file__).parents[1] / "sample"


@click.command("curate", cls=Command)
@click.option("--auto", is_flag=True, help="Every transcript that the agents have on this machine.")
@click.option(
    "--file", "files", multiple=True, metavar="PATH…", help="These transcripts, or folders or s3:// prefixes of them."
)
@click.option("--from-stdin", is_flag=True, help="A transcript or plain text on standard input.")
@click.option("--sample", is_flag=True, help="A few bundled conversations, kept under projects named sample-….")
@click.argument("more", nargs=-1, metavar="")
@click.option(
    "--project",
    metavar="NAME",
    help="Keep everything under this project, whatever folder it was said in. With --rejudge: only this project.",
)
@options.dry_run_option
@click.option("--reset-watermark", is_flag=True, help="Read from the start again. Nothing is doubled.")
@click.option(
    "--rejudge",
    is_flag=True,
    help="Judge the transcripts and the archive again, and retire what an older judge kept and nobody touched.",
)
@options.judge_option
@click.option("--since", metavar="WHEN", help="Only transcripts written to since a date, or an age such as 7d.")
@click.option(
    "--engine",
    type=click.Choice(["auto", "single", "processes", "ray"]),
    default="auto",
    show_default=True,
    help="Where transcripts are read and redacted.",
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
    rejudge: bool,
    judge: str | None,
    since: str | None,
) -> None:
    """Read agents' transcripts from where the last run stopped, and keep what is worth knowing."""
    if rejudge and (from_stdin or sample or batch or reset_watermark):
        raise BadUsage("--rejudge reads transcripts and the archive.", "Use it with --auto or --file alone.")
    auto = auto or (rejudge and not files)
    if auto + bool(files) + from_stdin + sample != 1 or (more and not files):
        raise BadUsage("curate needs exactly one source.", "Give --auto, --file PATH…, --from-stdin or --sample.")
    if batch and (from_stdin or sample or reset_watermark or judge not in (None, "anthropic")):
        raise BadUsage("--batch reads new transcripts with the anthropic judge.", "Use it with --auto or --file alone.")
    judge = "local" if sample else "anthropic" if batch else judge
    curator = options.open_curator(judge=judge, rehearsal=dry_run and not rejudge)
    chosen = Options(project, parse_moment(since, now()) if since else None, reset_watermark, engine=engine)
    asks = options.is_interactive() and not yes
    if from_stdin:
        from pipelines.curate.sources import LONGEST_TEXT

        report = curate_text(curator, options.standard_input(LONGEST_TEXT), os.getcwd(), chosen)
        show(report, lambda _: findings(report, dry_run=dry_run, better_judge=None))
    elif rejudge:
        transcripts = _transcripts(auto, [*files, *more])
        report = _rejudge(curator, transcripts, chosen, dry_run=dry_run, asks=asks, auto=auto, overrule=bool(judge))
    else:
        is_first = auto and not curator.store.read()[Judged]
        transcripts = _transcripts(auto, [*files, *more] or [SAMPLE])
        with progress_bar("Reading transcripts", in_bytes=True) as progress:
            chosen = replace(chosen, progress=progress, look_again=discovery.discover if auto else tuple)
            if batch:
                from pipelines.curate.batch import curate_in_batch

                approve = options.confirm if asks else notice
                report = curate_in_batch(curator, transcripts, chosen, approve, wait=not no_wait)
            else:
                report = curate(curator, transcripts, chosen)
        show(report, lambda _: findings(report, dry_run=dry_run, better_judge=_better(curator) if is_first else None))
    for problem in report.warnings + [f"Error: {error}" for error in report.errors]:
        notice(problem)
    if report.errors:
        raise click.exceptions.Exit(1)


def _transcripts(auto: bool, paths: Sequence[Path | str]) -> list[discovery.Transcript]:
    if not auto:
        return list(discovery.named(paths))
    if not (found := discovery.discover()):
        places = "".join(f"\n  {folder}" for _, folder in discovery.folders())
        notice(
            f"No transcripts were found. byheart looked in:{places}\nTo see it at work, run: byheart curate --sample"
        )
    return found


def _better(curator: Curator) -> str | None:
    from byheart.setup.offer import recommended
    from curator.judge.choose import is_paid

    return None if is_paid(curator.config.judge.name) else recommended(curator.config.judge) or "claude"


def _rejudge(
    curator: Curator,
    transcripts: Sequence[discovery.Transcript],
    chosen: Options,
    *,
    dry_run: bool,
    asks: bool,
    auto: bool,
    overrule: bool,
) -> Report:
    from pipelines.curate.rejudge import rejudge

    with ExitStack() as reading:
        progress = reading.enter_context(progress_bar("Judging again", in_bytes=True))

        def approve(preview: Report) -> None:
            reading.close()
            if asks:
                for text in rejudging(preview):
                    click.echo(text, err=True)
            if asks and (preview.added or preview.deleted):
                options.confirm("`byheart undo` can take this back.")

        chosen = replace(chosen, progress=progress, project=None, only=chosen.project)
        report = rejudge(curator, transcripts, chosen, approve, dry_run=dry_run, with_archive=auto, overrule=overrule)
    was_shown = (asks and not dry_run) or report.estimate_usd is not None
    show(report, lambda _: [*(() if was_shown else rejudging(report)), *after_rejudging(report, dry_run=dry_run)])
    return report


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
    from pipelines.curate.sources import LONGEST_TEXT

    payer = options.open_curator(judge=judge)
    curator = payer if save else options.open_curator(judge=judge, rehearsal=True)
    report = curate_text(
        curator, options.standard_input(LONGEST_TEXT), os.getcwd(), Options(project, reset=True), payer
    )
    if report.errors:
        raise ByheartError(report.errors[0], "`byheart status` shows the judge and what is left of its cap.")
    show(report.memories, lambda memories: cards(memories, "Nothing new in it is worth keeping.", quote=True))
