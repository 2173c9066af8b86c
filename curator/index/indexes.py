"""The ways to look a text up. Each loads on first use, since numpy and the models take longer than most commands."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from curator.config import Config
from curator.index.tables import IndexTables
from curator.store.folder import StoreFolder

if TYPE_CHECKING:
    from curator.index.archive import Archive
    from curator.index.embedder import Embedder
    from curator.index.memory_texts import MemoryTexts
    from curator.index.memory_vectors import MemoryVectors
    from curator.index.passage_vectors import PassageVectors
    from curator.index.reranker import Reranker


class Indexes:
    def __init__(
        self, folder: StoreFolder, tables: IndexTables, config: Config, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        self.tables = tables
        self._folder = folder
        self._config = config
        self._notify = notify
        self._failed_mark = folder.home.run / "download-failed"

    def scratch(self) -> Indexes:
        """For a scratch store: its tables stay in this process."""
        return Indexes(self._folder, IndexTables(self._folder.home, None), self._config, self._notify)

    @cached_property
    def embedder(self) -> Embedder | None:
        config = self._config.embeddings
        if config.provider not in ("local", "none"):
            from curator.index.remote_embedder import RemoteEmbedder

            return RemoteEmbedder(config)
        from curator.index.onnx_embedder import MINILM, OnnxEmbedder

        return OnnxEmbedder(config.model or MINILM, self._failed_mark) if config.provider == "local" else None

    @cached_property
    def reranker(self) -> Reranker:
        from curator.index.reranker import Reranker

        return Reranker(self._failed_mark)

    @cached_property
    def vectors(self) -> MemoryVectors:
        from curator.index.memory_vectors import MemoryVectors

        return MemoryVectors(self.embedder, self.tables, self._notify)

    @cached_property
    def texts(self) -> MemoryTexts:
        from curator.index.memory_texts import MemoryTexts

        return MemoryTexts(self.tables)

    @cached_property
    def archive(self) -> Archive:
        from curator.index.archive import Archive

        return Archive(self._folder, self.tables, self._config.archive)

    @cached_property
    def passage_vectors(self) -> PassageVectors:
        from curator.index.passage_vectors import PassageVectors
        from curator.index.word_signs import WordEmbedder

        words = self.embedder if isinstance(self.embedder, WordEmbedder) else None
        return PassageVectors(self.archive, self.tables, self.vectors.space, self.vectors.embed, words=words)

    def save(self) -> None:
        """Keep the vectors that were made."""
        if "vectors" in self.__dict__:
            self.vectors.save()
