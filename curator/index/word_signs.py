"""A vector for each word of a text, kept as the signs of its first dimensions: 24 bytes where it took 1,536.

A text's one vector blurs its details. With these, each word of a question finds the word that is most like it.
"""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from curator.index.embedder import Vectors

# Twice as many, or whole numbers in place of signs, found no more on LoCoMo.
_DIMENSIONS = 192


@runtime_checkable
class WordEmbedder(Protocol):
    def word_signs(self, text: str) -> bytes:
        """As `packed` makes them. Raises ModelUnavailable."""


def packed(words: Vectors) -> bytes:
    signs = np.zeros((len(words), _DIMENSIONS), bool)
    signs[:, : words.shape[1]] = words[:, :_DIMENSIONS] > 0
    return np.packbits(signs).tobytes()


def likeness(asked: bytes, texts: Sequence[bytes]) -> Vectors:
    """A row for each word asked and a column for each text: the cosine of its closest word. No text may be empty."""
    starts = np.cumsum([0, *(8 * len(text) // _DIMENSIONS for text in texts[:-1])])
    cosines = _unpacked(asked) @ _unpacked(b"".join(texts)).T
    return np.asarray(np.maximum.reduceat(cosines, starts, axis=1) / _DIMENSIONS, np.float32)


def _unpacked(signs: bytes) -> Vectors:
    bits = np.unpackbits(np.frombuffer(signs, np.uint8)).view(np.int8)
    return (2 * bits - 1).reshape(-1, _DIMENSIONS).astype(np.float32)
