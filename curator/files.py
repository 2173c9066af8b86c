"""Reading users' text files however they were saved, and writing files whole or not at all."""

import codecs
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from curator.errors import ByheartError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def encoding_of(start: bytes) -> str:
    """The Unicode encoding that a file's first bytes show."""
    for mark, name in _MARKS:
        if start.startswith(mark):
            return name
    sample = start[:200]
    if sample.count(0) > len(sample) // 4:
        return "utf-16-le" if sample[1::2].count(0) > sample[::2].count(0) else "utf-16-be"
    return "utf-8"


def decode(data: bytes) -> str:
    """Text with Unix line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = encoding_of(data)
    text = data.decode(encoding, "replace")
    # A stray byte among good UTF-8 is damage; no good sequence at all is a legacy encoding.
    if encoding == "utf-8" and "\ufffd" in text and data.decode("utf-8", "ignore").isascii():
        text = data.decode("cp1252", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
                os.fsync(file.fileno())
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
                os.fsync(file.fileno())
            except BaseException:
                path.unlink()
                raise
    sync(path.parent)


def sync(path: Path | str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
