"""A transcript's lines, streamed from a byte offset."""

import codecs
import hashlib
import io
import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from curator.files import check_size

LONGEST_LINE = 64 << 20
_BUFFER = 1 << 20
_SAMPLE = 1024
_BETWEEN_RECORDS = re.compile(rb"\r(?<=[} \t]\r)\r*\{")


def as_utf8(file: BinaryIO, path: str) -> BinaryIO:
    """A copy that Windows saved as UTF-16 is converted in memory, and offsets count in the result."""
    start = file.read(200)
    if json.detect_encoding(start).startswith("utf-8") or not start.strip(b"\0"):
        file.seek(0)
        return file
    with file:
        file.seek(0)
        data = file.read(2 * LONGEST_LINE + 1)
    check_size(len(data), 2 * LONGEST_LINE, f"{path}, which is not UTF-8,")
    return io.BytesIO(data.decode(json.detect_encoding(start), "replace").encode())


def with_line_feeds(file: BinaryIO) -> BinaryIO:
    """Where lines end in CR alone, each CR is read as LF. Offsets stay as they are."""
    file.seek(0)
    first = file.readline(LONGEST_LINE)
    file.seek(0)
    return io.BufferedReader(_LineFeeds(file), _BUFFER) if _BETWEEN_RECORDS.search(first) else file


class _LineFeeds(io.RawIOBase):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data.replace(b"\r", b"\n")
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()


def lines(file: BinaryIO, offset: int) -> Iterator[tuple[int, int, bytes | None]]:
    """Each whole line's start, end and bytes: None for one over the limit. A half-written last line is left."""
    file.seek(offset)
    while line := file.readline(LONGEST_LINE + 1):
        start, offset = offset, offset + len(line)
        if line[-1] != 10:
            if len(line) > LONGEST_LINE:
                while line[-1:] not in (b"\n", b""):
                    line = file.readline(_BUFFER)
                    offset += len(line)
                if line:
                    yield start, offset, None
                continue
            if not _is_whole(line):
                return
        yield start, offset, line.removeprefix(codecs.BOM_UTF8) if start == 0 else line


def fingerprint(file: BinaryIO, offset: int) -> str:
    """Of the file's start and of the bytes before the offset: if it differs later, the file was replaced."""
    position, checksum = file.tell(), hashlib.blake2b(digest_size=8)
    for start in (0, max(0, offset - _SAMPLE)):
        file.seek(start)
        checksum.update(file.read(min(offset, _SAMPLE)))
    file.seek(position)
    return checksum.hexdigest()


def _is_whole(line: bytes) -> bool:
    try:
        return line.rstrip().endswith(b"}") and bool(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return False
