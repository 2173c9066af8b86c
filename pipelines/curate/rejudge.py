"""Judging everything again with today's judge.

It is the ordinary job, run in a rehearsal from which the older judges' untouched memories have been taken out. What
the rehearsal ends with is previewed, and then committed as one entry.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace as with_fields
from datetime import datetime

from msgspec.structs import replace

from curator.curator import Curator
from curator.errors import CapReached, JudgeFailed, JudgeUnavailable
from curator.judge.choose import judge_for
from curator.judge.remarks import Kind, remark_id
from curator.lifecycle.memories import retired, with_free_slug
from curator.lifecycle.rejudging import REJUDGED, outdated
from curator.model import Change, Judged, Link, Memory, Project, Run, Setback, Setting, Speaker, Status
from curator.redact import redact
from curator.store.state import State
from curator.views import MemoryView
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import begin, curating
from pipelines.curate.estimate import tell_cost
from pipelines.curate.placing import Placing
from pipelines.curate.report import Options, Report
from pipelines.curate.rereading import Rereading
from pipelines.curate.stages import Stages
from pipelines.curate.stretches import Stretch
from pipelines.readers.discovery import Transcript


def rejudge(
    curator: Curator,
    transcripts: Sequence[Transcript],
    options: Options,
    approve: Callable[[Report], None],
    *,
    dry_run: bool,
    with_archive: bool,
    overrule: bool,
) -> Report:
    """`approve` is shown what would change, and raises to call it off. Capture goes on until then.

    To `overrule` is to let the local judge retire what a model kept.
    """
    run, report = begin(curator, f"rejudge:{curator.config.judge.name}")
    judge, before, rehearsal = judge_for(curator, run), curator.store.read(), curator.rehearsed()
    old = outdated(curator.store.entries(), before, judge.version, of_models=judge.paid or overrule)
    source = Rereading(curator, transcripts, old.values(), archive=with_archive)
    unreported = source.stretches(with_fields(options, progress=lambda *_: None), Report(run.id))
    old = _in_reach(old, _turns_of(unreported, curator.rehearsed(), run, options), before, judge.version)
    rehearsal.store.commit(run, lambda state: _cleared(state, old, judge.version))
    start, read, finished = rehearsal.store.read(), set[str](), False
    stages = Stages(rehearsal, run, report, options, judge, curator)
    stretches = _noting(source.stretches(options, report), read)
    if judge.paid and dry_run:
        tell_cost(rehearsal, stages, stretches, report)
        return report
    try:
        stages.learn(stretches)
        finished = with_archive and not (stages.unjudged or options.only or options.since)
    except CapReached as error:
        report.warnings.append(f"{error.cause} Run `curate --rejudge` again tomorrow: it goes on from here.")
    except JudgeUnavailable as error:
        report.errors.append(redact(str(error)))
    _check_the_judge(report)
    read -= stages.unjudged
    seen = {key for key, memory in old.items() if _turns_behind(memory) <= read}
    changes = _difference(before, start, rehearsal.store.read(), old, seen, curator.clock())
    if finished and not report.errors:
        changes.append(Change(Setting(REJUDGED + judge.version, run.id), "rejudged"))
        changes += [Change(setback, removed=True) for setback in before[Setback].values() if setback.set_aside]
    _preview(changes, before, report)
    report.pending = len(backlog(before, transcripts))
    if not dry_run:
        approve(report)
    with curating(rehearsal if dry_run else curator, run, report, tidy=False):
        if not dry_run:
            curator.store.commit(run, lambda state: _checked(changes, before, state))
    return report


def _turns_of(stretches: Iterable[Stretch], rehearsal: Curator, run: Run, options: Options) -> dict[str, bool]:
    """The turns that a judge may be shown, and for each whether its whole transcript is there."""
    placing = Placing(rehearsal, run, None)
    return {
        turn.id: stretch.watermark is not None
        for stretch in stretches
        for excerpt in placing.excerpts(stretch, "")
        if options.only in (None, excerpt.project)
        for turn in excerpt.turns[excerpt.start :]
    }


def _in_reach(old: dict[str, Memory], turns: dict[str, bool], state: State, version: str) -> dict[str, Memory]:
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
    before: State, start: State, after: State, old: dict[str, Memory], seen: set[str], now: datetime
) -> list[Change]:
    changes = []
    for key, memory in after[Memory].items():
        if memory != start[Memory].get(key):
            made = old[key].created_at if key in old else memory.created_at
            changes.append(Change(replace(memory, created_at=made), "rejudged", "today's judge keeps it"))
    for key in sorted(seen - after[Memory].keys()):
        gone = replace(retired(old[key], now) if old[key].live else old[key], dismissed=True)
        changes.append(Change(gone, "rejudged", "today's judge does not keep it"))
    changes += [Change(link, "rejudged") for key, link in after[Link].items() if key not in before[Link]]
    changes += [Change(project, "seen") for key, project in after[Project].items() if key not in before[Project]]
    fresh = (record for key, record in after[Judged].items() if key not in start[Judged])
    # Under a key of its own, so that an undo takes away this mark and no earlier one.
    return changes + [Change(replace(r, judge=f"{r.judge} {now.timestamp():.0f}"), "rejudged") for r in fresh]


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
