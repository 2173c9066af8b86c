"""What the resident server does with a request, and between requests."""

import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import msgspec

from byheart import __version__
from byheart.hooks.answer import answer
from byheart.opening import open_unattended
from byheart.server import wire
from byheart.server.questions import Request, ServerStatus, answer_here
from curator.config import Config
from curator.curator import Curator
from curator.errors import ByheartError, as_byheart_error
from curator.home import Home
from curator.log import Log
from curator.model import Memory
from curator.recall.indexing import index
from curator.recall.relevance import relevance
from curator.recall.scope import Sight
from curator.store import lance

_REFRESH_SECONDS = 1.0
_FILL = 256


class Desk:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._log = Log(home.logs / "byheart.log")
        self._started = self._last_used = time.monotonic()
        self._opened: tuple[bytes, Curator] | None = None
        self._opening = threading.Lock()
        self._heard = threading.local()
        self._filled: object = None
        self._web: Any = None

    @property
    def curator(self) -> Curator:
        """Opened anew when the config has changed."""
        settings = self.home.config.read_bytes() if self.home.config.exists() else b""
        with self._opening:
            if self._opened is None or self._opened[0] != settings:
                self._opened = (settings, open_unattended(self.home, self._notice))
                self._opened[1].store.resident = True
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
                event, agent, deadline = detail.split()
                return wire.OK, answer(self.curator, event, agent, body, float(deadline))
            if kind == "web":
                return wire.OK, msgspec.json.encode(self._start_web(int(detail)))
            result = answer_here(self.curator, msgspec.json.decode(body, type=Request))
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
        return time.monotonic() - self._last_used > config.server.idle_seconds

    def warm_up(self) -> None:
        lance.preload()
        with suppress(ByheartError, OSError):  # The first request reports it.
            self.curator.store.read()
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
            time.sleep(0.05 if busy else _REFRESH_SECONDS)

    def close(self) -> None:
        if self._opened and self.home.run.exists():
            self._opened[1].close()

    def _start_web(self, port: int) -> dict[str, str]:
        from byheart.web.app import WebSide

        def opening() -> Curator:
            self.touch()
            return self.curator

        with self._opening:
            if self._web is None or port not in (0, self._web.port):
                before, self._web = self._web, WebSide(opening, port)
                if before:
                    before.stop()
            return {"url": self._web.url, "token": self._web.token}

    def _refresh(self) -> bool:
        """Says whether more is left to do."""
        curator = self.curator
        curator.store.pull()
        state = curator.store.read()
        if (seen := (state, curator.archive.stamps())) != self._filled:
            done = index(curator, _FILL)
            if done.pending and done.embedded:
                return True
            self._filled = seen
            for latest in list(state[Memory].values())[-1:]:
                relevance(curator, state, Sight(latest.project), "load the model and the index")
            curator.close()
        return False

    def _notice(self, text: str) -> None:
        getattr(self._heard, "notices", []).append(text)
