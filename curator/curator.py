"""One user's memory: the parts that every operation is handed. The heavy ones load on first use."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from curator import clock as clocks
from curator.config import Config
from curator.home import Home
from curator.log import Log
from curator.model import Run
from curator.store.shelf import Shelf
from curator.store.store import Rehearsal, Store

if TYPE_CHECKING:
    from curator.recall.embedder import Embedder
    from curator.recall.reranker import Reranker
    from curator.store.archive import Archive
    from curator.store.memory_index import MemoryIndex
    from curator.store.memory_vectors import MemoryVectors
    from curator.store.passage_vectors import PassageVectors


class Curator:
    """`notify` takes what the user should hear that is not a result. In a rehearsal nothing is written."""

    def __init__(
        self,
        home: Home,
        config: Config,
        *,
        clock: clocks.Clock = clocks.now,
        notify: Callable[[str], None] = lambda _: None,
        ask_key: Callable[[], str | None] = lambda: None,
        rehearsal: bool = False,
    ) -> None:
        self.home = home
        self.config = config
        self.clock = clock
        self.notify = notify
        self.rehearsal = rehearsal
        store = Store(home, clock, ask_key, encrypt_new=config.store.encrypt)
        if config.store.uri:
            from curator.store.bucket import BucketStore

            store = BucketStore(home, clock, config.store, notify)
        self.store = Rehearsal(store, clock) if rehearsal else store
        self.shelf = Shelf(home, None if rehearsal else store)
        self.log = Log(None if rehearsal else home.logs / "byheart.log")

    def rehearsed(self) -> Curator:
        """The same memory, in which nothing is written."""
        ask_key = self.store.vault.ask_key
        return Curator(self.home, self.config, clock=self.clock, notify=self.notify, ask_key=ask_key, rehearsal=True)

    def run(self, actor: str) -> Run:
        return Run(secrets.token_hex(5), actor)

    @cached_property
    def embedder(self) -> Embedder | None:
        config = self.config.embeddings
        if config.provider not in ("local", "none"):
            from curator.recall.remote_embedder import RemoteEmbedder

            return RemoteEmbedder(config)
        from curator.recall.onnx_embedder import MINILM, OnnxEmbedder

        failed_mark = self.home.run / "download-failed"
        return OnnxEmbedder(config.model or MINILM, failed_mark) if config.provider == "local" else None

    @cached_property
    def reranker(self) -> Reranker:
        from curator.recall.reranker import Reranker

        return Reranker(self.home.run / "download-failed")

    @cached_property
    def vectors(self) -> MemoryVectors:
        from curator.store.memory_vectors import MemoryVectors

        return MemoryVectors(self.embedder, self.shelf, lambda text: self.notify(text))

    @cached_property
    def index(self) -> MemoryIndex:
        from curator.store.memory_index import MemoryIndex

        return MemoryIndex(self.shelf)

    @cached_property
    def archive(self) -> Archive:
        from curator.store.archive import Archive

        return Archive(self.store, self.shelf, self.config.archive)

    @cached_property
    def passage_vectors(self) -> PassageVectors:
        from curator.store.passage_vectors import PassageVectors

        return PassageVectors(self.archive, self.shelf, self.vectors.space, self.vectors.embed)

    def close(self) -> None:
        """Leave the caches fresh for the next process."""
        if "vectors" in self.__dict__:
            self.vectors.save()
        self.store.checkpoint()
