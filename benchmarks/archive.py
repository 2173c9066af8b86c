"""Warm hybrid search at size, beside a bare LanceDB query: python -m benchmarks.archive [PASSAGES]."""

import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median

import numpy as np

from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.index.embedder import normalised
from curator.index.word_signs import packed
from curator.model import Source, Speaker
from curator.model.requests import Scope, SearchRequest
from curator.recall.search import search
from pipelines.passages import passage
from tests.support.workload import ERRANDS

rng = np.random.default_rng(0)
WORDS = np.array(["".join(rng.choice(list("bcdfghklmnprtaeiou"), 6)) for _ in range(50_000)])
STEP = 20_000


def words(count):
    return " ".join(WORDS[(rng.zipf(1.15, count) - 1) % len(WORDS)])


def milliseconds(work, items):
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(1000 * (time.perf_counter() - start))
    return median(times[len(times) // 2 :])


def main(count=100_000):
    with tempfile.TemporaryDirectory() as scratch:
        parts, now = assemble(Home(Path(scratch)), Config()), datetime.now(UTC)
        # Vectors scattered around those of real sentences, so that they cluster as real ones do.
        centres = parts.indexes.embedder.embed(ERRANDS)

        def vectors(size):
            mixed = (
                centres[rng.integers(len(centres), size=size)] + 0.6 * centres[rng.integers(len(centres), size=size)]
            )
            return normalised(mixed + 0.025 * rng.standard_normal(mixed.shape, np.float32))

        for start in range(0, count, STEP):
            texts = range(start, start + STEP)
            parts.indexes.archive.add(
                [passage(words(50), f"p{i // 50 % 4}", now, Source("x", str(i // 50)), Speaker.PERSON) for i in texts]
            )
        for batch in parts.store.folder.batches():
            signs = [packed(rng.standard_normal((50, 192), np.float32)) for _ in batch.passages]
            parts.indexes.passage_vectors.add(list(batch.passages), vectors(len(batch.passages)), signs)
        parts.indexes.archive.sync()
        parts.indexes.passage_vectors.tidy(now=True)
        question, keywords = (
            milliseconds(
                lambda q: search(parts.store, parts.indexes, SearchRequest(q, Scope("/", "p1"), within="archive")),
                [" ".join(rng.choice(WORDS[20:5000], length)) for _ in range(200)],
            )
            for length in (5, 2)
        )
        table = parts.indexes.tables.open(parts.indexes.passage_vectors.table)
        bare = milliseconds(
            lambda v: table.search(v).distance_type("dot").select(["n", "_distance"]).limit(10).to_arrow(), vectors(100)
        )
        near = parts.indexes.passage_vectors.near
        recall = mean(len(near(v, None, 10).keys() & near(v, None, 10, exact=True).keys()) / 10 for v in vectors(30))
        print(
            f"{count:,} passages: question {question:.1f} ms, keywords {keywords:.1f} ms, "
            f"bare vector query {bare:.1f} ms, "
            f"recall at 10 against exact {recall:.0%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
