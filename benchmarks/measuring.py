"""Timing a command in a scratch home."""

import ctypes
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tests.support.sandbox import Sandbox

_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    cpu: float
    wall: float
    peak_mb: float


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="bh") as root:
        box = Sandbox(root)
        try:
            yield box
        finally:
            box.close()


def cost(box, *command, stdin=b""):
    """Of the command and the children that it waited for."""
    start = time.perf_counter()
    process = subprocess.Popen(command, env=box.env, cwd=box.cwd, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    process.stdin.write(stdin)
    process.stdin.close()
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, command
    return Cost(used.ru_utime + used.ru_stime, time.perf_counter() - start, used.ru_maxrss / 1024)


class Family:
    """Every process that this one starts from now on, and theirs, also those that detach. Linux only."""

    def __init__(self):
        assert ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0

    def cpu(self):
        """In seconds. One that has ended counts as itself until it is waited for, and then as its parent's."""
        ticks = sum(int(ticks) for fields in self._members(os.getpid()) for ticks in fields[11:15])
        return ticks / os.sysconf("SC_CLK_TCK") + os.times().children_user + os.times().children_system

    def megabytes(self):
        return sum(int(fields[21]) for fields in self._members(os.getpid())) * os.sysconf("SC_PAGE_SIZE") >> 20

    def wait_for_rest(self, seconds=1.2):
        before = -1
        while (now := self.cpu()) - before > 0.015:
            before = now
            time.sleep(seconds)

    def _members(self, parent):
        for path in Path("/proc").glob(f"{parent}/task/*/children"):
            with suppress(OSError):
                for pid in path.read_text().split():
                    yield Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                    yield from self._members(pid)
