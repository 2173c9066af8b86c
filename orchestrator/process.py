"""Running an agent or a gate within limits. Whatever it starts ends with it."""

import os
import selectors
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from curator.language.redaction import redact
from curator.language.text import printable, without_escapes
from orchestrator.github import Stopped

_KEEPER = (sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")))
_LINES_KEPT = 400
_LONGEST_LINE = 8 << 20
_LARGEST_LOG = 20 << 20


@dataclass(frozen=True)
class Limits:
    seconds: float
    silent_seconds: float


@dataclass(frozen=True)
class Ending:
    """`limit` says which one ended it, if any did."""

    status: int
    output: str
    limit: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.status or self.limit)


class Log:
    """A run's log, in plain lines. With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def write(self, text: str) -> None:
        if self._path and (not self._path.exists() or self._path.stat().st_size < _LARGEST_LOG):
            with self._path.open("a") as file:
                file.write(printable(redact(without_escapes(text[:20_000]))) + "\n")

    def heading(self, text: str) -> None:
        self.write(f"\n== {datetime.now():%H:%M:%S} {text}")


def run_process(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    *,
    log: Log,
    limits: Limits,
    stop: threading.Event,
    stdin: str = "",
    read: Callable[[str], Sequence[str]] = lambda line: [line],
    passed_limit: Callable[[], str] = lambda: "",
) -> Ending:
    """`read` turns a line of output into what is shown of it. `passed_limit` is asked after each. Raises Stopped."""
    tail: deque[str] = deque(maxlen=_LINES_KEPT)

    def take(line: str) -> str:
        for shown in read(line):
            tail.append(shown[:4000])
            log.write(shown)
        return passed_limit()

    theirs, ours = os.pipe()
    with open(ours, "wb") as lifeline:
        with open(theirs, "rb"), tempfile.TemporaryFile() as given:
            given.write(stdin.encode(errors="replace"))
            given.seek(0)
            process = subprocess.Popen(
                [*_KEEPER, str(theirs), *command],
                cwd=folder,
                env={**env, "PWD": str(folder)},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs],
                start_new_session=True,
            )
        with process:
            try:
                limit = _follow(process, limits, stop, take)
            finally:
                lifeline.close()
                process.wait()
    return Ending(process.returncode, redact("\n".join(tail)), limit)


def _follow(process: subprocess.Popen[bytes], limits: Limits, stop: threading.Event, take: Callable[[str], str]) -> str:
    assert process.stdout
    started = heard = time.monotonic()
    pending = b""
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ)
        while True:
            finished = process.poll() is not None
            data = os.read(process.stdout.fileno(), 1 << 16) if selector.select(0 if finished else 0.1) else b""
            if data:
                heard = time.monotonic()
                *lines, pending = (pending[-_LONGEST_LINE:] + data).split(b"\n")
                if limit := next(filter(None, [take(line.decode(errors="replace")) for line in lines]), ""):
                    return limit
            elif finished:
                return take(pending.decode(errors="replace")) if pending else ""
            else:
                time.sleep(0.01)  # It may have closed its output and be running still.
            if stop.is_set():
                raise Stopped
            if time.monotonic() - started > limits.seconds:
                return f"it ran for more than {limits.seconds / 60:g} minutes"
            if time.monotonic() - heard > limits.silent_seconds:
                return f"it was silent for {limits.silent_seconds / 60:g} minutes"
