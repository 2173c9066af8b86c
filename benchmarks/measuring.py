"""Timing a command in a scratch home."""

import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass

from tests.support.sandbox import Sandbox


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
