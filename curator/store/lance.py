"""What every LanceDB table here needs. Importing LanceDB takes over a second, so it happens on first use."""

import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from curator.files import sync

# LanceDB reports its faults as these built-in types.
FAULTS = (RuntimeError, ValueError, OSError)
# Never compacted, 1,000 one-row commits take 48 MB and 0.3 s a query.
COMPACT_EVERY = 32
# A ledger's rows in one file. Full files are left alone, so that compaction does not rewrite the whole history.
LEDGER_FRAGMENT = 512
# Enough for the vector index of a million passages. It fills only as searches need it.
_CACHE_BYTES = 512 << 20
# Every commit leaves a manifest in this one, so a long run would fill any size.
_METADATA_BYTES = 8 << 20
# File times are coarse, so a file written just now may seem slightly older.
_CLOCK_SLACK_NS = 2_000_000_000


def preload() -> Any:
    """Import LanceDB now, for instance before taking a lock that others wait for."""
    os.environ.setdefault("LANCEDB_LOG", "off")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    import lancedb

    return lancedb


def connect(where: Path | str, options: dict[str, str] | None = None) -> Any:
    lancedb = preload()
    session = lancedb.Session(index_cache_size_bytes=_CACHE_BYTES, metadata_cache_size_bytes=_METADATA_BYTES)
    return lancedb.connect(str(where), read_consistency_interval=timedelta(0), session=session, storage_options=options)


def manifests(table: Path) -> list[str]:
    """The table's versions, newest first, without opening it."""
    try:
        return sorted(name for name in os.listdir(table / "_versions") if name.endswith(".manifest"))
    except FileNotFoundError:
        return []


def stamp(table: Path) -> str:
    """A value that changes with every commit to the table. Empty if there is no table."""
    for name in manifests(table)[:1]:
        try:
            status = (table / "_versions" / name).stat()
        except FileNotFoundError:
            return stamp(table)
        return f"{name}:{status.st_size}:{status.st_mtime_ns}"
    return ""


@contextmanager
def synced(table: Path) -> Iterator[None]:
    """Flush what the block writes to the disk, data before manifests. LanceDB does not."""
    since = time.time_ns() - _CLOCK_SLACK_NS
    parts = [table / part for part in ("data", "_deletions", "_transactions", "_versions")]
    before = {name for part in parts if part.exists() for name in os.listdir(part)}
    yield
    written: list[Path | str] = []
    for part in filter(Path.exists, parts):
        written += [f.path for f in os.scandir(part) if f.name not in before and f.stat().st_mtime_ns >= since]
        written.append(part)
    if not before:
        written += [table, table.parent]
    sync(*written)


def compact(table: Any, path: Path | None, rows_per_fragment: int) -> None:
    """Merge small files and drop old versions. The caller holds the table's write lock.

    With a `path`, the merged files are on the disk before the files that they replace are deleted.
    """
    options = {"target_rows_per_fragment": rows_per_fragment, "materialize_deletions_threshold": 0.1}
    if path:
        with synced(path):
            table.optimize(cleanup_older_than=timedelta(days=36500), compaction_options=options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It warns that a reader of an old version may fail. Ours try again.
        table.optimize(cleanup_older_than=timedelta(0), delete_unverified=True, compaction_options=options)
