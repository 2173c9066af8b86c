"""Asking the resident server, or answering here if there is none to be had."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, overload

import msgspec

from byheart import __version__
from byheart.opening import Parts
from byheart.server import wire
from byheart.server.questions import Request, ServerStatus, answer_here
from curator.errors import BadUsage, ByheartError
from curator.home import Home
from curator.model.requests import ContextRequest, SearchRequest
from curator.model.views import Context, Hit

START_SECONDS = 30
_ANSWER_SECONDS = 120
_STOP_SECONDS = 5


@overload
def ask(parts: Parts, request: SearchRequest) -> list[Hit]: ...
@overload
def ask(parts: Parts, request: ContextRequest) -> Context: ...
def ask(parts: Parts, request: Request) -> Any:
    is_brief = isinstance(request, ContextRequest) and request.query is None  # It needs nothing slow.
    if not (is_brief or wire.enabled("BYHEART_NO_SERVER")) and parts.home.store.exists():
        sealing = parts.store.folder.sealing()
        if sealing and not _server_has_the_key(parts.home):
            parts.store.folder.codec(sealing)  # A wrong key is an error here, whichever key the server has.
        with suppress(OSError):
            if start(parts.home).running:
                code, body = wire.exchange(str(parts.home.root), "ask", msgspec.json.encode(request), _ANSWER_SECONDS)
                if code == wire.FAILED and os.environ.get("BYHEART_KEY") and not _server_has_the_key(parts.home):
                    stop(parts.home)  # It was started before the store was encrypted.
                    return answer_here(parts, request)
                _check(code, body)
                if code == wire.OK:
                    kind: Any = list[Hit] if isinstance(request, SearchRequest) else Context
                    result, notices = msgspec.json.decode(body, type=tuple[kind, list[str]])
                    for text in notices:
                        parts.notify(text)
                    return result
    return answer_here(parts, request)


def _server_has_the_key(home: Home) -> bool:
    """Deriving a key is slow on purpose, so it is skipped where the server has done it already."""
    with suppress(OSError):
        held = wire.exchange(str(home.root), "key", b"", 1)[1].decode()
        return os.environ.get("BYHEART_KEY") in (None, "", held)
    return False


def require(parts: Parts) -> ServerStatus:
    """Start the server, or say why not. An encrypted store is unlocked here, where there may be someone to ask."""
    if wire.enabled("BYHEART_NO_SERVER"):
        raise ByheartError("BYHEART_NO_SERVER is set, and this needs the server.", "Unset it.")
    parts.store.read()
    if not (started := start(parts.home)).running:
        raise ByheartError("The server did not start.", "Run `byheart doctor`.")
    return started


def start_web(parts: Parts, port: int) -> dict[str, str]:
    if require(parts).version != __version__:
        stop(parts.home)
        require(parts)
    code, body = wire.exchange(str(parts.home.root), "web", b"", _ANSWER_SECONDS, str(port))
    _check(code, body)
    return msgspec.json.decode(body, type=dict[str, str])


def _check(code: bytes, body: bytes) -> None:
    if code == wire.FAILED:
        cause, hint, exit_status = msgspec.json.decode(body)
        raise (BadUsage if exit_status == 2 else ByheartError)(cause, hint)


def status(home: Home) -> ServerStatus:
    """Raises TimeoutError for a server that hangs."""
    try:
        return msgspec.json.decode(wire.exchange(str(home.root), "status", b"", 2)[1], type=ServerStatus)
    except (FileNotFoundError, NotADirectoryError, ConnectionError):
        return ServerStatus(False)


def start(home: Home) -> ServerStatus:
    """Returns once it answers, or has failed to start."""
    tries = iter(range(2))

    def answers_or_is_hopeless() -> bool:
        if status(home).running:
            return True
        return wire.start_server(str(home.root)) and next(tries, None) is None

    _wait_until(answers_or_is_hopeless, START_SECONDS)
    return status(home)


def stop(home: Home) -> bool:
    """Says whether one was running. One that does not leave when asked is killed."""

    is_gone = partial(_is_gone, home)

    def leaves() -> bool:
        with suppress(OSError):
            wire.exchange(str(home.root), "stop", b"", 1)
        return is_gone()

    if not home.run.exists() or is_gone():
        return False
    if not _wait_until(leaves, _STOP_SECONDS):
        with suppress(ValueError, ProcessLookupError):
            os.kill(int((home.run / "server.lock").read_text()), signal.SIGKILL)  # Its holder wrote the pid.
        _wait_until(is_gone, _STOP_SECONDS)
    return True


def wait_if_starting(home: Home) -> None:
    with suppress(OSError):
        _wait_until(lambda: status(home).running or _is_gone(home), START_SECONDS)


def _is_gone(home: Home) -> bool:
    if (lock := wire.claim(str(home.root), "server")) is not None:
        os.close(lock)
    return lock is not None


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True
