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
    from curator.store.memory_index import MemoryIndex
    from curator.store.memory_vectors import MemoryVectors


class Curator:
    """`notify` takes what the user should hear that is not a result. In a rehearsal nothing is written."""

    def __init__(
        self,
        home: Home,
        config: Config,
        *,
        clock: clocks.Clock = clocks.now,
        notify: Callable[[str], None] = lambda _: None,
        rehearsal: bool = False,
    ) -> None:
        self.home = home
        self.config = config
        self.clock = clock
        self.notify = notify
        self.rehearsal = rehearsal
        self.store = (Rehearsal if rehearsal else Store)(home, clock)
        self.log = Log(None if rehearsal else home.logs / "byheart.log")

    def run(self, actor: str) -> Run:
        return Run(secrets.token_hex(5), actor)

    @cached_property
    def embedder(self) -> Embedder | None:
        if self.config.embeddings.provider == "none":
            return None
        from curator.recall.onnx_embedder import MINILM, OnnxEmbedder

        return OnnxEmbedder(self.config.embeddings.model or MINILM, self.home.cache / "download-failed")

    @property
    def judging_embedder(self) -> Embedder | None:
        return self.embedder

    @cached_property
    def vectors(self) -> MemoryVectors:
        from curator.store.memory_vectors import MemoryVectors

        return MemoryVectors(self.embedder, self.shelf, self.notify)

    @cached_property
    def index(self) -> MemoryIndex:
        from curator.store.memory_index import MemoryIndex

        return MemoryIndex(self.shelf)

    @cached_property
    def shelf(self) -> Shelf:
        return Shelf(None if self.rehearsal else self.home)

    def close(self) -> None:
        """Leave the caches fresh for the next process."""
        if "vectors" in self.__dict__:
            self.vectors.save()
        self.store.checkpoint()
