"""Encryption at rest: AES-256-GCM under a key derived with scrypt."""

import hashlib
import os
import unicodedata

from msgspec import Struct

from curator.errors import ByheartError

_NONCE_BYTES = 12
# 64 MB and about 0.15 s for each guess. A cold hook pays it too, so it is no higher.
_COST = 1 << 16


class Locked(ByheartError):
    pass


class Sealing(Struct, frozen=True):
    """What is stored of a key: enough to tell the right one, and nothing more."""

    salt: bytes
    cost: int
    check: bytes


class Cipher:
    def __init__(self, key: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._aes = AESGCM(key)

    def seal(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes.encrypt(nonce, data, None)

    def open(self, sealed: bytes | memoryview) -> bytes:
        """Raises ValueError if it was changed, or sealed under another key."""
        from cryptography.exceptions import InvalidTag

        try:
            return self._aes.decrypt(bytes(sealed[:_NONCE_BYTES]), bytes(sealed[_NONCE_BYTES:]), None)
        except InvalidTag:
            raise ValueError("it fails authentication") from None


def new_sealing(key: str) -> Sealing:
    salt = os.urandom(16)
    return Sealing(salt, _COST, _derive(key, salt, _COST)[32:])


def unlock(sealing: Sealing, key: str | None) -> Cipher:
    if not key:
        raise Locked(
            "The store is encrypted, and there is no key.",
            "Set BYHEART_KEY, or run `byheart server start` in a terminal.",
        )
    derived = _derive(key, sealing.salt, sealing.cost)
    if derived[32:] != sealing.check:
        raise Locked(
            "That is the wrong key for this store.", "Check BYHEART_KEY and the keychain. Nothing was changed."
        )
    return Cipher(derived[:32])


def _derive(key: str, salt: bytes, cost: int) -> bytes:
    secret = unicodedata.normalize("NFKC", key.strip()).encode(errors="surrogateescape")
    return hashlib.scrypt(secret, salt=salt, n=cost, r=8, p=1, maxmem=1 << 30, dklen=48)
