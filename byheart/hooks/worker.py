"""The one background process that curates for the hooks. It is started holding the worker's lock."""

import os
import sys
import time
from pathlib import Path

from byheart.opening import open_unattended
from byheart.server import wire
from curator.errors import ByheartError, explain
from curator.home import Home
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
        try:
            curator = open_unattended(home)
            milestones.catch_up(curator, waiting)
            curator.close()
        except (ByheartError, OSError) as error:
            record_failure(home, str(explain(error) if isinstance(error, OSError) else error))
        except Exception as error:  # Nobody watches this process, so even a bug has to reach the user.
            record_failure(home, f"Curation crashed ({type(error).__name__}). Run `byheart -v curate --auto`.")
        for path in waiting:
            path.unlink(missing_ok=True)
        os.close(lock)
        # A hook that came just before the lock was released started no worker of its own.
        lock = wire.claim(str(home.root), "worker") if milestones.waiting(home) else None


def _wait_for_quiet(home: Home) -> list[Path]:
    give_up = time.monotonic() + _LONGEST_DELAY
    while True:
        before = milestones.waiting(home)
        time.sleep(QUIET_SECONDS)
        if (now := milestones.waiting(home)) == before or time.monotonic() > give_up:
            return now


if __name__ == "__main__":
    main()
