"""From an excerpt to a commit: gate, nearest memories, judge, verify."""

from collections.abc import Sequence
from functools import cached_property

from curator.curator import Curator
from curator.errors import Conflict
from curator.judge import gate
from curator.judge.choose import judge_for
from curator.judge.judge import Judge, Operation, Signal
from curator.judge.nearest import nearest
from curator.judge.verify import Verdict, verify
from curator.model import Change, Judged, Memory, Passage, Run
from curator.store.archive import is_kept
from curator.store.state import State
from curator.turns import Excerpt
from curator.views import MemoryView
from pipelines.curate.report import Options, Report
from pipelines.passages import passages_of

# Watermarks that teach nothing are committed together. Losing them only means reading those bytes again.
_MOST_WAITING = 400
_MOST_PASSAGES = 2000


class Learner:
    """Every commit carries the bookkeeping that was waiting, so a watermark never runs ahead of what it covers."""

    def __init__(
        self, curator: Curator, run: Run, report: Report, options: Options, *, payer: Curator | None = None
    ) -> None:
        """A rehearsal cannot record a call's cost, so it makes none unless a real `payer` stands behind it."""
        self._payer = payer or curator
        self._given_judge = options.judge
        self._curator = curator
        self._run = run
        self._report = report
        self._waiting: list[Change] = []
        self._unrecorded: list[str] = []
        earlier = () if options.reset else curator.store.read()[Judged].values()
        self._judged = {signal for record in earlier for signal in record.signals}
        self._passages: list[Passage] = []
        self._archiving = curator.config.archive.enabled and not curator.rehearsal
        self.skipped_calls = 0

    @cached_property
    def judge(self) -> Judge:
        return self._given_judge or judge_for(self._payer, self._run)

    def learn(self, excerpt: Excerpt, signals: Sequence[Signal] | None = None, closing: Sequence[Change] = ()) -> None:
        """`closing` is committed with what a paid judge found, or else soon after. Raises the judge's errors."""
        if self._archiving:
            self._keep(passages_of(excerpt))
        found = [s for s in (gate.signals(excerpt) if signals is None else signals) if s.id not in self._judged]
        if found and self._curator.config.judge.name != "local":
            if self._payer.rehearsal and not self._given_judge:
                self.skipped_calls += 1
            else:
                self._decide(excerpt, found, closing)
                return self.flush()
        else:
            for signal in found:
                self._decide(excerpt, [signal], ())
        return self.note(closing)

    def note(self, changes: Sequence[Change]) -> None:
        self._waiting += changes
        if len(self._waiting) > _MOST_WAITING:
            self.flush()

    def _keep(self, passages: list[Passage]) -> None:
        curator = self._curator
        cutoff = curator.archive.cutoff(curator.clock())
        self._passages += [passage for passage in passages if is_kept(passage, cutoff)]
        if len(self._passages) > _MOST_PASSAGES:
            self._archive()

    def _archive(self) -> None:
        """Before any commit, since a watermark must not pass words that are not yet kept."""
        if self._passages:
            self._curator.archive.add(self._passages)
            self._passages = []

    def flush(self) -> None:
        self._archive()
        if bookkeeping := self._bookkeeping([]):
            self._curator.store.commit(self._run, lambda _: bookkeeping)
            self._waiting, self._unrecorded = [], []

    def _decide(self, excerpt: Excerpt, signals: Sequence[Signal], closing: Sequence[Change]) -> None:
        ids = [signal.id for signal in signals]
        for last_try in (False, True):
            shown: list[Memory] = []

            def near(shown: list[Memory] = shown) -> list[Memory]:
                shown[:] = nearest(self._curator, excerpt, signals)
                return shown

            try:
                if operations := self.judge.judge(excerpt, signals, near):
                    self.commit(operations, excerpt, shown, ids, closing)
                else:
                    self._waiting += closing
                    self._unrecorded += ids
                break
            except Conflict:
                if last_try:
                    raise
        self._judged.update(ids)

    def commit(
        self,
        operations: Sequence[Operation],
        excerpt: Excerpt,
        shown: Sequence[Memory],
        signals: list[str],
        closing: Sequence[Change],
    ) -> None:
        verdict = Verdict()
        self._archive()

        def decide(state: State) -> list[Change]:
            nonlocal verdict
            verdict = verify(operations, excerpt, shown, state, self._curator.clock())
            return verdict.changes and [*verdict.changes, *self._bookkeeping(signals), *closing]

        if self._curator.store.commit(self._run, decide):
            self._waiting, self._unrecorded = [], []
        else:
            self._waiting += closing
            self._unrecorded += signals
        self._count(verdict)

    def _bookkeeping(self, signals: list[str]) -> list[Change]:
        judged = (*self._unrecorded, *signals)
        latest = {(type(change.record), change.record.key): change for change in self._waiting}
        return [*latest.values(), *([Change(Judged(judged))] if judged else [])]

    def _count(self, verdict: Verdict) -> None:
        report = self._report
        report.added += verdict.added
        report.updated += verdict.updated
        report.deleted += verdict.deleted
        report.noop += verdict.noop
        report.refused += len(verdict.refusals)
        for refusal in verdict.refusals:
            self._curator.log.warning("operation refused", run=self._run.id, why=refusal)
        for change in verdict.changes:
            if (
                isinstance(change.record, Memory)
                and change.action in ("added", "promoted")
                and change.record.recallable
            ):
                report.memories.append(MemoryView.of(change.record))
