"""Turning encryption on and off. Running either again finishes what a kill interrupted."""

import shutil

from curator.store.store import Store


def convert(store: Store, key: str | None) -> bool:
    """Encrypt under the key, or with None decrypt. Says whether the store had to be rewritten."""
    with store.journal.writing():
        store.folder.create()
        needed = bool(store.contents().sealing) != bool(key)
        if needed:
            sealing = store.folder.seal_with(key) if key else None
            store.rewrite(lambda contents, _: contents._replace(sealing=sealing))
        store.folder.sweep()
        if key:
            shutil.rmtree(store.home.replaced, ignore_errors=True)
            for path in store.home.plain_notes():
                path.unlink(missing_ok=True)
    return needed
