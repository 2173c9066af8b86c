"""Putting the parts together, and finding the key."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from byheart import config_file
from byheart.server import wire
from curator.clock import Clock, now
from curator.config import Config
from curator.home import Home
from curator.index.indexes import Indexes
from curator.index.tables import IndexTables
from curator.model import Action, Change, Memory, Run
from curator.store.folder import StoreFolder
from curator.store.folder_journal import FolderJournal
from curator.store.journal import Journal
from curator.store.state import State
from curator.store.store import Store

_SERVICE = "byheart"


@dataclass(frozen=True)
class Parts:
    """What a door holds. It hands each function the ones that it needs. `notify` takes what is not a result."""

    home: Home
    config: Config
    store: Store
    indexes: Indexes
    notify: Callable[[str], None]

    def close(self) -> None:
        """Leave the caches fresh for the next process."""
        self.indexes.save()
        self.store.checkpoint()


def assemble(
    home: Home,
    config: Config,
    *,
    notify: Callable[[str], None] = lambda _: None,
    ask_key: Callable[[], str | None] = lambda: None,
    clock: Clock = now,
    patience: float | None = None,
) -> Parts:
    """Nothing is read yet. `patience` is for how many seconds a read may do without asking the bucket."""
    folder = StoreFolder(home, ask_key, seal_new=config.store.encrypt)
    journal: Journal = FolderJournal(folder)
    if config.store.uri:
        from curator.store.bucket_journal import BucketJournal

        journal = BucketJournal(folder, config.store)
    store = Store(
        folder,
        journal,
        clock,
        notify=notify,
        patience=patience if config.store.uri else None,
        after_commit=partial(_keep_shared_files, notify),
    )
    return Parts(home, config, store, Indexes(folder, IndexTables(home, folder), config, notify), notify)


def _keep_shared_files(
    notify: Callable[[str], None], store: Store, before: State, run: Run, changes: Sequence[Change]
) -> None:
    """Whichever door changed a shared memory. Upkeep goes the other way, from the files."""
    changed = (c.record for c in changes if isinstance(c.record, Memory) and c.action is not Action.SHARED)
    ids = [m.id for m in changed if m.shared_file or before[Memory].get(m.id, m).shared_file]
    if ids and run.actor != "upkeep":
        from pipelines.resharing import pass_on

        pass_on(store, before, ids, notify)


def open_unattended(home: Home, notify: Callable[[str], None] = lambda _: None, patience: float | None = None) -> Parts:
    """Where nobody can be asked anything."""
    config = config_file.load(home.config)
    return assemble(home, config, notify=notify, ask_key=lambda: known_key(home), patience=patience)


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
