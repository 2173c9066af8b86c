"""What a run of curate was asked, and what it did."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from curator.log import Log
from curator.model import Action, Call, Memory, Status
from curator.model.views import MemoryView
from curator.store.finding import candidates
from curator.store.state import State
from curator.store.usage import spend
from pipelines.readers.discovery import Transcript

if TYPE_CHECKING:
    from curator.judge.verify import Verdict


@dataclass(frozen=True)
class Options:
    """`progress` hears of bytes done and bytes in all, and `notify` of what is not a result."""

    project: str | None = None
    since: datetime | None = None
    reset: bool = False
    progress: Callable[[int, int], None] = lambda done, total: None
    notify: Callable[[str], None] = lambda _: None
    # Named in receipts in place of the transcript.
    origin: str = ""
    engine: str = "auto"
    # How long to wait for another run to finish before raising Busy. Negative is for ever.
    patience: float = -1
    # Judge this project's remarks and no other's.
    only: str | None = None
    # Lists the transcripts anew, so that what is said during a long run does not wait for its end.
    look_again: Callable[[], Sequence[Transcript]] = tuple
    # Whether consolidation follows, if it is due.
    consolidates: bool = True


class Report(Struct):
    """`pending` counts transcripts that still have something to curate, and `to_review` the guesses that
    `review` offers.

    `memories` are those that became active, the most repeated first. `retired` are those that a rejudging did not keep.
    """

    run: str
    files: int = 0
    bytes_read: int = 0
    lines_skipped: int = 0
    added: int = 0
    updated: int = 0
    deleted: int = 0
    noop: int = 0
    refused: int = 0
    model_calls: int = 0
    cost_usd: float = 0.0
    estimate_usd: float | None = None
    pending: int = 0
    to_review: int = 0
    errors: list[str] = []
    warnings: list[str] = []
    memories: list[MemoryView] = []
    retired: list[MemoryView] = []

    def count(self, verdict: Verdict) -> None:
        self.added += verdict.added
        self.updated += verdict.updated
        self.deleted += verdict.deleted
        self.noop += verdict.noop
        self.refused += len(verdict.refusals)
        made = (change.record for change in verdict.changes if change.action in (Action.ADDED, Action.PROMOTED))
        self.memories += [MemoryView.of(memory) for memory in made if isinstance(memory, Memory) and memory.recallable]

    def sum_up(self, state: State) -> None:
        from curator.lifecycle.review import best_guesses

        spent = spend(call for call in state[Call].values() if call.run == self.run)
        self.model_calls, self.cost_usd = spent.calls, spent.cost_usd
        latest = {v.id: MemoryView.of(state[Memory][v.id]) if v.id in state[Memory] else v for v in self.memories}
        active = (view for view in latest.values() if view.status is Status.ACTIVE)
        self.memories = sorted(active, key=lambda view: (-view.times_said, -view.importance))
        self.to_review = len(best_guesses(candidates(state)))

    def crashed(self, log: Log, trace: str, where: str) -> str:
        """Note a bug that a piece of input brought out. Returns its cause."""
        log.warning("a piece was set aside", run=self.run, where=where, traceback=trace)
        name = next((line for line in reversed(trace.splitlines()) if line[:1].isalpha()), "").partition(":")[0]
        cause = f"A piece could not be curated ({name[:60]})."
        self.errors.append(f"{where or 'The text'}: {cause} The rest went on; please report the traceback in the log.")
        return cause
