"""The bytes of a stored value: a CRC-32 over MessagePack, compressed where that pays, and sealed if there is a key."""

import zlib
from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec
import zstandard

from curator.errors import StoreDamaged
from curator.model import Batch, Entry
from curator.store.sealing import Cipher

T = TypeVar("T")

_PLAIN, _ZSTD, _SEALED = b"p", b"z", b"s"
_WORTH_COMPRESSING = 2048


class Corrupt(Exception):
    pass


class Codec:
    def __init__(self, cipher: Cipher | None = None) -> None:
        self.cipher = cipher

    def pack(self, value: object, *, compress: bool = True) -> bytes:
        data = msgspec.msgpack.encode(value)
        body = _ZSTD + zstandard.compress(data, 3) if compress and len(data) > _WORTH_COMPRESSING else _PLAIN + data
        if self.cipher:
            body = _SEALED + self.cipher.seal(body)
        return zlib.crc32(body).to_bytes(4) + body

    def unpack(self, stored: bytes | None, kind: type[T]) -> T:
        body = memoryview(stored or b"")[4:]
        if not (stored and body) or zlib.crc32(body).to_bytes(4) != stored[:4]:
            raise Corrupt("its checksum is wrong")
        if (body[:1] == _SEALED) != bool(self.cipher):
            raise Corrupt("it is not sealed as the store is")
        try:
            if self.cipher:
                body = memoryview(self.cipher.open(body[1:]))
            return msgspec.msgpack.decode(zstandard.decompress(body[1:]) if body[:1] == _ZSTD else body[1:], type=kind)
        except (ValueError, msgspec.DecodeError, zstandard.ZstdError) as error:
            raise Corrupt(str(error)) from error

    def pack_rows(self, values: Iterable[Entry | Batch]) -> Iterator[tuple[int, bytes]]:
        return ((value.seq, self.pack(value)) for value in values)

    def unpack_rows(self, rows: Iterable[tuple[int, bytes]], kind: type[T]) -> Iterator[T]:
        for seq, stored in rows:
            try:
                yield self.unpack(stored, kind)
            except Corrupt as error:
                raise StoreDamaged(f"{kind.__name__.lower()} {seq} cannot be read: {error}") from None
