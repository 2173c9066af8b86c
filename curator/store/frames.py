"""Each ledger row names its own number and length, so that it can be found in a damaged table's raw files."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

_MAGIC = b"\xb7byheart"
_HEAD = struct.Struct(">8sQQI")


def frame(seq: int, data: bytes) -> bytes:
    return _HEAD.pack(_MAGIC, seq, len(data), zlib.crc32(data, seq & 0xFFFFFFFF)) + data


def unframe(stored: bytes | None, at: int = 0) -> tuple[int, bytes] | None:
    """None if it is damaged."""
    if stored is None or len(stored) < at + _HEAD.size:
        return None
    magic, seq, length, checksum = _HEAD.unpack_from(stored, at)
    data = stored[at + _HEAD.size : at + _HEAD.size + length]
    return (seq, data) if magic == _MAGIC and seq < 1 << 32 and zlib.crc32(data, seq) == checksum else None


def carve(table: Path) -> Iterator[tuple[int, bytes]]:
    """Every whole row in the table's data files, whatever its manifests say. Older files come first."""
    for path in sorted(table.glob("data/*"), key=lambda path: path.stat().st_mtime_ns):
        data = path.read_bytes()
        yield from filter(None, (unframe(data, found.start()) for found in re.finditer(re.escape(_MAGIC), data)))
