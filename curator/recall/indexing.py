"""Bringing the search indexes and the vectors up to date."""

from collections.abc import Callable

from msgspec import Struct

from curator.curator import Curator
from curator.model import Change, Memory, Setting

MODEL_SETTING = "embeddings"


class Indexed(Struct, frozen=True):
    model: str | None
    memories: int
    passages: int
    embedded: int
    pending: int


def index(
    curator: Curator, most: int = 10**9, progress: Callable[[int, int], None] = lambda done, total: None
) -> Indexed:
    """Embed up to `most` texts. Each model has tables of its own, and the last model's go once the new are whole."""
    state = curator.store.read()
    memories, embedder, done = list(state[Memory].values()), curator.embedder, 0
    if not curator.store.label:
        return Indexed(embedder.name if embedder else None, 0, 0, 0, 0)
    curator.index.sync(state)
    passages = curator.archive.count()
    if embedder is None:
        return Indexed(None, len(memories), passages, 0, 0)
    total = len(curator.vectors.missing(memories)) + len(curator.passage_vectors.missing())

    def advance(count: int) -> None:
        nonlocal done
        progress(done := done + count, total)

    curator.vectors.fill(memories, most, advance)
    curator.vectors.save()
    curator.passage_vectors.fill(most - done, advance)
    if done >= total and state[Setting].get(MODEL_SETTING) != (setting := Setting(MODEL_SETTING, embedder.name)):
        for name in curator.shelf.names():
            if name.startswith(("vectors-", "passages-")) and name not in (
                curator.vectors.table,
                curator.passage_vectors.table,
            ):
                curator.shelf.drop(name)
        if not curator.store.resident:
            curator.store.commit(curator.run("index"), lambda _: [Change(setting)])
    return Indexed(embedder.name, len(memories), passages, done, max(0, total - done))
