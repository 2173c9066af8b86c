"""log and undo."""

from collections.abc import Iterator, Sequence

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import aside, dim, line, show, styled
from curator.clock import ago, now
from curator.language.text import one_line, plural, shorten
from curator.lifecycle import undo
from curator.lifecycle.runs import LogLine, log

_MOST_SHOWN = 30


@click.command("log", cls=Command)
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True)
def log_command(limit: int) -> None:
    """List the runs that changed something, newest first."""
    show(log(options.open_store(), limit), _log_lines)


@click.command("undo", cls=Command)
@click.argument("run", required=False)
@options.dry_run_option
@options.yes_option
def undo_command(run: str | None, dry_run: bool, yes: bool) -> None:
    """Revert RUN, by default the latest. In a terminal it asks first. An undo is a run too, and can be undone."""
    parts = options.open_parts()
    work = undo.choose(parts.store, run)
    preview = undo.preview(work, parts.store.read(), parts.store.clock())
    if dry_run:
        show(preview, lambda _: [*_reversal_lines(preview), "Dry run, nothing changed."])
        return
    if options.is_interactive() and not yes:
        aside(_reversal_lines(preview))
        click.confirm("Undo it?", abort=True, err=True)
    done = undo.undo(parts.store, parts.indexes, work)
    show(done, lambda _: [f"Undid run {done.run} ({done.actor}): {plural(done.reverted, 'change')} reverted."])


def _log_lines(runs: Sequence[LogLine]) -> Iterator[str]:
    width = max((len(run.what) for run in runs), default=0)
    for run in runs:
        counts = {"added": run.added, "updated": run.updated, "forgotten or superseded": run.deleted}
        yield line(
            styled(run.run, bold=True),
            dim(ago(run.at, now()).rjust(8)),
            run.what.ljust(width),
            ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count),
            dim(f"by {run.author}") if run.author else "",
            styled("undone", fg="red") if run.undone else "",
        )
    yield "`byheart undo RUN --dry-run` shows what undoing one would do." if runs else "Nothing has been changed yet."


def _reversal_lines(undone: undo.Undone) -> Iterator[str]:
    yield f"Run {undone.run} ({undone.actor}, {ago(undone.at, now())}): {plural(undone.reverted, 'change')} to revert."
    for reversal in undone.memories[:_MOST_SHOWN]:
        if memory := reversal.after or reversal.before:
            yield line(" ", _effect(reversal).ljust(12), memory.id[:8], shorten(one_line(memory.text), 80), gap=" ")
    if len(undone.memories) > _MOST_SHOWN:
        yield f"  and {len(undone.memories) - _MOST_SHOWN:,} more"


def _effect(reversal: undo.Reversal) -> str:
    before, after = reversal.before, reversal.after
    if after is None:
        return "removed"
    if before is None or before.status is not after.status:
        return after.status.value
    return "reworded" if before.text != after.text else "as before"
