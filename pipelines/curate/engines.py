"""Reading, redacting, gating and embedding: here, on this machine's other cores, or on Ray.

Only that part is spread out. Judging and committing stay in one process and in order, so every engine gives the same.
"""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from curator.errors import ByheartError, ModelUnavailable
from curator.judge import gate
from curator.judge.judge import Cue, Signal
from curator.language.sentences import bare
from curator.model import Watermark
from curator.turns import Excerpt
from pipelines.curate.stretches import Stretch, stretches
from pipelines.readers.discovery import Transcript
from pipelines.readers.reader import BadTranscript

# Below this, starting workers costs more than they save.
WORTH_SPREADING = 200 << 20
# A worker returns a file's turns all at once, so a larger file is streamed here to keep memory flat.
_LARGEST_FOR_A_WORKER = 256 << 20

Work = tuple[Transcript, Watermark | None]


@dataclass(frozen=True)
class Prepared:
    stretch: Stretch
    signals: list[Signal] | None = None
    vectors: dict[str, Any] = field(default_factory=dict)


def prepared(engine: str, work: Sequence[Work], model: str | None) -> Generator[Iterable[Prepared]]:
    """For each transcript in turn, its stretches. Going through them may raise BadTranscript."""
    if engine == "single":
        yield from map(_here, work)
        return
    with (_ray if engine == "ray" else _processes)() as (submit, workers):
        ahead: deque[Callable[[], Iterable[Prepared]]] = deque()
        for item in work:
            ahead.append(
                partial(_here, item)
                if item[0].size > _LARGEST_FOR_A_WORKER
                else partial(_unwrapped, submit(item, model))
            )
            if len(ahead) > 2 * workers:
                yield ahead.popleft()()
        yield from (result() for result in ahead)


def prepare(item: Work, model: str | None) -> list[Prepared] | BadTranscript:
    """What a worker runs."""
    found = []
    try:
        for stretch in stretches(*item):
            signals = gate.signals(Excerpt(stretch.turns, stretch.start, None, stretch.source))
            texts = [bare(topic) for signal in signals if signal.cue is Cue.STATEMENT for topic in signal.topics]
            vectors = {}
            with suppress(ModelUnavailable):
                vectors = dict(zip(texts, _embedder(model).embed(texts), strict=True)) if model and texts else {}
            found.append(Prepared(stretch, signals, vectors))
    except BadTranscript as error:
        return error
    return found


def _here(item: Work) -> Iterator[Prepared]:
    return map(Prepared, stretches(*item))


def _unwrapped(result: Callable[[], list[Prepared] | BadTranscript]) -> Iterator[Prepared]:
    if isinstance(found := result(), BadTranscript):
        raise found
    yield from found


@cache
def _embedder(model: str) -> Any:
    from curator.recall.onnx_embedder import OnnxEmbedder

    return OnnxEmbedder(model, Path(os.devnull))


@contextmanager
def _processes() -> Iterator[tuple[Callable[..., Any], int]]:
    workers = max(1, min(8, (os.cpu_count() or 1) - 1))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_a_worker)
    try:
        yield (lambda *arguments: pool.submit(prepare, *arguments).result), workers
    finally:
        pool.shutdown(cancel_futures=True)


def _become_a_worker() -> None:
    def leave_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            wait([parent.sentinel])
            os._exit(1)

    os.nice(10)
    threading.Thread(target=leave_with_the_parent, daemon=True).start()


@contextmanager
def _ray() -> Iterator[tuple[Callable[..., Any], int]]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise ByheartError("Ray is not installed.", "Install byheart with its extra: byheart[ray].") from None
    ray.init(
        log_to_driver=False, logging_level="ERROR", include_dashboard=None if os.environ.get("RAY_ADDRESS") else False
    )
    try:
        task = ray.remote(max_retries=5)(prepare)
        yield (lambda *arguments: partial(ray.get, task.remote(*arguments))), int(ray.cluster_resources().get("CPU", 1))
    finally:
        ray.shutdown()
