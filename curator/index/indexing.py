"""Bringing the search indexes and the vectors up to date."""

from collections.abc import Callable

from msgspec import Struct

from curator.index.indexes import Indexes
from curator.model import Memory
from curator.store.store import Store


class Indexed(Struct, frozen=True):
    model: str | None
    memories: int
    passages: int
    embedded: int
    pending: int


def index(
    store: Store,
    indexes: Indexes,
    most: int = 10**9,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Indexed:
    """Embed up to `most` texts. Each model has tables of its own, and the last model's go once the new are whole."""
    state = store.read()
    memories, embedder, done = list(state[Memory].values()), indexes.embedder, 0
    if not state.history:
        return Indexed(embedder.name if embedder else None, 0, 0, 0, 0)
    indexes.texts.sync(state)
    passages = indexes.archive.count()
    if embedder is None:
        return Indexed(None, len(memories), passages, 0, 0)
    total = len(indexes.vectors.missing(memories)) + len(indexes.passage_vectors.missing())

    def advance(count: int) -> None:
        nonlocal done
        progress(done := done + count, total)

    indexes.vectors.fill(memories, most, advance)
    indexes.vectors.save()
    indexes.passage_vectors.fill(most - done, advance)
    if done >= total:
        own = (indexes.vectors.table, indexes.passage_vectors.table)
        for name in indexes.tables.names():
            if name.startswith(("vectors-", "passages-")) and name not in own:
                indexes.tables.drop(name)
    return Indexed(embedder.name, len(memories), passages, done, max(0, total - done))
