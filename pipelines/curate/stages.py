"""The main job as its stages: read, archive, gather, judge, verify, commit. Every source goes through here."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence

from curator.curator import Curator
from curator.errors import ByheartError, Conflict, JudgeFailed, JudgeUnavailable
from curator.judge.judge import Gathered, Judge, Operation
from curator.judge.remarks import Remark
from curator.judge.verify import Verdict, verify
from curator.model import Change, Judged, Run
from curator.redact import redact
from curator.store.state import State
from curator.text import plural
from pipelines.curate.batching import batches
from pipelines.curate.earlier import Earlier
from pipelines.curate.intake import Intake
from pipelines.curate.progress import Progress
from pipelines.curate.report import Options, Report
from pipelines.curate.stretches import Stretch

# Stretches that teach nothing are committed together. Losing them only means reading those bytes again.
_MOST_STRETCHES = 400
# So many bad answers in a row say more about the model than about the remarks.
_MOST_FAILURES = 3


class Stages:
    """`real` is the curator behind a rehearsal. Its archive is read, and the judge's calls are on its bill."""

    def __init__(
        self, curator: Curator, run: Run, report: Report, options: Options, judge: Judge, real: Curator | None = None
    ) -> None:
        self._curator = curator
        self._run = run
        self._report = report
        self._judge = judge
        self._failures = 0
        self._unjudged: dict[str, str] = {}
        state, real = curator.store.read(), real or curator
        judged = () if options.reset else (key for record in state[Judged].values() for key in record.signals)
        self._progress = Progress(state, judged)
        self._intake = Intake(curator, run, report, options, self._progress)
        self._earlier = Earlier(real.archive if real.config.archive.enabled else None, state)
        self.batches_judged = 0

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

    def gather(self, stretches: Iterable[Stretch]) -> Iterator[list[Remark]]:
        return batches(self._remarks(stretches), self._judge.capacity, self._progress.attempts)

    def consult(self, remarks: Sequence[Remark]) -> Gathered:
        return self._earlier.around(remarks, self._curator.store.read())

    def commit(self, gathered: Gathered, operations: Sequence[Operation]) -> None:
        """One journal entry: what passed verification, the ids of the remarks, and the watermarks that they free."""
        verdict = Verdict()

        def verified(state: State) -> list[Change]:
            nonlocal verdict
            verdict = verify(operations, gathered, state, self._judge.version, self._curator.clock())
            return verdict.changes

        self.settle(Judged(tuple(remark.id for remark in gathered.remarks), self._judge.version), verified)
        self._earlier.add(gathered.remarks, self._curator.store.read())
        self._report.count(verdict)
        for remark in gathered.remarks:
            self._unjudged.pop(remark.id, None)
        self._failures, self.batches_judged = 0, self.batches_judged + 1
        for refusal in verdict.refusals:
            self._curator.log.warning("operation refused", run=self._run.id, why=refusal)

    def settle(self, judged: Judged | None = None, decide: Callable[[State], list[Change]] = lambda _: []) -> None:
        """Commit the watermarks that nothing holds back any more."""
        self._intake.archive()
        if due := self._progress.due(judged):
            self._curator.store.commit(self._run, lambda state: [*decide(state), *due])
        self._progress.advance(judged)

    def fail(self, remarks: Sequence[Remark], error: ByheartError, *, blamed: bool = True) -> None:
        """The remarks stay pending, unless they are `blamed` and this was their last attempt."""
        cause = redact(error.cause)
        aside = blamed and self._note_setback(remarks, cause, final=False)
        outcome = "They are set aside; see `byheart status`." if aside else error.hint
        self._report.errors.append(f"{plural(len(remarks), 'remark')} in {remarks[0].project}: {cause} {outcome}")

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
        self.commit(gathered, self._judge.judge(gathered))

    def _isolate(self, remarks: Sequence[Remark], trace: str) -> None:
        """Halve the remarks until the one at fault stands alone. With a paid judge that takes several runs."""
        if len(remarks) > 1 and not self._judge.paid:
            self._attempt(remarks[: len(remarks) // 2])
            self._attempt(remarks[len(remarks) // 2 :])
        else:
            cause = self._report.crashed(self._curator.log, self._run, trace, remarks[0].origin)
            self._note_setback(remarks, cause, final=len(remarks) == 1)

    def _note_setback(self, remarks: Sequence[Remark], cause: str, *, final: bool) -> bool:
        setbacks = self._progress.setbacks(remarks, cause, self._curator.clock(), final=final)
        changes = [Change(setback) for setback in setbacks]
        if aside := any(setback.set_aside for setback in setbacks):
            self.settle(Judged(tuple(remark.id for remark in remarks), "set aside", True), lambda _: changes)
        else:
            self._curator.store.commit(self._run, lambda _: changes)
        return aside
