"""What the resident server does with a request, and between requests."""

import ctypes
import gc
import json
import math
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import msgspec

from byheart import __version__
from byheart.hooks.answer import answer
from byheart.hooks.payload import Hook
from byheart.opening import Parts, open_unattended
from byheart.server import wire
from byheart.server.capture import Capture
from byheart.server.questions import Request, ServerStatus, answer_here
from curator.config import Config
from curator.errors import ByheartError, as_byheart_error
from curator.home import Home
from curator.index.indexing import index
from curator.log import Log
from curator.model import Memory
from curator.recall.relevance import relevance
from curator.recall.scope import Visibility
from curator.store import lance
from curator.store.state import State

# A hook looks at the store itself, and a round of capture wakes the thread, so this is only for other writers.
_REFRESH_SECONDS = 3.0
_FILL = 256


class Responder:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._log = Log(home)
        self._started = self._last_used = time.monotonic()
        self._opened: tuple[bytes, Parts] | None = None
        self._opening = threading.Lock()
        self._heard = threading.local()
        self._seen: object = None
        self._filled: tuple[Parts, str, int] | None = None
        self._web: Any = None
        self._stale = threading.Event()
        self.capture = Capture(home, lambda: self.parts, self._stale.set)

    @property
    def parts(self) -> Parts:
        """Opened anew when the config has changed. Only the background thread waits for a bucket."""
        settings = self.home.config.read_bytes() if self.home.config.exists() else b""
        with self._opening:
            if self._opened is None or self._opened[0] != settings:
                self._opened = (settings, open_unattended(self.home, self._notice, patience=math.inf))
            return self._opened[1]

    def respond(self, kind: str, detail: str, body: bytes) -> tuple[bytes, bytes]:
        if kind in ("status", "stop"):
            uptime, socket = int(time.monotonic() - self._started), wire.socket_path(str(self.home.root))
            return wire.OK, msgspec.json.encode(ServerStatus(True, os.getpid(), __version__, socket, uptime))
        if kind == "key":  # Only this user can reach the socket.
            return wire.OK, os.environ.get("BYHEART_KEY", "").encode()
        self.touch()
        self._heard.notices = []
        try:
            if kind == "hook":
                parts, (event, agent, deadline) = self.parts, detail.split()
                return wire.OK, answer(
                    parts.store, parts.indexes, parts.config, hook=Hook(event, agent, body, float(deadline))
                )
            if kind == "milestone":
                self.capture.hear(json.loads(body))  # msgspec refuses a value that is not UTF-8.
                return wire.OK, b""
            if kind == "web":
                return wire.OK, msgspec.json.encode(self._start_web(int(detail)))
            result = answer_here(self.parts, msgspec.json.decode(body, type=Request))
            return wire.OK, msgspec.json.encode((result, self._heard.notices))
        except Exception as error:  # One request's fault is its client's to report.
            if not isinstance(error, ByheartError):
                self._log.fault("a request failed")
            failure = as_byheart_error(error)
            return wire.FAILED, msgspec.json.encode((failure.cause, failure.hint, failure.exit_status))

    def touch(self) -> None:
        self._last_used = time.monotonic()

    def is_idle(self) -> bool:
        config = self._opened[1].config if self._opened else Config()
        return time.monotonic() - self._last_used > config.server.idle_seconds and not self.capture.is_busy

    def warm_up(self) -> None:
        lance.preload()
        with suppress(ByheartError, OSError):  # The first request reports it.
            self.parts.store.read()
        gc.freeze()  # A full collection over all that is loaded would stop a hook for longer than it takes.
        self.touch()

    def keep_fresh(self) -> None:
        """Take in other processes' writes before a hook has to, and make the missing vectors."""
        if sys.platform == "linux":  # Only there does a thread have a priority of its own.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
        last_fault = ""
        while True:
            busy = False
            try:
                busy, last_fault = self._refresh(), ""
            except Exception as error:  # The thread must outlive any fault, and one that lasts is logged once.
                if repr(error) != last_fault:
                    self._log.fault("refreshing failed")
                last_fault = repr(error)
            self._stale.wait(0.05 if busy else self._pause())
            self._stale.clear()

    def close(self) -> None:
        if self._opened and self.home.run.exists():
            self._opened[1].close()

    def _start_web(self, port: int) -> dict[str, str]:
        from byheart.web.app import WebSide

        def opening() -> tuple[Parts, list[str]]:
            self.touch()
            self._heard.notices = []
            return self.parts, self._heard.notices

        with self._opening:
            if self._web is None or port not in (0, self._web.port):
                before, self._web = self._web, WebSide(opening, port, self.home.run / "web.port")
                if before:
                    before.stop()
            return {"url": self._web.url, "token": self._web.token}

    def _pause(self) -> float:
        return max(_REFRESH_SECONDS, self._opened[1].store.journal.pause if self._opened else 0)

    def _refresh(self) -> bool:
        """Says whether more is left to do."""
        parts = self.parts
        parts.store.pull()
        state = parts.store.read()
        if (seen := (parts, state, parts.indexes.archive.stamps())) == self._seen:
            return False
        changed = self._changed_memories(parts, state)
        done = index(parts.store, parts.indexes, _FILL, among=changed)
        if done.pending and done.embedded:
            return True
        self._seen = seen
        if not done.pending:
            self._filled = (parts, state.history, state.seq)
        for latest in changed[-1:]:
            relevance(parts.indexes, state, Visibility(latest.project), prompt="load the model and the index")
        parts.close()
        _release_freed_memory()
        return False

    def _changed_memories(self, parts: Parts, state: State) -> list[Memory]:
        """Since they all had their vectors."""
        if self._filled is None or self._filled[:2] != (parts, state.history):
            return list(state[Memory].values())
        return [state[Memory][key] for key in state.memories_changed(self._filled[2]) if key in state[Memory]]

    def _notice(self, text: str) -> None:
        getattr(self._heard, "notices", []).append(text)


def _release_freed_memory() -> None:
    """glibc would keep tens of megabytes from loading a model or compacting a table."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
