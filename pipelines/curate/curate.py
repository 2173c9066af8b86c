"""The main job's front door: find what is new, take the lease, and hand over."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext

from curator.curator import Curator
from curator.model import Call, Change, Run, Setback, Submission, Watermark
from curator.store.locks import locked
from curator.usage import spend
from pipelines.curate.backlog import backlog
from pipelines.curate.report import Options, Report
from pipelines.readers.discovery import Transcript
from pipelines.upkeep import after_curating


def curate(curator: Curator, transcripts: Sequence[Transcript], options: Options) -> Report:
    run = curator.run(f"curate:{curator.config.judge.name}")
    report = Report(run.id)
    if curator.config.judge.name != "local":  # What a batch is answering has been paid for already.
        sent = {path for submission in curator.store.read()[Submission].values() for path in submission.paths}
        transcripts = [transcript for transcript in transcripts if transcript.path not in sent]
    if not (transcripts if options.reset else backlog(curator.store.read(), transcripts, options.since)):
        after_curating(curator, learned=False)
        return report
    from pipelines.curate.job import Job

    with curating(curator, run, report):
        if options.reset:
            _rewind(curator, run, transcripts, options)
        Job(curator, run, report, options).work_through(backlog(curator.store.read(), transcripts, options.since))
    return report


@contextmanager
def curating(curator: Curator, run: Run, report: Report) -> Iterator[None]:
    """Hold the lease, and add the run's cost to its report.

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
            after_curating(curator, learned=True)
        spent = spend(call for call in curator.store.read()[Call].values() if call.run == run.id)
        report.model_calls, report.cost_usd = spent.calls, spent.cost_usd
        curator.store.checkpoint()
    curator.log.info("curated", run=run.id, files=report.files, added=report.added, errors=len(report.errors))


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
