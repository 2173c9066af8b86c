"""The resident server's process. It is started holding the server's lock."""

import os
import socketserver
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from byheart import __version__
from byheart.server import wire
from byheart.server.responder import Responder
from curator.home import Home

_TICK_SECONDS = 2
# A hook gives the interpreter's lock up at every system call, and waits this long to have it back from a busy thread.
_SWITCH_SECONDS = 0.0002
_LARGEST_REQUEST = 32 << 20


class _Handler(socketserver.StreamRequestHandler):
    timeout = 10
    server: "_Server"

    def handle(self) -> None:
        version, kind, detail = (
            self.rfile.readline(1000).decode(errors="replace").rstrip("\n").split(" ", 2) + ["", ""]
        )[:3]
        body = self.rfile.read(_LARGEST_REQUEST)
        server = self.server
        if kind == "stop" or _number(version) > _number(__version__):
            server.leaving.set()
        if version != __version__ and kind not in ("stop", "status"):
            self.wfile.write(wire.OTHER_VERSION)
        else:
            self.wfile.write(b"".join(server.responder.respond(kind, detail, body)))


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, path: str, responder: Responder) -> None:
        super().__init__(path, _Handler)
        self.responder = responder
        self.leaving = threading.Event()


def main() -> None:
    os.set_inheritable(int(sys.argv[1]), False)
    os.write(int(sys.argv[1]), f"{os.getpid():<12}".encode())
    home = Home.from_environment()
    responder = Responder(home)
    responder.warm_up()
    path = Path(wire.socket_path(str(home.root)))
    path.unlink(missing_ok=True)  # We hold the lock, so it is a dead server's.
    server = _Server(str(path), responder)
    sys.setswitchinterval(_SWITCH_SECONDS)
    for work in (partial(server.serve_forever, poll_interval=3600), responder.keep_fresh):
        threading.Thread(target=work, daemon=True).start()
    responder.capture.start()
    while not server.leaving.wait(_TICK_SECONDS) and path.exists() and home.run.exists() and not responder.is_idle():
        pass
    with suppress(OSError):
        path.unlink()
    time.sleep(0.05)  # For the reply to whoever asked us to stop.
    with suppress(Exception):
        responder.capture.finish()
        responder.close()
    os._exit(0)  # A thread may be waiting for another process's lock.


def _number(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdecimal())


if __name__ == "__main__":
    main()
