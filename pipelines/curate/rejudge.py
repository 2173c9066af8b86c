"""Judging everything again with today's judge.

It is the ordinary job, run in a rehearsal from which the older judges' untouched memories have been taken out. What
the rehearsal ends with is previewed, and then committed as one entry.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain

from msgspec.structs import replace

from curator.curator import Curator
from curator.errors import CapReached, JudgeUnavailable
from curator.judge.choose import judge_for
from curator.judge.remarks import Kind, remark_id
from curator.lifecycle.memories import retired, with_free_slug
from curator.lifecycle.rejudging import REJUDGED, outdated
from curator.model import Change, Judged, Link, Memory, Passage, Project, Setting, Source, Speaker, Status
from curator.redact import redact
from curator.store.archive import is_kept
from curator.store.state import State
from curator.turns import SHELL, Turn
from curator.views import MemoryView
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import begin, curating
from pipelines.curate.earlier import turn_of, turns_in
from pipelines.curate.estimate import tell_cost
from pipelines.curate.report import Options, Report
from pipelines.curate.sources import from_files, from_turns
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
) -> Report:
    """`approve` is shown what would change, and raises to call it off."""
    run, report = begin(curator, f"rejudge:{curator.config.judge.name}")
    judge = judge_for(curator, run)
    with curating(curator.rehearsed() if dry_run else curator, run, report, tidy=False):
        before = curator.store.read()
        old = outdated(curator.store.entries(), before, judge.version)
        old = {key: memory for key, memory in old.items() if options.only in (None, memory.project)}
        rehearsal = curator.rehearsed()
        rehearsal.store.commit(run, lambda state: _cleared(state, old, judge.version))
        start = rehearsal.store.read()
        stages, read = Stages(rehearsal, run, report, options, judge, curator), set[str]()
        files = from_files(backlog(State(), transcripts, options.since), State(), report, options, lambda: None)
        stretches = _noting(chain(files, _left_over(curator, old, options, read) if with_archive else ()), read)
        finished = False
        try:
            if judge.paid and dry_run:
                tell_cost(rehearsal, stages, stretches, report)
                return report
            stages.learn(stretches)
            finished = with_archive and not (stages.unjudged or options.only or options.since)
        except CapReached as error:
            report.warnings.append(f"{error.cause} Run `curate --rejudge` again tomorrow: it goes on from here.")
        except JudgeUnavailable as error:
            report.errors.append(redact(str(error)))
        read -= stages.unjudged
        seen = {key for key, memory in old.items() if memory.receipts[0].turn in read}
        changes = _difference(before, start, rehearsal.store.read(), old, seen, curator.clock())
        changes += [Change(Setting(REJUDGED + judge.version, run.id), "rejudged")] * finished
        _preview(changes, before, report)
        if not dry_run:
            approve(report)
            curator.store.commit(run, lambda state: _checked(changes, before, state))
    return report


def _cleared(state: State, old: dict[str, Memory], version: str) -> list[Change]:
    """Out go the older memories, and the marks that would keep today's judge from reading the remarks again."""
    behind = {remark_id(r.turn, kind) for memory in old.values() for r in memory.receipts[:1] for kind in Kind}
    changes = [Change(memory, removed=True) for memory in old.values()]
    for record in state[Judged].values():
        changes.append(Change(record, removed=True))
        if record.judge.partition(" ")[0] == version and (left := tuple(k for k in record.signals if k not in behind)):
            changes.append(Change(replace(record, signals=left)))
    return changes


def _noting(stretches: Iterable[Stretch], read: set[str]) -> Iterator[Stretch]:
    """`read` gets the ids of each stretch's turns once it has been taken."""
    for stretch in stretches:
        yield stretch
        read.update(turn.id for turn in stretch.turns)


def _left_over(curator: Curator, old: dict[str, Memory], options: Options, read: set[str]) -> Iterator[Stretch]:
    """The turns that no transcript had: those in the archive, and those that are only in a receipt."""
    cutoff, sessions = (
        curator.archive.cutoff(curator.clock()),
        defaultdict[tuple[str | None, Source], list[Passage]](list),
    )
    for batch in curator.store.batches():
        for passage in batch.passages:
            if passage.turn and passage.turn not in read and is_kept(passage, cutoff):
                sessions[passage.project, passage.source].append(passage)
    kept = {key: [_as_it_was(turn) for turn, _ in turns_in(passages)] for key, passages in sessions.items()}
    archived = {turn.id for turns in kept.values() for turn in turns}
    for memory in old.values():
        for receipt in memory.receipts:
            if receipt.speaker is Speaker.PERSON and receipt.turn not in read and receipt.turn not in archived:
                kept.setdefault((memory.project, receipt.source), []).append(turn_of(receipt))
    merged = {alias: p.name for p in curator.store.read()[Project].values() for alias in p.aliases}
    for (project, source), turns in sorted(kept.items(), key=lambda item: item[1][-1].at, reverse=True):
        project = merged.get(project or "", project)
        if project and options.only in (None, project) and turns[-1].at >= (options.since or turns[-1].at):
            yield from from_turns(sorted(turns, key=lambda turn: turn.at), source, project)


def _as_it_was(turn: Turn) -> Turn:
    """The archive has a command as `$ command`, with its output if it failed."""
    if turn.speaker is not Speaker.TOOL:
        return turn
    command, _, output = turn.text.removeprefix("$ ").partition("\n")
    return replace(turn, text=output, tool=SHELL, target=command, failed=bool(output))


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
