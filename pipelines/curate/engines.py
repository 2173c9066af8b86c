"""Reading and redacting: here, on this machine's other cores, or on Ray.

Only that stage is spread out. The later ones stay in one process and in order, so every engine gives the same.
"""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import wait
from typing import Any

from curator.errors import ByheartError
from curator.model import Watermark
from pipelines.curate.stretches import Stretch, stretches
from pipelines.readers.discovery import Transcript
from pipelines.readers.reader import BadTranscript

# Below this, starting workers costs more than they save.
_WORTH_SPREADING = 200 << 20
# A worker returns a file's turns all at once, so a larger file is streamed here to keep memory flat.
_LARGEST_FOR_A_WORKER = 256 << 20

Work = tuple[Transcript, Watermark | None]


def read_each(engine: str, work: Sequence[Work], size: int) -> Generator[Iterable[Stretch]]:
    """For each transcript in turn, its stretches. Going through them may raise BadTranscript."""
    is_large = size > _WORTH_SPREADING and len(work) > 1 and (os.cpu_count() or 1) > 1
    if engine == "single" or (engine == "auto" and not is_large):
        yield from (stretches(*item) for item in work)
        return
    with (_ray if engine == "ray" else _processes)() as (submit, workers):
        ahead: deque[Iterable[Stretch]] = deque()
        for item in work:
            ahead.append(stretches(*item) if item[0].size > _LARGEST_FOR_A_WORKER else _unwrapped(submit(item)))
            if len(ahead) > 2 * workers:
                yield ahead.popleft()
        yield from ahead


def read_whole(item: Work) -> list[Stretch] | BadTranscript:
    """What a worker runs."""
    try:
        return list(stretches(*item))
    except BadTranscript as error:
        return error


def _unwrapped(result: Callable[[], list[Stretch] | BadTranscript]) -> Iterator[Stretch]:
    if isinstance(found := result(), BadTranscript):
        raise found
    yield from found


@contextmanager
def _processes() -> Iterator[tuple[Callable[..., Any], int]]:
    workers = max(1, min(8, (os.cpu_count() or 1) - 1))
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _become_a_worker)
    try:
        yield (lambda *arguments: pool.submit(read_whole, *arguments).result), workers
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
        task = ray.remote(max_retries=5)(read_whole)
        yield (lambda *arguments: partial(ray.get, task.remote(*arguments))), int(ray.cluster_resources().get("CPU", 1))
    finally:
        ray.shutdown()
