"""The main job's front doors. They are light until there is something to do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from curator.config import Config
from curator.errors import ByheartError
from curator.index.indexes import Indexes
from curator.log import Log
from curator.model import Memory, Run, Source
from curator.model.turns import Turn
from curator.store.locks import locked
from curator.store.store import Store
from pipelines.curate.backlog import backlog
from pipelines.curate.outcome import record_outcome
from pipelines.curate.report import Options, Report
from pipelines.readers.discovery import Transcript
from pipelines.upkeep import consolidate, follow_all

if TYPE_CHECKING:
    from pipelines.curate.stages import Stages

_MOST_EMBEDDED = 2000


def curate(
    store: Store, indexes: Indexes, config: Config, *, transcripts: Sequence[Transcript], options: Options
) -> Report:
    if not (transcripts if options.reset else backlog(store.read(), transcripts, options.since)):
        follow_all(store, config)
        return Report(new_run(config).id)
    from pipelines.curate.rounds import learn_from_files

    with curating(store, indexes, config, run=new_run(config), options=options) as stages:
        capped = learn_from_files(stages, transcripts)
        record_outcome(store, stages.report, capped, judged=stages.batches_judged > 0)
    return stages.report


def curate_turns(
    store: Store, indexes: Indexes, config: Config, *, turns: Sequence[Turn], source: Source, options: Options
) -> Report:
    """The turns must be redacted. Giving the same ones again adds nothing and costs nothing."""
    from pipelines.curate.rounds import learn_from_turns

    with curating(store, indexes, config, run=new_run(config), options=options) as stages:
        learn_from_turns(stages, turns, source)
    return stages.report


def new_run(config: Config) -> Run:
    return Run.new(f"curate:{config.judge.name}")


@contextmanager
def curating(store: Store, indexes: Indexes, config: Config, *, run: Run, options: Options) -> Iterator[Stages]:
    """The stages, under the lease. Upkeep follows, in runs of its own, and then the report is finished."""
    from pipelines.curate.stages import Stages

    with leased(store, options):
        stages = Stages.lasting(store, indexes, config, run=run, options=options)
        yield stages
        prepare_search(store, indexes, stages.report)
        follow_all(store, config, with_news=True)
        if options.consolidates:
            consolidate(store, indexes, config)
        stages.report.sum_up(store.read())
        store.checkpoint()
    report = stages.report
    Log(store.home).info("curated", run=run.id, files=report.files, added=report.added, errors=len(report.errors))


@contextmanager
def leased(store: Store, options: Options) -> Iterator[None]:
    """One lease for a home, not one for each transcript.

    So two runs never pay for the same bytes, and the order in which statements meet does not depend on a race.
    """
    store.home.prepare()
    lock = store.home.run / "curate.lock"
    with locked(lock, options.patience, lambda: options.notify("Waiting for another curate run to finish.")):
        yield


def prepare_search(store: Store, indexes: Indexes, report: Report) -> None:
    state = store.read()
    with suppress(ByheartError):  # The next search does it instead.
        if made := [state[Memory][view.id] for view in report.memories if view.id in state[Memory]]:
            indexes.vectors.add(made[-_MOST_EMBEDDED:])
            indexes.texts.sync(state)
        indexes.archive.sync()
        indexes.archive.expire(store.clock())
