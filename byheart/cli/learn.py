"""curate, save and extract."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from msgspec.structs import asdict

from byheart.cli import caller, options
from byheart.cli.command import Command
from byheart.cli.findings import after_rejudging, findings, rejudging
from byheart.cli.imported import notes_lines
from byheart.cli.memory_lines import card, cards
from byheart.cli.output import aside, notice, progress_bar, show
from byheart.opening import Parts
from curator.clock import now, parse_moment
from curator.errors import BadUsage, ByheartError
from curator.model import Category, Judged
from curator.model.views import MemoryView
from pipelines.curate.curate import curate, curate_turns
from pipelines.curate.report import Options, Report
from pipelines.imports import agent_notes
from pipelines.imports.report import Imported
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
    help="Judge the transcripts and the archive again, and forget what an older judge kept and nobody touched.",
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
    parts, asks = options.open_parts(judge=judge), options.is_interactive() and not yes
    moment = parse_moment(since, now()) if since else None
    chosen = Options(project, moment, reset_watermark, notify=notice, engine=engine)
    if from_stdin:
        report = _from_standard_input(parts, chosen, keep=not dry_run, may_pay=not dry_run)
        show(report, lambda _: findings(report, dry_run=dry_run, better_judge=None))
    elif rejudge:
        transcripts = _transcripts(auto, [*files, *more])
        report = _rejudge(parts, transcripts, chosen, dry_run=dry_run, asks=asks, auto=auto, overrule=bool(judge))
    else:
        is_first = auto and not parts.store.read()[Judged]
        transcripts = _transcripts(auto, [*files, *more] or [SAMPLE])
        job = _job(batch=batch, dry_run=dry_run, asks=asks, wait=not no_wait)
        with progress_bar("Reading transcripts", in_bytes=True) as progress:
            chosen = replace(chosen, progress=progress, look_again=discovery.discover if auto else tuple)
            report = job(parts.store, parts.indexes, parts.config, transcripts=transcripts, options=chosen)
        notes = _agents_notes(parts, dry_run=dry_run) if auto else None
        report.warnings += notes.warnings if notes else []
        lines = findings(report, dry_run=dry_run, better_judge=_better(parts) if is_first else None)
        show(asdict(report) | {"notes": notes}, lambda _: [*lines, *notes_lines(notes, dry_run=dry_run)])
    for problem in report.warnings + [f"Error: {error}" for error in report.errors]:
        notice(problem)
    if report.errors:
        raise click.exceptions.Exit(1)


def _agents_notes(parts: Parts, *, dry_run: bool) -> Imported | None:
    if dry_run:
        return agent_notes.take_in(parts.store.scratch(), None, parts.config)
    return agent_notes.take_in(parts.store, parts.indexes, parts.config)


def _job(*, batch: bool, dry_run: bool, asks: bool, wait: bool) -> Callable[..., Report]:
    if batch:
        from pipelines.curate.batch import curate_in_batch, preview_batch

        return (
            preview_batch
            if dry_run
            else partial(curate_in_batch, approve=options.confirm if asks else notice, wait=wait)
        )
    if dry_run:
        from pipelines.curate.preview import preview_files

        return preview_files
    return curate


def _from_standard_input(parts: Parts, chosen: Options, *, keep: bool, may_pay: bool) -> Report:
    from pipelines.curate.preview import preview_turns
    from pipelines.curate.sources import LONGEST_TEXT, parse_text

    text = options.standard_input(LONGEST_TEXT)
    turns, source, skipped = parse_text(text, os.getcwd(), parts.store.clock())
    job = curate_turns if keep else partial(preview_turns, may_pay=may_pay)
    report = job(parts.store, parts.indexes, parts.config, turns=turns, source=source, options=chosen)
    report.bytes_read, report.lines_skipped = len(text.encode()), skipped
    return report


def _transcripts(auto: bool, paths: Sequence[Path | str]) -> list[discovery.Transcript]:
    if not auto:
        return list(discovery.named(paths))
    if not (found := discovery.discover()):
        places = "".join(f"\n  {folder}" for _, folder in discovery.folders())
        notice(
            f"No transcripts were found. byheart looked in:{places}\nTo see it at work, run: byheart curate --sample"
        )
    return found


def _better(parts: Parts) -> str | None:
    from byheart.setup.offer import recommended
    from curator.judge.choose import is_paid

    return None if is_paid(parts.config.judge.name) else recommended(parts.config.judge) or "claude"


def _rejudge(
    parts: Parts,
    transcripts: Sequence[discovery.Transcript],
    chosen: Options,
    *,
    dry_run: bool,
    asks: bool,
    auto: bool,
    overrule: bool,
) -> Report:
    from pipelines.curate.rejudge import Rejudging

    with progress_bar("Judging again", in_bytes=True) as progress:
        chosen = replace(chosen, progress=progress, project=None, only=chosen.project)
        job = Rejudging(
            parts.store,
            parts.indexes,
            parts.config,
            transcripts=transcripts,
            options=chosen,
            archive=auto,
            overrule=overrule,
        )
        (job.preview if dry_run else job.judge)()
    report = job.report
    if asks and not dry_run:
        aside(rejudging(report))
        if report.added or report.deleted:
            options.confirm("`byheart undo` can take this back.")
    if not dry_run:
        job.commit()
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
    from curator.lifecycle.privacy import refuse_off_record
    from curator.lifecycle.saving import Note, save

    note = Note(
        text,
        category,
        importance,
        options.comma_list(tags),
        name,
        detail,
        in_group=None if scope is None else scope == "group",
        by_an_agent=caller.is_an_agent(),
    )
    parts = options.open_parts()
    refuse_off_record(parts.config.privacy, os.getcwd())
    show(MemoryView.of(save(parts.store, note, options.here_or_global(project, everywhere))), card)


@click.command("extract", cls=Command)
@click.option("--save", is_flag=True, help="Keep them.")
@options.project_option
@options.judge_option
def extract_command(save: bool, project: str | None, judge: str | None) -> None:
    """Show the new memories that the judge finds in the text on standard input."""
    chosen = Options(project, reset=True, notify=notice)
    report = _from_standard_input(options.open_parts(judge=judge), chosen, keep=save, may_pay=True)
    if report.errors:
        raise ByheartError(report.errors[0], "`byheart status` shows the judge and what is left of its cap.")
    show(report.memories, lambda memories: cards(memories, "Nothing new in it is worth keeping.", quote=True))
