"""Judging everything again with today's judge.

It is the ordinary job, run on a scratch store from which the older judges' untouched memories have been taken out. What
that store ends with is previewed, and then committed in one step.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace as with_fields
from datetime import datetime

from msgspec.structs import replace

from curator.config import Config
from curator.errors import CapReached, JudgeFailed, JudgeUnavailable
from curator.index.indexes import Indexes
from curator.judge.choose import is_paid, version_of
from curator.judge.remarks import Kind, remark_id
from curator.language.redaction import redact
from curator.lifecycle.rejudging import REJUDGED, outdated
from curator.model import Action, Change, FailedStretch, Judged, Link, Memory, Project, Run, Setting, Speaker, Status
from curator.model.making import retired
from curator.model.views import MemoryView
from curator.store.finding import with_free_slug
from curator.store.state import State
from curator.store.store import Store
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import leased, prepare_search
from pipelines.curate.placing import Placing
from pipelines.curate.preview import tell_cost
from pipelines.curate.report import Options, Report
from pipelines.curate.rereading import Rereading
from pipelines.curate.stages import Stages
from pipelines.curate.stretches import Stretch
from pipelines.readers.discovery import Transcript
from pipelines.upkeep import follow_all


class Rejudging:
    """`overrule` lets the local judge retire what a model kept. With no `archive`, only the transcripts are read."""

    def __init__(
        self,
        store: Store,
        indexes: Indexes,
        config: Config,
        *,
        transcripts: Sequence[Transcript],
        options: Options,
        archive: bool,
        overrule: bool,
    ) -> None:
        self._store = store
        self._indexes = indexes
        self._config = config
        self._is_whole = archive and not (options.only or options.since)
        self._before = before = store.read()
        self._changes: list[Change] = []
        run, version = Run.new(f"rejudge:{config.judge.name}"), version_of(config.judge.name)
        old = outdated(store.entries(), before, version, of_models=is_paid(config.judge.name) or overrule)
        self._source = Rereading(store, config, transcripts, memories=old.values(), archive=archive)
        unreported = self._source.stretches(with_fields(options, progress=lambda *_: None), Report(run.id))
        turns = _turns_of(unreported, Placing(store.scratch(), config.privacy, run, project=None), options.only)
        self._old = _in_reach(old, turns, before, version=version)
        self._stages = Stages.scratch(
            store, indexes, config, run=run, options=options, start=lambda state: _cleared(state, self._old, version)
        )
        self.report = self._stages.report
        self.report.pending = len(backlog(before, transcripts))

    def preview(self) -> None:
        """Fill in the report, without calling a model."""
        if self._stages.judge.paid:
            tell_cost(self._stages, self._config.judge, self._source.stretches(self._stages.options, self.report))
        else:
            self.judge()

    def judge(self) -> None:
        """Fill in the report with what would change. Capture goes on meanwhile."""
        stages, report, before = self._stages, self.report, self._before
        start, read, finished = stages.store.read(), set[str](), False
        try:
            stages.learn(_noting(self._source.stretches(stages.options, report), read))
            finished = self._is_whole and not stages.unjudged
        except CapReached as error:
            report.warnings.append(f"{error.cause} Run `curate --rejudge` again tomorrow: it goes on from here.")
        except JudgeUnavailable as error:
            report.errors.append(redact(str(error)))
        _check_the_judge(report)
        read -= stages.unjudged
        seen = {key for key, memory in self._old.items() if _turns_behind(memory) <= read}
        changes = _difference(before, start, stages.store.read(), old=self._old, seen=seen, now=self._store.clock())
        if finished and not report.errors:
            changes.append(Change(Setting(REJUDGED + stages.judge.version, stages.run.id), Action.REJUDGED))
            changes += [Change(f, removed=True) for f in before[FailedStretch].values() if f.set_aside]
        self._changes = changes
        _preview(changes, before, report)
        report.sum_up(stages.store.read())

    def commit(self) -> None:
        store = self._store
        with leased(store, self._stages.options):
            store.commit(self._stages.run, lambda state: _checked(self._changes, self._before, state))
            prepare_search(store, self._indexes, self.report)
            follow_all(store, self._config)
        self.report.sum_up(store.read())


def _turns_of(stretches: Iterable[Stretch], placing: Placing, only: str | None) -> dict[str, bool]:
    """The turns that a judge may be shown, and for each whether its whole transcript is there."""
    return {
        turn.id: stretch.watermark is not None
        for stretch in stretches
        for excerpt in placing.excerpts(stretch, "")
        if only in (None, excerpt.project)
        for turn in excerpt.turns[excerpt.start :]
    }


def _in_reach(old: dict[str, Memory], turns: dict[str, bool], state: State, *, version: str) -> dict[str, Memory]:
    """The memories that the judge gets a fair chance to keep, and to retire again if they were retired."""
    settled = {key for record in state[Judged].values() if _is_by(record, version) for key in record.signals}

    def is_in_reach(memory: Memory) -> bool:
        if not _turns_behind(memory) <= turns.keys():
            return False
        if memory.error and not turns[memory.receipts[0].turn]:  # The archive has too little of a failure's fix.
            return False
        if memory.live:
            return True
        is_readable = all(r.turn in turns and remark_id(r.turn, Kind.STATEMENT) not in settled for r in memory.receipts)
        return is_readable and (memory.superseded_by is None or memory.superseded_by in old)

    while len(reached := {key: memory for key, memory in old.items() if is_in_reach(memory)}) < len(old):
        old = reached
    return old


def _turns_behind(memory: Memory) -> set[str]:
    """A habit that is shown only some of its repeats is no habit."""
    return {memory.receipts[0].turn, *(r.turn for r in memory.receipts if r.speaker is Speaker.PERSON)}


def _check_the_judge(report: Report) -> None:
    """One that cannot quote would keep nothing, and so retire everything."""
    if report.refused > report.added + report.updated + report.deleted + report.noop:
        raise JudgeFailed(
            f"Most of the judge's answers ({report.refused}) were refused, since their quotes do not bear them out.",
            "Nothing was changed. The log has the reasons; try a stronger model.",
        )


def _is_by(record: Judged, version: str) -> bool:
    return record.judge.partition(" ")[0] == version


def _cleared(state: State, old: dict[str, Memory], version: str) -> list[Change]:
    """Out go the older memories, and the marks that would keep today's judge from reading the remarks again."""
    behind = {remark_id(r.turn, kind) for memory in old.values() for r in memory.receipts for kind in Kind}
    changes = [Change(memory, removed=True) for memory in old.values()]
    for record in state[Judged].values():
        changes.append(Change(record, removed=True))
        if _is_by(record, version) and (left := tuple(k for k in record.signals if k not in behind)):
            changes.append(Change(replace(record, signals=left)))
    return changes


