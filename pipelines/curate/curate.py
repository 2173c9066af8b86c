"""The main job's front doors. They are light until there is something to do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from curator.curator import Curator
from curator.errors import ByheartError, CapReached, JudgeUnavailable
from curator.model import Call, Change, Memory, Run, Setback, Source, Status, Submission, Watermark
from curator.redact import redact
from curator.store.locks import locked
from curator.turns import Turn
from curator.usage import spend
from curator.views import MemoryView
from pipelines.curate.backlog import backlog
from pipelines.curate.outcome import record_outcome
from pipelines.curate.report import Options, Report
from pipelines.readers.discovery import Transcript
from pipelines.upkeep import after_curating

_MOST_EMBEDDED = 2000


def curate(curator: Curator, transcripts: Sequence[Transcript], options: Options) -> Report:
    run, report = begin(curator)
    if not (transcripts if options.reset else backlog(curator.store.read(), transcripts, options.since)):
        after_curating(curator, learned=False)
        return report
    from curator.judge.choose import judge_for
    from pipelines.curate.estimate import estimate
    from pipelines.curate.rounds import work_through
    from pipelines.curate.stages import Stages

    with curating(curator, run, report):
        judge, capped = judge_for(curator, run), None
        if judge.paid:  # What a batch is answering has been paid for already.
            sent = {path for submission in curator.store.read()[Submission].values() for path in submission.paths}
            transcripts = [transcript for transcript in transcripts if transcript.path not in sent]
        if options.reset:
            _rewind(curator, run, transcripts, options)
        stages = Stages(curator, run, report, options, judge)
        try:
            if judge.paid and curator.rehearsal:
                estimate(curator, stages, transcripts, report, options)
            else:
                work_through(curator, stages, transcripts, report, options, paid=judge.paid)
        except CapReached as error:
            capped = error
            report.warnings.append(str(error))
        except JudgeUnavailable as error:
            report.errors.append(redact(str(error)))
        report.pending = len(backlog(curator.store.read(), transcripts))
        if not curator.rehearsal:
            record_outcome(curator, report, capped, judged=stages.batches_judged > 0)
    return report


def curate_text(curator: Curator, text: str, folder: str, options: Options, real: Curator | None = None) -> Report:
    from pipelines.curate.sources import parse_text

    turns, source, skipped = parse_text(text, folder, curator.clock())
    report = curate_turns(curator, turns, source, options, real)
    report.bytes_read, report.lines_skipped = len(text.encode()), skipped
    return report


def curate_turns(
    curator: Curator, turns: Sequence[Turn], source: Source, options: Options, real: Curator | None = None
) -> Report:
    """The turns must be redacted. Giving the same ones again adds nothing and costs nothing.

    A rehearsal cannot record a call's cost, so it makes none unless a `real` curator stands behind it.
    """
    from curator.judge.choose import judge_for
    from pipelines.curate.estimate import tell_cost
    from pipelines.curate.sources import from_turns
    from pipelines.curate.stages import Stages

    run, report = begin(curator)
    with curating(curator, run, report):
        judge = judge_for(real or curator, run)
        stages = Stages(curator, run, report, options, judge, real)
        try:
            if judge.paid and (real or curator).rehearsal:
                tell_cost(curator, stages, from_turns(turns, source), report)
            else:
                stages.learn(from_turns(turns, source))
        except (CapReached, JudgeUnavailable) as error:
            report.errors.append(redact(error.cause))
        report.errors = [f"{error} This text has no watermark: give it again later." for error in report.errors]
    return report


def begin(curator: Curator, what: str = "") -> tuple[Run, Report]:
    run = curator.run(what or f"curate:{curator.config.judge.name}")
    return run, Report(run.id)


@contextmanager
def curating(curator: Curator, run: Run, report: Report, *, tidy: bool = True) -> Iterator[None]:
    """Hold the lease, and finish the report. Upkeep follows if it is to `tidy`, in runs of its own.

    There is one lease for a home, not one for each transcript: two runs never pay for the same bytes, and the order in
    which statements meet does not depend on a race.
    """

    def waiting() -> None:
        curator.notify("Waiting for another curate run to finish.")

    if not curator.rehearsal:
        curator.home.prepare()
    with nullcontext() if curator.rehearsal else locked(curator.home.run / "curate.lock", -1, waiting):
        yield
        if not curator.rehearsal:
            _prepare_search(curator, report)
            after_curating(curator, learned=tidy)
        _sum_up(curator, run, report)
        curator.store.checkpoint()
    curator.log.info("curated", run=run.id, files=report.files, added=report.added, errors=len(report.errors))


def _sum_up(curator: Curator, run: Run, report: Report) -> None:
    from curator.lifecycle.review import best_guesses

    state = curator.store.read()
    spent = spend(call for call in state[Call].values() if call.run == run.id)
    report.model_calls, report.cost_usd = spent.calls, spent.cost_usd
    latest = {view.id: view for view in report.memories} | {m.id: MemoryView.of(m) for m in _made(curator, report)}
    active = (view for view in latest.values() if view.status is Status.ACTIVE)
    report.memories = sorted(active, key=lambda view: (-view.times_said, -view.importance))
    report.to_review = len(best_guesses(state[Memory].values()))


def _prepare_search(curator: Curator, report: Report) -> None:
    with suppress(ByheartError):  # The next search does it instead.
        if made := _made(curator, report):
            curator.vectors.fill(made, _MOST_EMBEDDED)
            curator.index.sync(curator.store.read())
        curator.archive.sync()
        curator.archive.expire(curator.clock())


def _made(curator: Curator, report: Report) -> list[Memory]:
    memories = curator.store.read()[Memory]
    return [memories[key] for key in dict.fromkeys(view.id for view in report.memories) if key in memories]


def _rewind(curator: Curator, run: Run, transcripts: Sequence[Transcript], options: Options) -> None:
    earliest = options.since.timestamp() * 1e9 if options.since else float("-inf")
    paths = {transcript.path for transcript in transcripts if transcript.modified >= earliest}
    curator.store.commit(
        run,
        lambda state: (
            [Change(Watermark(m.path, m.agent)) for m in state[Watermark].values() if m.path in paths]
            + [Change(setback, removed=True) for setback in state[Setback].values() if setback.path in paths]
        ),
    )
