"""The main job as its stages: read, archive, gather, judge, verify, commit. Every source goes through here."""

import traceback
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Self

from curator.config import Config
from curator.errors import ByheartError, Conflict, JudgeFailed, JudgeUnavailable
from curator.index.archive import Archive
from curator.index.indexes import Indexes
from curator.judge.choose import judge_for
from curator.judge.judge import Gathered, Judge, Operation
from curator.judge.remarks import Remark
from curator.judge.verify import Verdict, verify
from curator.language.redaction import redact
from curator.language.text import plural
from curator.log import Log
from curator.model import Change, FailedStretch, Judged, Run, Watermark
from curator.store.state import State
from curator.store.store import Decide, Store
from pipelines.curate.batching import batches
from pipelines.curate.earlier import Earlier
from pipelines.curate.intake import Intake
from pipelines.curate.placing import Placing
from pipelines.curate.progress import Progress
from pipelines.curate.report import Options, Report
from pipelines.curate.stretches import Stretch

# Stretches that teach nothing are committed together. Losing them only means reading those bytes again.
_MOST_STRETCHES = 400
# So many bad answers in a row say more about the model than about the remarks.
_MOST_FAILURES = 3


class Stages:
    """One run. With no `archive`, passages are not kept."""

    def __init__(
        self,
        store: Store,
        config: Config,
        judge: Judge,
        *,
        run: Run,
        options: Options,
        earlier: Earlier,
        archive: Archive | None,
    ) -> None:
        self.store = store
        self.judge = judge
        self.run = run
        self.options = options
        self.report = Report(run.id)
        self.batches_judged = 0
        self._log = Log(store.home)
        self._failures = 0
        self._unjudged: dict[str, str] = {}
        self._earlier = earlier
        self._progress = Progress(store.read(), afresh=options.reset)
        placing = Placing(store, config.privacy, run, project=options.project)
        self._intake = Intake(store, placing, self._progress, archive=archive, report=self.report, options=options)

    @classmethod
    def lasting(cls, store: Store, indexes: Indexes, config: Config, *, run: Run, options: Options) -> Self:
        archive = indexes.archive if config.archive.enabled else None
        earlier, judge = Earlier(archive, indexes.texts, store.read()), judge_for(store, config.judge, run)
        return cls(store, config, judge, run=run, options=options, earlier=earlier, archive=archive)

    @classmethod
    def scratch(
        cls, store: Store, indexes: Indexes, config: Config, *, run: Run, options: Options, start: Decide = lambda _: ()
    ) -> Self:
        """Nothing is kept but the cost of the judge's calls. `start` gives the changes that the run sets out from."""
        scratch = store.scratch()
        scratch.commit(run, start)
        earlier = Earlier(indexes.archive if config.archive.enabled else None, indexes.scratch().texts, scratch.read())
        judge = judge_for(store, config.judge, run)
        return cls(scratch, config, judge, run=run, options=options, earlier=earlier, archive=None)

    @property
    def unjudged(self) -> set[str]:
        """The turns whose remarks were gathered and have got no verdict."""
        return set(self._unjudged.values())

    def learn(self, stretches: Iterable[Stretch], meanwhile: Callable[[], None] = lambda: None) -> None:
        """Raises CapReached and JudgeUnavailable, with all that was judged until then committed."""
        try:
            for remarks in self.gather(stretches):
                self._attempt(remarks)
                meanwhile()
        finally:
            self.settle()

    def rewind(self, paths: Collection[str]) -> None:
        """So that these transcripts are read from their start."""

        def decide(state: State) -> list[Change]:
            marks = [
                Change(Watermark(mark.path, mark.agent)) for mark in state[Watermark].values() if mark.path in paths
            ]
            return marks + [Change(f, removed=True) for f in state[FailedStretch].values() if f.path in paths]

        self.store.commit(self.run, decide)
        self._progress.forget_failures(paths)

    def gather(self, stretches: Iterable[Stretch]) -> Iterator[list[Remark]]:
        return batches(self._remarks(stretches), self.judge.capacity, self._progress.attempts)

    def consult(self, remarks: Sequence[Remark]) -> Gathered:
        return self._earlier.around(remarks, self.store.read())

    def commit(self, gathered: Gathered, operations: Sequence[Operation]) -> None:
        """One journal entry: what passed verification, the ids of the remarks, and the watermarks that they free."""
        verdict = Verdict()

        def verified(state: State) -> list[Change]:
            nonlocal verdict
            verdict = verify(operations, gathered, state, self.judge.version, self.store.clock())
            return verdict.changes

        self.settle(Judged(tuple(remark.id for remark in gathered.remarks), self.judge.version), verified)
        self._earlier.add(gathered.remarks, self.store.read())
        self.report.count(verdict)
        for remark in gathered.remarks:
            self._unjudged.pop(remark.id, None)
        self._failures, self.batches_judged = 0, self.batches_judged + 1
        for refusal in verdict.refusals:
            self._log.warning("operation refused", run=self.run.id, why=refusal)

    def settle(self, judged: Judged | None = None, decide: Callable[[State], list[Change]] = lambda _: []) -> None:
        """Commit the watermarks that nothing holds back any more."""
        self._intake.archive()
        if due := self._progress.due(judged):
            self.store.commit(self.run, lambda state: [*decide(state), *due])
        self._progress.advance(judged)

    def fail(self, remarks: Sequence[Remark], error: ByheartError, *, blamed: bool = True) -> None:
        """The remarks stay pending, unless they are `blamed` and this was their last attempt."""
        cause = redact(error.cause)
        aside = blamed and self._note_failure(remarks, cause, final=False)
        outcome = "They are set aside; see `byheart status`." if aside else error.hint
        self.report.errors.append(f"{plural(len(remarks), 'remark')} in {remarks[0].project}: {cause} {outcome}")

    def _remarks(self, stretches: Iterable[Stretch]) -> Iterator[Remark]:
        for count, stretch in enumerate(stretches, 1):
            remarks = self._intake.remarks(stretch)
            self._unjudged.update((remark.id, remark.turn.id) for remark in remarks)
            yield from remarks
            if count % _MOST_STRETCHES == 0:
                self.settle()

    def _attempt(self, remarks: Sequence[Remark]) -> None:
        try:
            try:
                self._decide(remarks)
            except Conflict:
                self._decide(remarks)
        except (JudgeFailed, Conflict) as error:
            self.fail(remarks, error)
            self._failures += 1
            if self._failures >= _MOST_FAILURES:
                raise JudgeUnavailable(
                    "The judge keeps failing, so the rest was left pending.", "Check its model."
                ) from error
        except (ByheartError, OSError):
            raise
        except Exception:  # A bug that one remark brings out must not stop all capture for ever.
            self._isolate(remarks, traceback.format_exc())

    def _decide(self, remarks: Sequence[Remark]) -> None:
        gathered = self.consult(remarks)
        self.commit(gathered, self.judge.judge(gathered))

    def _isolate(self, remarks: Sequence[Remark], trace: str) -> None:
        """Halve the remarks until the one at fault stands alone. With a paid judge that takes several runs."""
        if len(remarks) > 1 and not self.judge.paid:
            self._attempt(remarks[: len(remarks) // 2])
            self._attempt(remarks[len(remarks) // 2 :])
        else:
            cause = self.report.crashed(self._log, trace, remarks[0].origin)
            self._note_failure(remarks, cause, final=len(remarks) == 1)

    def _note_failure(self, remarks: Sequence[Remark], cause: str, *, final: bool) -> bool:
        failures = self._progress.failures(remarks, cause, self.store.clock(), final=final)
        changes = [Change(failure) for failure in failures]
        if aside := any(failure.set_aside for failure in failures):
            self.settle(Judged(tuple(remark.id for remark in remarks), "set aside", True), lambda _: changes)
        else:
            self.store.commit(self.run, lambda _: changes)
        return aside
