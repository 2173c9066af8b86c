"""What every reader does, and how one decodes a line."""

import json
from typing import Generic, Protocol, TypeVar

import msgspec

from curator.errors import ByheartError
from curator.language.text import well_formed
from curator.model.turns import Turn

T = TypeVar("T")


class Unreadable(Exception):
    """A line that is not JSON, or not in any shape that the reader knows."""


class BadTranscript(ByheartError):
    """A whole file that cannot be read. Curation goes on with the next."""


class Reader(Protocol):
    """Reads one transcript, a line at a time, from its first line and then from any line on."""

    session: str

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        """The redacted turns that this line completes. Raises Unreadable."""


class LineDecoder(Generic[T]):
    """Typed and quick for a clean line; slow and forgiving for one with bad UTF-8 or half a surrogate pair."""

    def __init__(self, kind: type[T]) -> None:
        self._decode = msgspec.json.Decoder(kind).decode

    def __call__(self, line: bytes | msgspec.Raw) -> T:
        try:
            try:
                return self._decode(line)
            except msgspec.ValidationError:
                raise
            except (msgspec.DecodeError, UnicodeDecodeError):
                loose = json.loads(bytes(line).decode(errors="replace").lstrip("\ufeff\0"), strict=False)
                return self._decode(well_formed(json.dumps(loose, ensure_ascii=False)))
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise Unreadable(type(error).__name__) from None
