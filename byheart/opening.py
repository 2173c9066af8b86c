"""Finding the key, and opening the memory where nobody can be asked anything."""

import os
from collections.abc import Callable
from contextlib import suppress

from byheart.server import wire
from curator import config_file
from curator.curator import Curator
from curator.home import Home

_SERVICE = "byheart"


def open_unattended(home: Home, notify: Callable[[str], None] = lambda _: None) -> Curator:
    return Curator(home, config_file.load(home.config), notify=notify, ask_key=lambda: known_key(home))


def known_key(home: Home) -> str | None:
    """From the environment, then the system keychain, then a server that was unlocked with a passphrase."""
    if key := os.environ.get("BYHEART_KEY"):
        return key
    import keyring
    from keyring.errors import KeyringError

    with suppress(KeyringError):
        if key := keyring.get_password(_SERVICE, str(home.root)):
            return key
    with suppress(OSError):
        status, reply = wire.exchange(str(home.root), "key", b"", 0.3)
        return reply.decode() if status == wire.OK else None
    return None


def keep_in_keychain(home: Home, key: str) -> bool:
    import keyring
    from keyring.errors import KeyringError

    with suppress(KeyringError):
        keyring.set_password(_SERVICE, str(home.root), key)
        return keyring.get_password(_SERVICE, str(home.root)) == key
    return False
