"""What a run of curate was asked, and what it did."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from msgspec import Struct

from curator.judge.judge import Judge
from curator.views import MemoryView


@dataclass(frozen=True)
class Options:
    """`progress` hears of bytes done and bytes in all."""

    project: str | None = None
    since: datetime | None = None
    reset: bool = False
    progress: Callable[[int, int], None] = lambda done, total: None
    # Named in receipts in place of the transcript.
    origin: str = ""
    engine: str = "auto"
    # In place of the one that the config names.
    judge: Judge | None = None


class Report(Struct):
    """`pending` counts transcripts that still have something to curate."""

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
    errors: list[str] = []
    warnings: list[str] = []
    memories: list[MemoryView] = []
