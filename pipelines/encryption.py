"""Turning encryption on and off. Running either again finishes what a kill interrupted."""

import shutil

from curator.curator import Curator
from curator.store.sealing import new_sealing


def convert(curator: Curator, key: str | None) -> bool:
    """Encrypt under the key, or with None decrypt. Says whether the store had to be rewritten."""
    store = curator.store
    store.require_local("Encrypting")
    store.encrypt_new = False
    with store.writing():
        store.read()
        needed = bool(store.create().sealing) != bool(key)
        if needed:
            sealing = None
            if key:
                store.vault.use_key(sealing := new_sealing(key), key)
            store.rewrite(sealing, store.entries(), store.batches())
        store.vault.sweep()
        if key:
            shutil.rmtree(curator.home.replaced, ignore_errors=True)
            for path in curator.home.plain_notes():
                path.unlink(missing_ok=True)
    return needed
