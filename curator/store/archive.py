"""The archive's ledger: batches of verbatim passages."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from msgspec.structs import replace

from curator.config import ArchiveConfig
from curator.model import Batch, Passage, Speaker
from curator.store.folder import StoreFolder

# A passage's number is its batch's, then its place in the batch.
PLACES = 1 << 20


def append(folder: StoreFolder, passages: Iterable[Passage], replaces: Sequence[str]) -> None:
    with folder.writing():
        header = folder.create()
        ledger = folder.ledger(header.archive)
        seq = max(ledger.numbers(), default=0) + 1
        numbered = tuple(replace(passage, n=seq * PLACES + i) for i, passage in enumerate(passages))
        ledger.append([(seq, folder.codec(header.sealing).pack(Batch(seq, numbered, tuple(replaces))))])


def cutoff_of(config: ArchiveConfig, now: datetime) -> datetime | None:
    return now - timedelta(days=config.retention_days) if config.retention_days else None


def expire(folder: StoreFolder, cutoff: datetime) -> None:
    with folder.writing():
        folder.rewrite_archive(
            replace(batch, passages=tuple(p for p in batch.passages if is_kept(p, cutoff)))
            for batch in folder.batches()
        )


def without(batches: Iterable[Batch], sources: Collection[str]) -> Iterator[Batch]:
    """Without the passages of these ids and turns."""
    for batch in batches:
        yield replace(batch, passages=tuple(p for p in batch.passages if p.id not in sources and p.turn not in sources))


def is_kept(passage: Passage, cutoff: datetime | None) -> bool:
    """Documents were put there on purpose, and do not expire."""
    return cutoff is None or passage.said_at >= cutoff or passage.speaker is Speaker.DOCUMENT


def standing(batches: Iterable[Batch]) -> list[Passage]:
    """Without those that a later batch replaced."""
    kept: list[Passage] = []
    for batch in batches:
        if batch.replaces:
            kept = [passage for passage in kept if passage.origin not in batch.replaces]
        kept += batch.passages
    return kept