def _noting(stretches: Iterable[Stretch], read: set[str]) -> Iterator[Stretch]:
    """`read` gets the ids of each stretch's turns once it has been taken."""
    for stretch in stretches:
        yield stretch
        read.update(turn.id for turn in stretch.turns[stretch.start :])


def _difference(
    before: State, start: State, after: State, *, old: dict[str, Memory], seen: set[str], now: datetime
) -> list[Change]:
    changes = []
    for key, memory in after[Memory].items():
        if memory != start[Memory].get(key):
            made = old[key].created_at if key in old else memory.created_at
            changes.append(Change(replace(memory, created_at=made), Action.REJUDGED, "today's judge keeps it"))
    for key in sorted(seen - after[Memory].keys()):
        gone = replace(retired(old[key], now) if old[key].live else old[key], dismissed=True)
        changes.append(Change(gone, Action.REJUDGED, "today's judge does not keep it"))
    changes += [Change(link, Action.REJUDGED) for key, link in after[Link].items() if key not in before[Link]]
    changes += [Change(project, Action.SEEN) for key, project in after[Project].items() if key not in before[Project]]
    fresh = (record for key, record in after[Judged].items() if key not in start[Judged])
    # Under a key of its own, so that an undo takes away this mark and no earlier one.
    return changes + [Change(replace(r, judge=f"{r.judge} {now.timestamp():.0f}"), Action.REJUDGED) for r in fresh]


def _preview(changes: Sequence[Change], before: State, report: Report) -> None:
    def was_active(memory: Memory) -> bool:
        return memory.id in before[Memory] and before[Memory][memory.id].status is Status.ACTIVE

    memories = [change.record for change in changes if isinstance(change.record, Memory)]
    active = sorted((m for m in memories if m.status is Status.ACTIVE), key=lambda memory: -memory.times_said)
    report.memories = [MemoryView.of(memory) for memory in active if not was_active(memory)]
    report.retired = [MemoryView.of(m) for m in memories if m.status is not Status.ACTIVE and was_active(m)]
    report.added, report.deleted = len(report.memories), len(report.retired)
    report.noop, report.updated = len(active) - report.added, 0


def _checked(changes: Sequence[Change], before: State, state: State) -> list[Change]:
    """A memory that was changed while the judge worked, or the preview stood, is left as it is."""
    checked, written = [], dict[str, Memory]()
    for change in changes:
        if not isinstance(memory := change.record, Memory):
            checked.append(change)
        elif state[Memory].get(memory.id) == before[Memory].get(memory.id):
            written[memory.id] = with_free_slug(memory, state, written)
            checked.append(replace(change, record=written[memory.id]))
    return checked
