"""A script that runs a command, and then ends every process that the command started, daemons too.

Its first argument is a pipe. When that closes, as it does even if byheart is killed outright, the command is ended.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
import time

_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 2
_MARK = "BYHEART_KEPT_BY"


def main(lifeline: int, command: list[str]) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans become our children, not init's.
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    mark = os.urandom(8).hex()
    try:
        child = subprocess.Popen(command, env=os.environ | {_MARK: mark}, start_new_session=True)
    except OSError as error:
        sys.stderr.write(f"{command[0]}: {error.strerror}\n")
        return 127
    while child.poll() is None:
        ready = select.select([lifeline, woken], [], [])[0]
        if lifeline in ready or set(os.read(woken, 256)) != {signal.SIGCHLD}:
            break
    _end_all(child, mark)
    return 128 - status if (status := child.wait()) < 0 else status


def _end_all(child: "subprocess.Popen[bytes]", mark: str) -> None:
    started, asked = time.monotonic(), set[int]()
    while (left := _started_by_us(child.pid, mark)) and time.monotonic() - started < 5 * _GRACE_SECONDS:
        is_late = time.monotonic() - started > _GRACE_SECONDS
        for pid in left if is_late else left - asked:
            try:
                os.kill(pid, signal.SIGKILL if is_late else signal.SIGTERM)
            except OSError:
                continue
        asked |= left
        time.sleep(0.02)


def _started_by_us(group: int, mark: str) -> set[int]:
    if not os.path.exists("/proc/self/stat"):
        return _marked(group, mark)
    parents = {}
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat", "rb") as file:
                state, parent = file.read().rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        if state != b"Z":
            parents[int(pid)] = int(parent)
    found = {os.getpid()}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {os.getpid()}


def _marked(group: int, mark: str) -> set[int]:
    """macOS hands no orphans to us, so there they are known by their group or their environment."""
    listing = subprocess.run(["ps", "-axEww", "-o", "pid=,pgid=,stat=,command="], capture_output=True, check=False)
    rows = (line.split(None, 3) for line in listing.stdout.decode(errors="replace").splitlines())
    return {
        int(row[0])
        for row in rows
        if len(row) == 4 and row[2][0] != "Z" and (row[1] == str(group) or f"{_MARK}={mark}" in row[3])
    }


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
