"""What a run of curate found, as a person reads it."""

from collections.abc import Iterator

from byheart.cli.memory_lines import card
from byheart.cli.output import dim, line, styled
from curator.language.text import one_line, plural, shorten
from pipelines.curate.report import Report

_MOST_SHOWN = 15


def findings(report: Report, *, dry_run: bool, better_judge: str | None) -> Iterator[str]:
    if not (report.files or report.bytes_read):
        yield "Nothing new to read."
        return
    yield from _kept(report)
    source = f" of {plural(report.files, 'transcript')}" if report.files else ""
    size = f"{report.bytes_read / 1e6:,.1f} MB" if report.bytes_read > 1e5 else plural(report.bytes_read, "byte")
    counts = f"{report.added} added, {report.updated} updated, {report.deleted} forgotten, {report.noop} known already"
    yield styled(f"{'Dry run, nothing kept. ' if dry_run else ''}Read {size}{source}: {counts}.", bold=True)
    yield from _costs(report)
    if dry_run:
        return
    if report.memories:
        first = report.memories[0].id[:8]
        yield dim(f"See them all with `byheart list --all-projects`, and one's story with `byheart why {first}`.")
    yield from _to_review(report)
    if better_judge:
        yield f"A model keeps more, with less junk. To let one judge: `byheart setup --apply --judge {better_judge}`."


def rejudging(report: Report) -> Iterator[str]:
    """What it changes, or would."""
    if report.retired:
        yield styled("No longer kept", bold=True)
        for memory in report.retired[:_MOST_SHOWN]:
            yield line(dim(memory.id[:8]), shorten(one_line(memory.text), 100))
        yield from _more(len(report.retired) - _MOST_SHOWN)
        yield ""
    yield from _kept(report)
    yield styled(f"{report.deleted:,} forgotten, {report.added:,} added, {report.noop:,} confirmed.", bold=True)
    yield from _costs(report)


def after_rejudging(report: Report, *, dry_run: bool) -> Iterator[str]:
    if dry_run:
        yield "Dry run, nothing changed."
        return
    yield from _to_review(report)
    if report.added or report.deleted:
        yield f"`byheart undo {report.run}` takes it all back."


def _kept(report: Report) -> Iterator[str]:
    repeated = [memory for memory in report.memories if memory.times_said > 1][:_MOST_SHOWN]
    others = [memory for memory in report.memories if memory.times_said < 2][: max(5, _MOST_SHOWN - len(repeated))]
    if repeated:
        yield styled("What you repeated most", bold=True)
        for memory in repeated:
            times = styled(f"{memory.times_said:>3}×", bold=True)
            yield line(times, one_line(memory.text), dim(f"{memory.project or 'global'} {memory.id[:8]}"))
        yield ""
    if repeated and others:
        yield styled("Also kept", bold=True)
    for memory in others:
        yield from card(memory, quote=True)
        yield ""
    yield from _more(len(report.memories) - len(repeated) - len(others))


def _more(count: int) -> Iterator[str]:
    if count > 0:
        yield dim(f"… and {count:,} more; --json has them all.")


def _to_review(report: Report) -> Iterator[str]:
    if report.to_review:
        waits = "1 guess waits" if report.to_review == 1 else f"{report.to_review} guesses wait"
        yield f"{waits} for your yes or no: `byheart review --all-projects`."


def _costs(report: Report) -> Iterator[str]:
    if report.model_calls:
        yield f"{plural(report.model_calls, 'model call')} cost ${report.cost_usd:.4f}."
    if report.refused:
        yield f"Refused {report.refused:,} of the judge's answers; the log says why."
    if report.lines_skipped:
        yield f"Skipped {plural(report.lines_skipped, 'unreadable line')}."
    if report.pending:
        yield f"Still pending: {plural(report.pending, 'transcript')}."
