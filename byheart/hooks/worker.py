"""The process that curates what the server does not: `LOCK [MILESTONE]`. It is started holding the worker's lock.

The server names the last milestone that it hands over. Started by a hook, it goes on until none is left.
"""

import os
import signal
import sys
import time
from pathlib import Path

from byheart import config_file
from byheart.hooks.milestones import environment_with
from byheart.opening import open_unattended
from byheart.server import wire
from curator.errors import as_byheart_error
from curator.home import Home
from curator.log import Log
from pipelines import milestones
from pipelines.curate.curate import leased
from pipelines.curate.outcome import record_failure
from pipelines.curate.report import Options
from pipelines.upkeep import consolidate


def main() -> None:
    home = Home.from_environment()
    lock: int | None = int(sys.argv[1])
    os.set_inheritable(int(sys.argv[1]), False)
    os.nice(10)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that a judge's CLI is ended too.
    if handed := [Path(name) for name in sys.argv[2:]]:
        for group in milestones.grouped([file for file in milestones.waiting(home) if file <= handed[0]]):
            if handed[0] in group.files:
                _catch_up(home, group, is_handed=True)
        return
    while lock is not None:
        waiting = milestones.once_quiet(home, time.sleep)
        for group in milestones.grouped(waiting):
            _catch_up(home, group, is_handed=False)
        os.close(lock)
        # A hook that came just before the lock was released started no worker of its own. What failed waits for one.
        is_more = bool(set(milestones.waiting(home)).difference(waiting))
        lock = wire.claim(str(home.root), "worker") if is_more else None


def _catch_up(home: Home, group: milestones.Group, *, is_handed: bool) -> None:
    try:
        parts, environment = open_unattended(home), environment_with(group.variables)
        config = config_file.load(home.config, environment)
        news = milestones.notice(parts.store, config, group.files, environment)
        if milestones.catch_up(parts.store, parts.indexes, config, news=news) or is_handed:
            with leased(parts.store, Options()):
                consolidate(parts.store, parts.indexes, config)
        parts.close()
        group.dismiss()
    except Exception as error:  # Nobody watches this process, so even a bug has to reach the user.
        Log(home).fault("background curation failed")
        record_failure(home, str(as_byheart_error(error)))


if __name__ == "__main__":
    main()
