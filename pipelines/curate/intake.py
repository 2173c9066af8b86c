"""From what was read to what is judged: place each turn in its project, archive it, and gather the remarks."""

import traceback
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from curator.index.archive import Archive
from curator.judge.remarks import Remark
from curator.log import Log
from curator.model import BY_HAND, Action, Change, FailedStretch, Passage, Recap, Speaker, Status
from curator.model.making import retired
from curator.model.turns import Excerpt
from curator.store.archive import is_kept
from curator.store.finding import BY_SUCCESSOR, BY_TURN, erased_sources
from curator.store.state import State
from curator.store.store import Store
from pipelines.curate.gather import gather
from pipelines.curate.placing import Placing
from pipelines.curate.progress import Progress
from pipelines.curate.recaps import recapped
from pipelines.curate.report import Options, Report
from pipelines.curate.stretches import Stretch
from pipelines.passages import passages_of

_MOST_PASSAGES = 2000


class Intake:
    def __init__(
        self,
        store: Store,
        placing: Placing,
        progress: Progress,
        *,
        archive: Archive | None,
        report: Report,
        options: Options,
    ) -> None:
        self._store = store
        self._placing = placing
        self._progress = progress
        self._archive = archive
        self._report = report
        self._origin, self._only = options.origin, options.only
        self._recaps: dict[str, Recap] = {}
        self._passages: list[Passage] = []

    def remarks(self, stretch: Stretch) -> list[Remark]:
        """Those that are still to be judged. The stretch's watermark waits for them."""
        mark, now = stretch.watermark, self._store.clock()
        path = mark.path if mark else ""
        changes = [Change(replace(mark, read_at=now))] if mark else []
        changes += self._withdrawals(stretch.withdrawn)
        excerpts = list(self._placing.excerpts(stretch, self._origin or path))
        remarks: list[Remark] = []
        faults = list(stretch.faults)
        for excerpt in excerpts:
            try:
                remarks += gather(excerpt) if self._only in (None, excerpt.project) else []
                self._keep(passages_of(excerpt))
                changes += self._recap(stretch, excerpt)
            except Exception:  # One odd turn must not stop all capture for ever.
                faults.append(traceback.format_exc())
        if faults:
            cause = self._report.crashed(Log(self._store.home), faults[0], path)
            changes += [Change(FailedStretch(path, stretch.begins, cause, now, set_aside=True))] if mark else []
        if len(self._passages) > _MOST_PASSAGES:
            self.archive()
        return self._progress.hold(path, stretch.begins, remarks, changes)

    def archive(self) -> None:
        """Before any commit, since a watermark must not pass words that are not yet kept."""
        if self._archive and self._passages:
            self._archive.add(self._passages)
            self._passages = []

    def _withdrawals(self, turns: Sequence[str]) -> Iterator[Change]:
        """What was learned from these turns alone, and that nobody has touched."""
        state = self._store.read() if turns else State()
        for memory in {memory.id: memory for turn in turns for memory in state.find(BY_TURN, turn)}.values():
            is_theirs = all(receipt.turn in turns for receipt in memory.receipts)
            if is_theirs and memory.live and not (memory.protected or memory.judge == BY_HAND):
                self._report.deleted += 1
                yield Change(retired(memory, self._store.clock()), Action.WITHDRAWN, "its turn was rolled back")
                for older in state.find(BY_SUCCESSOR, memory.id):
                    back = replace(older, status=Status.ACTIVE, superseded_by=None, retired_at=None)
                    yield Change(back, Action.UNDONE, "what replaced it was rolled back")

    def _keep(self, passages: Iterable[Passage]) -> None:
        if self._archive:
            cutoff, erased = self._archive.cutoff(self._store.clock()), erased_sources(self._store.read())
            self._passages += [passage for passage in passages if is_kept(passage, cutoff) and passage.id not in erased]

    def _recap(self, stretch: Stretch, excerpt: Excerpt) -> list[Change]:
        # A subagent's transcript carries its parent's session id.
        if stretch.watermark is None or "/subagents/" in stretch.watermark.path:
            return []
        key = stretch.source.session or ""
        goes_on = stretch.begins or excerpt.start > stretch.start
        recap = (self._recaps.get(key) or self._store.read()[Recap].get(key)) if goes_on else None
        if recap is None and not any(turn.speaker is Speaker.PERSON for turn in stretch.turns):
            return []
        self._recaps[key] = recapped(recap, excerpt)
        return [Change(self._recaps[key])]
