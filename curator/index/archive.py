"""The archive as it is used: through a search table that is kept in step with its ledger."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from curator.config import ArchiveConfig
from curator.index import text_index
from curator.index.tables import IndexTables, highest
from curator.language.terms import index_terms
from curator.model import Batch, Passage, Source, Speaker
from curator.store import archive
from curator.store.folder import StoreFolder

T = TypeVar("T")

TABLE = "passages"
_ROWS_AT_ONCE = 2000
_MOST_UNINDEXED = 500
_INDEXES = 4
# Expiring rewrites the ledger, so it waits until this much has piled up. Search hides it at once.
_EXPIRY_SLACK = timedelta(days=7)
_COLUMNS = ["n", "key", "text", "project", "said_at", "agent", "session", "speaker", "turn", "origin"]


class Archive:
    def __init__(self, folder: StoreFolder, tables: IndexTables, config: ArchiveConfig) -> None:
        self._folder = folder
        self._tables = tables
        self._config = config
        self._synced = ("", "")
        self._written: set[int] = set()

    def cutoff(self, now: datetime) -> datetime | None:
        return archive.cutoff_of(self._config, now)

    def add(self, passages: Sequence[Passage], replaces: Sequence[str] = ()) -> int:
        """Keep those that are new, in place of any from the origins that they replace. Returns how many."""
        if replaces:
            self._written.clear()
        if not self._written:
            self.sync()
        fresh = {passage.id: passage for passage in passages if int(passage.id, 16) not in self._written}
        for known in self._stored(list(fresh)):
            if known.origin not in replaces:
                fresh.pop(known.id, None)
        if fresh or replaces:
            archive.append(self._folder, fresh.values(), replaces)
            self._written.update(int(key, 16) for key in fresh)
        return len(fresh)

    def query(self, work: Callable[[Any], T], empty: T) -> T:
        """Run the work on the table, brought up to date."""

        def synced() -> T:
            self._sync()
            return work(table) if (table := self._tables.open(TABLE)) else empty

        return self._tables.attempt(TABLE, synced) if self._folder.header() else empty

    def where(self, condition: Callable[[Any, Any], Any], limit: int | None = None) -> list[Passage]:
        """In the order in which they were kept. `condition` takes LanceDB's `col` and `lit`."""
        return self.query(lambda table: _select(table, condition, limit), [])

    def count(self) -> int:
        return self.query(lambda table: int(table.count_rows()), 0)

    def sync(self) -> None:
        self._written.clear()  # The table is about to have them, and a server outlives a restore.
        self._tables.attempt(TABLE, self._sync)

    def expire(self, now: datetime) -> None:
        cutoff = self.cutoff(now)
        if cutoff and self.where(lambda col, lit: _expired(col, lit, cutoff - _EXPIRY_SLACK), 1):
            archive.expire(self._folder, cutoff)
            from lancedb.expr import col, lit

            for name in self._tables.names():
                if name.startswith(TABLE) and (table := self._tables.open(name)):
                    with self._tables.writing():
                        table.delete(_expired(col, lit, cutoff))
                        self._tables.tidy(name, now=True)

    def _stored(self, ids: list[str]) -> list[Passage]:
        def look() -> list[Passage]:
            table = self._tables.open(TABLE)
            return _select(table, lambda col, _: col("key").isin(ids), None) if table and ids else []

        return self._tables.attempt(TABLE, look)

    def stamps(self) -> tuple[str, str]:
        header = self._folder.header()
        return self._folder.ledger(header.archive).stamp() if header else "", self._tables.stamp(TABLE)

    def _sync(self) -> None:
        if self._synced == self.stamps():
            return
        with self._tables.writing():
            ledger_stamp = self.stamps()[0]
            table = self._tables.open(TABLE)
            if table and len(table.list_indices()) < _INDEXES:
                _prepare(table)
            added = self._folder.patiently(
                lambda: self._project(self._folder.batches(highest(self._tables.open(TABLE), "n") // archive.PLACES))
            )
            if added and (table := self._tables.open(TABLE)):
                if len(table.list_indices()) < _INDEXES:
                    _prepare(table)
                else:
                    self._tables.tidy(TABLE, now=added > _MOST_UNINDEXED)
            self._synced = (ledger_stamp, self._tables.stamp(TABLE))

    def _project(self, batches: Iterable[Batch]) -> int:
        waiting: list[Passage] = []
        count = 0
        for batch in batches:
            if batch.replaces:
                waiting = [passage for passage in waiting if passage.origin not in batch.replaces]
                if table := self._tables.open(TABLE):
                    from lancedb.expr import col

                    table.delete(col("origin").isin(list(batch.replaces)))
            waiting += batch.passages
            count += len(batch.passages)
            if len(waiting) >= _ROWS_AT_ONCE:
                self._tables.add(TABLE, _rows(waiting))
                waiting = []
        if waiting:
            self._tables.add(TABLE, _rows(waiting))
        return count


def filter_columns(passages: Sequence[Passage]) -> dict[str, Any]:
    """What both the text and the vector table can be filtered by."""
    import pyarrow as pa

    return {
        "n": pa.array([p.n for p in passages], pa.int64()),
        "project": [p.project or "" for p in passages],
        "agent": [p.source.agent or "" for p in passages],
        "speaker": [p.speaker.value for p in passages],
        "said_at": pa.array([p.said_at.timestamp() for p in passages], pa.float64()),
    }


def _expired(col: Any, lit: Any, cutoff: datetime) -> Any:
    return (col("said_at") < lit(cutoff.timestamp())) & (col("speaker") != lit(Speaker.DOCUMENT.value))


def _prepare(table: Any) -> None:
    from lancedb.index import Bitmap, BTree

    text_index.prepare(table)
    for column, kind in (("n", BTree), ("key", BTree), ("project", Bitmap)):
        table.create_index(column, config=kind())


def _rows(passages: Sequence[Passage]) -> Any:
    import pyarrow as pa

    texts = {
        "key": [p.id for p in passages],
        "text": [p.text for p in passages],
        "session": [p.source.session or "" for p in passages],
        "turn": [p.turn for p in passages],
        "origin": [p.origin for p in passages],
        "words_only": [p.words_only for p in passages],
        text_index.TERMS: [" ".join(index_terms(p.text)) for p in passages],
    }
    return pa.table(filter_columns(passages) | texts)


def _select(table: Any, condition: Callable[[Any, Any], Any], limit: int | None) -> list[Passage]:
    from lancedb.expr import col, lit

    found = table.search().where(condition(col, lit)).select(_COLUMNS).limit(limit).to_arrow()
    return [
        Passage(
            key,
            text,
            project or None,
            datetime.fromtimestamp(at, UTC),
            Source(agent or None, session or None),
            Speaker(speaker),
            turn,
            origin,
            n,
        )
        for n, key, text, project, at, agent, session, speaker, turn, origin in sorted(
            zip(*(found[c].to_pylist() for c in _COLUMNS), strict=True)
        )
    ]
