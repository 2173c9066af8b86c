"""Running an agent or a gate in a process group of its own, which ends with it, within limits."""

import os
import selectors
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from curator.language.redaction import redact
from orchestrator.github import Stopped

# Waits for our end of a pipe to close, so the group ends even if we are killed outright.
_GUARD = 'read _; kill -TERM -"$0" && sleep 2 && kill -KILL -"$0"'
_GRACE_SECONDS = 2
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


def run_process(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    log: Path | None,
    limits: Limits,
    stop: threading.Event,
    stdin: str = "",
    watch: Callable[[str], str] = lambda line: "",
) -> Ending:
    """`watch` sees each line, and may name a limit that it has passed. Raises Stopped."""
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode())
        given.seek(0)
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    quiet = subprocess.DEVNULL
    guard = subprocess.Popen(
        ["sh", "-c", _GUARD, str(process.pid)],
        stdin=subprocess.PIPE,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    tail: deque[str] = deque(maxlen=_LINES_KEPT)

    def take(line: str) -> str:
        tail.append(line[:4000])
        if log and (not log.exists() or log.stat().st_size < _LARGEST_LOG):
            with log.open("a") as file:
                file.write(redact(line[:20_000]) + "\n")
        return watch(line)

    with process, guard:
        try:
            limit = _follow(process, limits, stop, take)
        finally:
            _end_group(process)
            guard.kill()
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


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        os.killpg(process.pid, signal.SIGKILL)
