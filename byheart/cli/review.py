"""review, evolve and consolidate."""

from collections.abc import Iterator, Sequence
from typing import get_args

import click
import msgspec

from byheart.cli import caller, options
from byheart.cli.command import Command, Group
from byheart.cli.memory_lines import card, cards
from byheart.cli.output import dim, line, show, styled
from curator.language.text import one_line, shorten
from curator.lifecycle import correcting, review
from curator.lifecycle.saving import Note
from curator.model.views import MemoryView
from curator.recall.scope import Visibility, project_of
from pipelines import upkeep
from pipelines.consolidate.evolve import Evolved, due, evolve

kind_option = click.option(
    "--kind", type=click.Choice(get_args(review.Kind)), help="If it waits for more than one reason."
)

against_option = click.option("--against", metavar="REF", help="In a conflict, the other memory, if there are several.")


@click.group("review", cls=Group, invoke_without_command=True)
@options.project_option
@options.all_projects_option
@click.pass_context
def review_command(ctx: click.Context, project: str | None, all_projects: bool) -> None:
    """List what waits for your word: candidates, conflicts, stale memories, and offers of a rule or a global."""
    if ctx.invoked_subcommand is None:
        parts = options.open_in_step()
        state = parts.store.read()
        show(review.queue(parts.home, state, Visibility.of(state, options.here(project, all_projects))), _queue_lines)


@review_command.command()
@click.argument("refs", nargs=-1, required=True)
@kind_option
@against_option
def accept(refs: tuple[str, ...], kind: review.Kind | None, against: str | None) -> None:
    """Say yes, to one or to several."""
    _settle(refs, kind, against, accept=True)


@review_command.command()
@click.argument("refs", nargs=-1, required=True)
@kind_option
@against_option
def reject(refs: tuple[str, ...], kind: review.Kind | None, against: str | None) -> None:
    """Say no, to one or to several."""
    _settle(refs, kind, against, accept=False)


@review_command.command()
@click.argument("ref")
@click.argument("text")
def edit(ref: str, text: str) -> None:
    """Reword it, which also accepts a candidate and clears a stale mark."""
    note = Note(correcting.check_text(text), by_an_agent=caller.is_an_agent())
    show(MemoryView.of(correcting.edit(options.open_store(), ref, note)), card)


def _settle(refs: Sequence[str], kind: review.Kind | None, against: str | None, *, accept: bool) -> None:
    answers = [review.Answer(ref, accept, kind, None if against is None else (against,)) for ref in refs]
    views = [MemoryView.of(memory) for memory in review.settle(options.open_store(), answers)]
    show(views[0] if len(answers) == 1 else views, lambda _: cards(views, ""))


def _queue_lines(items: list[review.Item]) -> Iterator[str]:
    for item in items:
        yield line(styled(item.kind, fg="yellow", bold=True), dim(item.reason))
        yield from (text for memory in (item.memory, *item.others) for text in card(memory))
        yield ""
    yield "Answer with `byheart review accept|reject|edit REF`." if items else "Nothing waits for review."


@click.command("evolve", cls=Command)
@options.project_option
@options.all_projects_option
@options.judge_option
@options.dry_run_option
def evolve_command(project: str | None, all_projects: bool, judge: str | None, dry_run: bool) -> None:
    """Merge duplicates, supersede what was reversed, forget unused events, and send contradictions to review."""
    parts = options.open_parts(judge=judge)
    store = parts.store.scratch() if dry_run else parts.store
    upkeep.follow(store, parts.config, options.here().folder, with_news=True)
    name = project_of(store.read(), options.here(project, all_projects))
    # A dry run could not record a model's cost.
    report = evolve(store, parts.indexes, parts.config, projects=None if all_projects else [name, None], free=dry_run)
    show(report, lambda _: _evolved_lines(report, dry_run))


@click.command("consolidate", cls=Command)
@click.option("--project", metavar="NAME", help="Default: every project.")
@click.option("--check-only", is_flag=True, help="Only say whether it is due.")
@options.judge_option
def consolidate_command(project: str | None, check_only: bool, judge: str | None) -> None:
    """Run evolve if it is due: after 24 hours and 5 new memories. curate does this by itself."""
    parts = options.open_parts(judge=judge)
    verdict = due(parts.store, parts.config.consolidation)
    if not check_only:
        upkeep.follow(parts.store, parts.config, options.here().folder, with_news=True)
    report = (
        evolve(parts.store, parts.indexes, parts.config, projects=[project] if project else None)
        if verdict.due and not check_only
        else None
    )
    waiting = [
        f"{'Due' if verdict.due else 'Not due'}: {verdict.hours:g} hours and {verdict.new_memories} new memories "
        "since the last time."
    ]
    show(
        msgspec.structs.asdict(verdict) | {"result": report},
        lambda _: _evolved_lines(report, False) if report else waiting,
    )


def _evolved_lines(report: Evolved, dry_run: bool) -> Iterator[str]:
    yield from (
        line(step.action.word.ljust(10), step.id[:8], shorten(one_line(step.text), 70), dim(step.reason))
        for step in report.steps
    )
    counts = (
        f"{report.merged} merged, {report.superseded} superseded, {report.pruned} forgotten, "
        f"{report.conflicts} sent to review."
    )
    waiting = f" {report.deferred} wait for the next run." if report.deferred else ""
    yield f"Dry run, nothing changed. {counts}{waiting}" if dry_run else counts + waiting
