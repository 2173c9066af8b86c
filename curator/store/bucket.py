"""Object storage, as a place for ledgers."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from typing import Any

from curator.config import StoreConfig
from curator.errors import ByheartError, Unreachable
from curator.store import lance
from curator.store.folder import FORMAT

_COMPACT_EVERY = 64
# Another machine may be in the middle of reading an old version.
_KEEP_VERSIONS = timedelta(minutes=10)


class Bucket:
    def __init__(self, config: StoreConfig) -> None:
        self.uri = config.uri
        self._config = config
        self._tables: dict[str, Any] = {}

    def connect(self) -> Any:
        """With no region in the config, Lance takes it from AWS_REGION or AWS_DEFAULT_REGION, or asks the bucket."""
        options = {"timeout": "10s", "connect_timeout": "2s", "client_max_retries": "1", "client_retry_timeout": "5"}
        if endpoint := self._config.endpoint or os.environ.get("AWS_ENDPOINT_URL"):
            options |= {"endpoint": endpoint, "allow_http": str(endpoint.startswith("http:")).lower()}
        if region := self._config.region or os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"):
            options["region"] = region
        elif endpoint:  # Only AWS can be asked, and most other servers take any.
            options["region"] = "us-east-1"
        return lance.connect(self.uri, options)

    def journals(self) -> list[str]:
        names = [name for name in self.connect().list_tables().tables if name.startswith("journal-format-")]
        if not all(re.match(rf"journal-format-{FORMAT}\b", name) for name in names):
            raise ByheartError("The bucket's store has another format.", "Upgrade byheart. The store was not touched.")
        return names

    def stamp(self, name: str) -> str:
        with self.reaching():
            if name not in self._tables:
                if name not in self.journals():
                    return ""
                self._tables[name] = self.connect().open_table(name)
            return str(self._tables[name].version)

    def synced(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()

    def insert(self, table: Any, rows: Any) -> bool:
        """One row. The primary key makes the bucket's conditional write reject the second of two inserts."""
        from lancedb.expr import col

        table.merge_insert("seq").when_not_matched_insert_all().execute(rows)
        held = table.search().where(col("seq") == rows["seq"][0].as_py()).to_arrow()
        return bool(held["entry"].to_pylist() == rows["entry"].to_pylist())

    def highest(self, name: str) -> int:
        return 0

    def tidy(self, table: Any, name: str, seq: int) -> None:
        if seq % _COMPACT_EVERY == 0:
            options = {"target_rows_per_fragment": lance.LEDGER_FRAGMENT}
            table.optimize(cleanup_older_than=_KEEP_VERSIONS, compaction_options=options)

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except lance.FAULTS as error:
            self._tables.clear()
            raise Unreachable(
                f"{self.uri} cannot be reached: {str(error)[:160]}.",
                "Check store.uri, store.endpoint and the AWS keys. "
                "Reading goes on from the local copy, and curation catches up later.",
            ) from error
