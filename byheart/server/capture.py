"""Curating for the hooks, in the server.

A reply is curated here, where all is loaded. What is long or paid for goes to a worker: here it would hold the
interpreter's lock against the hooks, and would lack the keys in their environment.
"""

import os
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from byheart import config_file
from byheart.hooks.milestones import environment_with, leave, variables_of
from byheart.opening import Parts
from byheart.server import wire
from curator.errors import ByheartError
from curator.home import Home
from curator.judge.choose import is_paid
from curator.log import Log
from pipelines import milestones
from pipelines.curate.backlog import backlog, unread_bytes
from pipelines.curate.outcome import record_failure
from pipelines.milestones import SETTLE_SECONDS, Group, Variables
from pipelines.readers.discovery import Transcript
from pipelines.upkeep import is_consolidation_due

# Several sessions' replies with their subagents and screenshots. More than this is a backlog.
_MOST_BYTES = 4 << 20
_MOST_FILES = 24
# A wait does not count the time for which the machine slept, so the clock is looked at this often.
_LONGEST_WAIT = 30
# Both together are less than `server stop` waits before it kills.
_FINISHING_SECONDS = 3
_ENDING_SECONDS = 1


class _Pause(NamedTuple):
    """When a transcript will have been quiet for long enough for a paid judge."""

    at: float
    environment: Mapping[str, str]


class Capture:
    """`done` is called after each round."""

    def __init__(self, home: Home, opening: Callable[[], Parts], done: Callable[[], None]) -> None:
        self._home = home
        self._opening = opening
        self._done = done
        self._woken, self._leaving = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._starting = threading.Lock()
        self._worker: subprocess.Popen[bytes] | None = None
        self._is_at_work = True
        self._environments: dict[Variables | None, Mapping[str, str]] = {}
        self._pauses: dict[str, _Pause] = {}
        # What a worker was handed and left unread, with when: a bad file, or all that waits behind a cap.
        self._left: dict[Transcript, float] = {}

    @property
    def is_busy(self) -> bool:
        return self._is_at_work or self._woken.is_set() or bool(self._pauses)

    def start(self) -> None:
        self._thread.start()

    def hear(self, environment: Mapping[str, str]) -> None:
        """A hook with this environment has left a milestone."""
        self._environments[variables_of(environment)] = environment
        self._woken.set()

    def finish(self) -> None:
        """Curate the last replies, and end the worker. What is not done keeps its milestones for the next server."""
        with self._starting:
            self._leaving.set()
            worker = self._worker
        self._woken.set()
        if worker:
            worker.terminate()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(_ENDING_SECONDS)
            worker.kill()
        self._thread.join(_FINISHING_SECONDS)

    def _run(self) -> None:
        tried: set[Path] = set()
        while True:
            is_last = self._leaving.is_set()
            self._woken.clear()
            try:
                self._note_pauses()
                # What failed waits for the next milestone.
                while not tried.issuperset(milestones.waiting(self._home)) and self._home.run.exists():
                    if (files := self._round()) is None:
                        break
                    tried = set(files)
            except Exception:  # The thread must outlive any fault.
                Log(self._home).fault("capture failed")
            if is_last:
                return
            self._is_at_work = False
            soonest = min((pause.at - time.time() for pause in self._pauses.values()), default=_LONGEST_WAIT)
            self._woken.wait(min(soonest, _LONGEST_WAIT))
            self._is_at_work = True

    def _note_pauses(self) -> None:
        for path in [path for path, pause in self._pauses.items() if pause.at <= time.time()]:
            environment = self._pauses.pop(path).environment
            self._environments[variables_of(environment)] = environment
            leave(str(self._home.root), {"event": "Pause", "agent": "", "session": "", "transcript": path}, environment)

    def _round(self) -> list[Path] | None:
        """The milestones that were tried. None if the server is leaving while a hook's own worker has them."""
        while (lock := wire.claim(str(self._home.root), "worker")) is None:
            if self._leaving.wait(milestones.QUIET_SECONDS):
                return None
        try:
            files = milestones.once_quiet(self._home, self._leaving.wait)
            for group in milestones.grouped(files):
                self._take(group, lock)
        finally:
            os.close(lock)
        self._done()
        return files

    def _take(self, group: Group, lock: int) -> None:
        environment = self._environments.get(group.variables) or environment_with(group.variables)
        try:
            handed = self._curate(group, environment)
        except Exception as error:  # The worker may have the key that is missing here. If not, it tells the user.
            if not isinstance(error, ByheartError):
                Log(self._home).fault("curating in the server failed")
            handed = []
        if handed is None:
            group.dismiss()
        else:
            self._hand_over(group, environment, lock)
            self._left |= dict.fromkeys(handed, time.time())

    def _curate(self, group: Group, environment: Mapping[str, str]) -> Sequence[Transcript] | None:
        """None if all is done. Else a worker is needed, for these transcripts."""
        parts, config = self._opening(), config_file.load(self._home.config, environment)
        store, is_free = parts.store, not is_paid(config.judge.name)
        store.pull()
        news = milestones.notice(store, config, group.files, environment)
        state, now = store.read(), time.time()
        for transcript in backlog(state, news.unsettled):
            at, known = transcript.modified / 1e9 + SETTLE_SECONDS, self._pauses.get(transcript.path)
            if at < now + 2 * SETTLE_SECONDS and (known is None or known.at != at):  # Not for a date in the future.
                self._pauses[transcript.path] = _Pause(at, environment)
        self._left = {left: at for left, at in self._left.items() if news.only_replies and now - at < SETTLE_SECONDS}
        behind = backlog(state, news.ready)
        self._pauses = {path: p for path, p in self._pauses.items() if all(path != t.path for t in behind)}
        due = [transcript for transcript in behind if transcript not in self._left]
        is_small = len(due) <= _MOST_FILES and sum(unread_bytes(state, t) for t in due) <= _MOST_BYTES
        if due and not (is_free and is_small):
            return behind
        milestones.catch_up(store, parts.indexes, config, news=replace(news, ready=due, look_again=tuple))
        return [] if due and is_consolidation_due(store, config) else None

    def _hand_over(self, group: Group, environment: Mapping[str, str], lock: int) -> None:
        with self._starting:
            if self._leaving.is_set():
                return
            self._worker = wire.start(str(self._home.root), wire.WORKER, lock, environment, str(group.files[-1]))
        status = self._worker.wait()
        self._worker = None
        if status and not self._leaving.is_set():
            record_failure(self._home, f"The worker that curates ended with status {status}.")
