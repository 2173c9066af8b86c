"""The bytes of a stored value: a CRC-32, then MessagePack, compressed where that pays."""

import zlib
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")

_PLAIN, _ZSTD = b"p", b"z"
_WORTH_COMPRESSING = 2048


class Corrupt(Exception):
    pass


def pack(value: object, *, compress: bool = True) -> bytes:
    data = msgspec.msgpack.encode(value)
    body = _ZSTD + zstandard.compress(data, 3) if compress and len(data) > _WORTH_COMPRESSING else _PLAIN + data
    return zlib.crc32(body).to_bytes(4) + body


def unpack(stored: bytes, kind: type[T]) -> T:
    body = memoryview(stored)[4:]
    if len(stored) < 5 or zlib.crc32(body).to_bytes(4) != stored[:4]:
        raise Corrupt("its checksum is wrong")
    try:
        return msgspec.msgpack.decode(zstandard.decompress(body[1:]) if body[:1] == _ZSTD else body[1:], type=kind)
    except (msgspec.DecodeError, zstandard.ZstdError) as error:
        raise Corrupt(str(error)) from error
