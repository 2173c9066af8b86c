"""Reading users' text files however they were saved, and writing files whole or not at all."""

import fcntl
import io
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from curator.errors import ByheartError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode(data: bytes) -> str:
    """Text with Unix line ends."""
    encoding = "ascii"
    if b"\0" in data or not data.isascii():  # The import takes half as long as a whole search.
        import chardet

        found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS, no_match_encoding="utf-8")
        encoding = found["encoding"] or "utf-8"
    return io.TextIOWrapper(io.BytesIO(data), encoding, "replace").read().removeprefix("\ufeff")


def check_size(size: int, limit: int, what: object) -> None:
    if size > limit:
        raise ByheartError(f"{what} is larger than the limit of {limit >> 20} MB.", "Split it into smaller parts.")


def read_text(path: Path, limit: int) -> str:
    check_size(path.stat().st_size, limit, path)
    with path.open("rb") as file:
        data = file.read(limit + 1)  # A pipe has no size.
    check_size(len(data), limit, path)
    return decode(data)


def write_atomically(path: Path, data: bytes, *, durable: bool = True, mode: int = 0o600) -> None:
    """Replace the file, or the file that it links to. An existing file keeps its permissions."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.{threading.get_ident()}.tmp")
    try:
        with open(scratch, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                _flush_to_disk(file.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode & 0o777)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
    if durable:
        sync(target.parent)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """A private file that is built with no name, so that a kill leaves nothing hidden."""
    with tempfile.TemporaryFile(dir=path.parent) as scratch:
        yield scratch
        scratch.seek(0)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            try:
                shutil.copyfileobj(scratch, file)
                file.flush()
                _flush_to_disk(file.fileno())
            except BaseException:
                path.unlink()
                raise
    sync(path.parent)


def sync(*paths: Path | str) -> None:
    """In this order, and all on one disk: its cache, which is slow to empty, is emptied once, after the last."""
    for number, path in enumerate(paths, 1):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            if number == len(paths):
                _flush_to_disk(descriptor)
            else:
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _flush_to_disk(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache, where a power cut loses it."""
    os.fsync(descriptor)
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        with suppress(OSError):  # Some file systems, such as network ones, do not have it.
            fcntl.fcntl(descriptor, full_sync)
