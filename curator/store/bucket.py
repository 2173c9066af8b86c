"""A journal on object storage, shared by a team. The archive, the indexes and a copy of the state stay on each machine."""

import getpass
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import timedelta
from typing import Any

from msgspec.structs import replace

from curator.clock import Clock
from curator.config import StoreConfig
from curator.errors import ByheartError, Unreachable
from curator.home import Home
from curator.model import Change, Entry, Handoff, Link, Memory, Project, Run, Status
from curator.store import lance
from curator.store.ledger import Ledger
from curator.store.state import State
from curator.store.store import Decide, Store
from curator.store.vault import FORMAT, Label
from curator.text import digest

_FRESH_SECONDS = 2
_RETRY_SECONDS = 15
_COMPACT_EVERY = 64
# Another machine may be in the middle of reading an old version.
_KEEP_VERSIONS = timedelta(minutes=10)


class Bucket:
    folder = None

    def __init__(self, config: StoreConfig) -> None:
        self._config = config
        self._table: Any = None

    def connect(self) -> Any:
        endpoint = self._config.endpoint or os.environ.get("AWS_ENDPOINT_URL", "")
        options = {"timeout": "10s", "connect_timeout": "2s", "client_max_retries": "1", "client_retry_timeout": "5"}
        options |= {"endpoint": endpoint, "allow_http": str(endpoint.startswith("http:")).lower()} if endpoint else {}
        options["region"] = self._config.region or os.environ.get("AWS_REGION") or "us-east-1"
        return lance.connect(self._config.uri, options)

    def stamp(self, name: str) -> str:
        try:
            if self._table is None:
                database = self.connect()
                journals = [table for table in database.list_tables().tables if table.startswith("journal-format-")]
                if set(journals) - {name}:
                    raise ByheartError(
                        "The bucket's store has another format.", "Upgrade byheart. The store was not touched."
                    )
                if not journals:
                    return ""
                self._table = database.open_table(name)
            return str(self._table.version)
        except lance.FAULTS as error:
            self._table = None
            raise self.unreachable(error) from error

    def synced(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()

    def compact(self, table: Any, name: str, seq: int, rows_per_fragment: int) -> None:
        if seq % _COMPACT_EVERY == 0:
            table.optimize(
                cleanup_older_than=_KEEP_VERSIONS, compaction_options={"target_rows_per_fragment": rows_per_fragment}
            )

    def unreachable(self, error: Exception) -> Unreachable:
        hint = "Check store.uri, store.endpoint and the AWS keys. Reading goes on from the local copy, and curation catches up later."
        return Unreachable(f"{self._config.uri} cannot be reached: {str(error)[:160]}.", hint)


class BucketStore(Store):
    def __init__(self, home: Home, clock: Clock, config: StoreConfig, notify: Callable[[str], None]) -> None:
        super().__init__(home, clock)
        if config.encrypt:
            self.require_local("Encrypting")
        self._bucket = Bucket(config)
        self._shared = Ledger(self._bucket, f"journal-format-{FORMAT}")
        self._identity = (config.uri, config.user or getpass.getuser())
        self._notify = notify
        self._next_pull = 0.0
        self._snapshot_time = 0

    def read(self) -> State:
        """Never fails for want of the bucket. In the server it never waits for it either."""
        if not (self.frozen or self.resident):
            self.pull()
        elif label := self._follow_label():
            self._take_newer_snapshot(label)
        return self._state

    def pull(self) -> None:
        if time.monotonic() >= self._next_pull:
            try:
                self._refresh()
                self._next_pull = time.monotonic() + _FRESH_SECONDS
            except Unreachable:
                self._notify("The bucket cannot be reached, so this is the local copy.")
                self._next_pull = time.monotonic() + _RETRY_SECONDS

    def commit(self, run: Run, decide: Decide) -> Sequence[Change]:
        changes = super().commit(run, decide)
        self._next_pull = time.monotonic() + _FRESH_SECONDS
        return changes

    def entries(self) -> list[Entry]:
        self._refresh()
        return list(self._entries(0)) if self._stamp else []

    def require_local(self, doing: str) -> None:
        raise ByheartError(
            f"{doing} is not possible for a store in a bucket.",
            "Use the bucket's own encryption and versioning; see docs/teams.md.",
        )

    def _refresh(self) -> State:
        if not (label := self._follow_label()):
            with self.writing():
                label = self.create()
        if label.sealing:
            self.require_local("Using an encrypted home")
        return super()._refresh() if self._shared.stamp() else self._state

    def _journal(self, label: Label) -> Ledger:
        return self._shared

    def _history(self, label: Label) -> str:
        return digest(label.id, *self._identity)

    def _is_latest(self, label: Label, stamp: str) -> bool:
        return True

    def _append(self, entry: Entry) -> bool:
        entry = replace(entry, author=self._identity[1])
        try:
            if not self._shared.stamp():
                try:
                    self._shared.create()
                except lance.FAULTS:
                    if not self._shared.stamp():  # Otherwise another machine made it at the same moment.
                        raise
            if not self._shared.append(entry.seq, self.codec.pack(entry)):
                return False
        except lance.FAULTS as error:
            raise self._bucket.unreachable(error) from error
        with self._refreshing:
            self._state, self._stamp = self._state.apply([entry]), f"after {entry.seq}"
        return True

    def _entries(self, after: int) -> Iterator[Entry]:
        for entry in super()._entries(after):
            yield (
                entry
                if entry.author == self._identity[1]
                else replace(entry, changes=tuple(filter(_is_for_the_team, entry.changes)))
            )

    def _take_newer_snapshot(self, label: Label) -> None:
        """So that the server sees at once what a command on this machine has just written."""
        with suppress(OSError), self._refreshing:
            if (written := (self.home.cache / "state").stat().st_mtime_ns) != self._snapshot_time:
                self._snapshot_time = written
                if (loaded := self._load_snapshot(label)) and loaded[0].seq > self._state.seq:
                    self._state, self._stamp = loaded


def _is_for_the_team(change: Change) -> bool:
    """Global memories, candidates, watermarks, sessions and spending stay each person's own."""
    if isinstance(record := change.record, Memory):
        return record.project is not None and record.status is not Status.CANDIDATE
    return isinstance(record, Project | Link | Handoff)
