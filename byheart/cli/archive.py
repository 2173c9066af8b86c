"""ingest, index and eval."""

from collections.abc import Iterator
from pathlib import Path

import click

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.output import dim, fields, notice, progress_bar, show
from curator.errors import ByheartError
from curator.index.indexing import index
from curator.language.text import plural
from curator.recall.evaluation import Hygiene, RecallCheck, hygiene, recall_check
from pipelines.ingest import ingest


@click.command("ingest", cls=Command)
@click.argument("paths", nargs=-1, required=True, type=Path)
@options.project_option
@options.global_option
def ingest_command(paths: tuple[Path, ...], project: str | None, everywhere: bool) -> None:
    """Add documents, or folders of them, to the archive. A changed file replaces its passages."""
    parts, scope = options.open_parts(), options.here_or_global(project, everywhere)
    report = ingest(parts.store, parts.indexes, parts.config, paths=paths, scope=scope)
    show(
        report,
        lambda r: [
            f"{plural(r.files, 'file')}: {plural(r.passages, 'passage')} added, {r.replaced} replaced, "
            f"{r.unchanged} unchanged.",
            *([f"Dropped {plural(r.removed, 'file')} that had gone."] if r.removed else []),
        ],
    )
    for error in report.errors:
        notice(f"Error: {error}")
    if report.errors:
        raise click.exceptions.Exit(1)


@click.command("index", cls=Command)
def index_command() -> None:
    """Make the vectors that are still missing now, in place of waiting for the background. It can be interrupted."""
    parts = options.open_parts()
    with progress_bar("Embedding") as progress:
        done = index(parts.store, parts.indexes, progress=progress)
    show(
        done,
        lambda _: [
            f"{plural(done.memories, 'memory')} and {plural(done.passages, 'passage')} are indexed; "
            f"{done.embedded:,} were embedded now."
        ],
    )
    if done.pending:
        raise ByheartError(
            f"{plural(done.pending, 'vector')} could not be made.", "Run `byheart doctor`, then this again."
        )


@click.command("eval", cls=Command)
@click.argument("what", type=click.Choice(["hygiene", "recall"]), default="hygiene")
@options.project_option
@click.option(
    "-k", type=click.IntRange(1, 100), default=5, show_default=True, help="For recall: how many results count."
)
@click.option(
    "--samples", type=click.IntRange(1), default=50, show_default=True, help="For recall: probes of each kind."
)
def eval_command(what: str, project: str | None, k: int, samples: int) -> None:
    """Check the store's hygiene, or with `recall` how well search finds what is in it. Default: every project."""
    parts, scope = options.open_parts(), options.here(project, project is None)
    if what == "recall":
        show(recall_check(parts.store, parts.indexes, scope, k=k, samples=samples), _recall_lines)
    else:
        show(hygiene(parts.store, scope), _hygiene_lines)


def _hygiene_lines(found: Hygiene) -> Iterator[str]:
    def some(ids: list[str], fix: str) -> str:
        return f"{len(ids)} ({', '.join(key[:8] for key in ids[:5])}). {fix}" if ids else "none"

    return fields(
        ("sessions left open", some(found.open_sessions, "`byheart session end ID` ends one.")),
        ("broken transfers", some(found.broken_transfers, "`byheart session start --parent ID` takes one up.")),
        ("duplicates", some([ids[0] for ids in found.duplicates], "`byheart evolve` merges them.")),
        ("never used", some(found.never_used, "`byheart forget ID` drops one.")),
    )


def _recall_lines(check: RecallCheck) -> Iterator[str]:
    for name, recall in (("memories", check.memories), ("archive", check.archive), ("both", check.all)):
        yield f"{name:<9} " + (
            "nothing to probe"
            if recall.recall is None
            else f"{recall.recall:.0%} of {recall.probes} in the top {check.k}"
        )
        yield from (dim(f"  missed {miss.id[:8]} for “{miss.query}”: {miss.text}") for miss in recall.misses)
