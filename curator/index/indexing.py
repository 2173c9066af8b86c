"""Bringing the search indexes and the vectors up to date."""

from collections.abc import Callable, Sequence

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
    among: Sequence[Memory] | None = None,
) -> Indexed:
    """Embed up to `most` texts. Each model has tables of its own, and the last model's go once the new are whole.

    `among` are the memories that may lack a vector, where the caller knows.
    """
    state = store.read()
    count, embedder, done = len(state[Memory]), indexes.embedder, 0
    memories = list(state[Memory].values()) if among is None else among
    if not state.history:
        return Indexed(embedder.name if embedder else None, 0, 0, 0, 0)
    indexes.texts.sync(state)
    passages = indexes.archive.count()
    if embedder is None:
        return Indexed(None, count, passages, 0, 0)
    total = len(indexes.vectors.missing(memories)) + len(indexes.passage_vectors.missing())

    def advance(more: int) -> None:
        nonlocal done
        progress(done := done + more, total)

    indexes.vectors.fill(memories, most, advance)
    indexes.vectors.save()
    indexes.passage_vectors.fill(most - done, advance)
    if done >= total:
        own = (indexes.vectors.table, indexes.passage_vectors.table)
        for name in indexes.tables.names():
            if name.startswith(("vectors-", "passages-")) and name not in own:
                indexes.tables.drop(name)
    return Indexed(embedder.name, count, passages, done, max(0, total - done))
