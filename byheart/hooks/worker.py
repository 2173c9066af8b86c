"""The one background process that curates for the hooks. It is started holding the worker's lock."""

import os
import sys
import time
from pathlib import Path

from byheart.opening import open_unattended
from byheart.server import wire
from curator.errors import as_byheart_error
from curator.home import Home
from curator.log import Log
from pipelines import milestones
from pipelines.curate.outcome import record_failure

# The agent's last reply reaches its transcript a little after Stop, and events come in bursts.
QUIET_SECONDS = 1.5
_LONGEST_DELAY = 20


def main() -> None:
    home = Home.from_environment()
    lock: int | None = int(sys.argv[1])
    os.nice(10)
    while lock is not None:
        os.set_inheritable(lock, False)
        waiting = _wait_for_quiet(home)
        succeeded = _catch_up(home, waiting)
        for path in waiting if succeeded else ():
            path.unlink(missing_ok=True)
        os.close(lock)
        # A hook that came just before the lock was released started no worker of its own. What failed waits for one.
        is_more = bool(set(milestones.waiting(home)).difference(waiting))
        lock = wire.claim(str(home.root), "worker") if is_more else None


def _catch_up(home: Home, waiting: list[Path]) -> bool:
    try:
        parts = open_unattended(home)
        milestones.catch_up(parts.store, parts.indexes, parts.config, files=waiting)
        parts.close()
    except Exception as error:  # Nobody watches this process, so even a bug has to reach the user.
        Log(home).fault("background curation failed")
        record_failure(home, str(as_byheart_error(error)))
        return False
    return True


def _wait_for_quiet(home: Home) -> list[Path]:
    give_up = time.monotonic() + _LONGEST_DELAY
    while True:
        before = milestones.waiting(home)
        time.sleep(QUIET_SECONDS)
        if (now := milestones.waiting(home)) == before or time.monotonic() > give_up:
            return now


if __name__ == "__main__":
    main()
