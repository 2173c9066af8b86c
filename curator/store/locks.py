"""Locks between processes. The kernel releases them when their holder dies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from curator.errors import ByheartError


class Busy(ByheartError):
    pass


@contextmanager
def locked(path: Path, timeout: float, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold the lock, waiting up to `timeout` seconds for it, or for ever if that is negative."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, mode=0o600)
    try:
        try:
            lock.acquire(timeout=0)
        except Timeout:
            if on_wait:
                on_wait()
            lock.acquire(timeout=timeout, poll_interval=0.01 if timeout >= 0 else 0.1)
    except Timeout:
        raise Busy(f"Another byheart process holds {path}.", "Try again when it has finished.") from None
    try:
        yield
    finally:
        lock.release()
