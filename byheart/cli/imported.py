"""What an import did, as a person reads it."""

from collections.abc import Iterator, Sequence

from byheart.cli.memory_lines import card
from byheart.cli.output import dim, line
from curator.language.redaction import redact
from curator.language.text import one_line, plural
from pipelines.imports.report import Imported

_MOST_SHOWN = 200


def import_lines(report: Imported, *, dry_run: bool) -> Iterator[str]:
    yield from _changes(report, dry_run=dry_run)
    yield from (dim(f"Skipped {skipped.record}: {skipped.reason}") for skipped in report.skipped[:_MOST_SHOWN])
    yield from _rest(report.skipped)
    replaced = f"{report.replaced:,} no longer said, " if report.replaced else ""
    summary = (
        f"From {report.format}: {plural(report.added, 'memory')} and {plural(report.passages, 'passage')} added, "
        f"{replaced}{report.duplicates:,} known already, {len(report.skipped):,} skipped."
    )
    yield f"Dry run, nothing kept. {summary}" if dry_run else summary
    if report.replaced and not dry_run:
        yield dim(f"`byheart undo {report.run}` takes it all back.")


def notes_lines(report: Imported | None, *, dry_run: bool) -> Iterator[str]:
    """For the agents' own notes, after a curation."""
    if report and (report.added or report.replaced):
        yield from _changes(report, dry_run=dry_run)
        summary = f"From the agents' own notes: {report.added:,} added, {report.replaced:,} no longer said."
        yield f"Dry run, nothing kept. {summary}" if dry_run else summary


def _changes(report: Imported, *, dry_run: bool) -> Iterator[str]:
    if dry_run:
        for memory in report.memories[:_MOST_SHOWN]:
            yield from card(memory)
        yield from _rest(report.memories)
    for memory in report.retired[:_MOST_SHOWN]:
        yield line(dim(f"No longer said: {memory.id[:8]}"), one_line(redact(memory.text)))
    yield from _rest(report.retired)


def _rest(listed: Sequence[object]) -> Iterator[str]:
    if len(listed) > _MOST_SHOWN:
        yield dim(f"… and {len(listed) - _MOST_SHOWN:,} more; --json has them all.")
