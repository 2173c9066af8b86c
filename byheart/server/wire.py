"""Reaching and starting the resident server. The hook client uses this, so it imports next to nothing.

A request is one line of `version kind detail`, then a body. The reply is one status byte, then a body.
"""

import _socket
import os
import sys

from byheart import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from subprocess import Popen

OK, FAILED, OTHER_VERSION = b"0", b"1", b"2"
WORKER = "byheart.hooks.worker"
# sun_path holds 104 bytes on macOS.
_LONGEST_SOCKET_PATH = 100


def home() -> str:
    """The same folder as parts.home.Home finds, without importing pathlib."""
    return os.path.abspath(os.path.expanduser(os.environ.get("BYHEART_HOME") or "~/.byheart"))


def enabled(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no")


def prepare(root: str, *folders: str) -> str:
    """Make the private folders down to the last one, and return it."""
    os.makedirs(root, 0o700, exist_ok=True)
    if not os.path.exists(os.path.join(root, "run")):
        os.chmod(root, 0o700)
    for folder in folders:
        root = os.path.join(root, folder)
        os.makedirs(root, 0o700, exist_ok=True)
    return root


def socket_path(root: str) -> str:
    path = os.path.join(root, "run", "server.sock")
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    import hashlib

    folder = f"/tmp/byheart-{os.getuid()}"
    os.makedirs(folder, 0o700, exist_ok=True)
    status = os.lstat(folder)
    if status.st_uid != os.getuid() or status.st_mode != 0o40700:
        raise PermissionError(f"{folder} is not a private folder of yours")
    return os.path.join(folder, hashlib.sha256(os.fsencode(root)).hexdigest()[:20] + ".sock")


def exchange(root: str, kind: str, body: bytes, timeout: float, detail: str = "") -> tuple[bytes, bytes]:
    """The reply's status and body. Raises OSError if no server answers in time."""
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        connection.settimeout(timeout)
        connection.connect(socket_path(root))
        connection.sendall(f"{__version__} {kind} {detail}\n".encode() + body)
        connection.shutdown(_socket.SHUT_WR)
        parts = []
        while part := connection.recv(1 << 18):
            parts.append(part)
    finally:
        connection.close()
    if not (reply := b"".join(parts)):
        raise ConnectionResetError("the server closed the connection")
    return reply[:1], reply[1:]


def claim(root: str, name: str) -> int | None:
    """A descriptor that holds the named lock, or None if another process has it."""
    import fcntl

    descriptor = os.open(os.path.join(prepare(root, "run"), f"{name}.lock"), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def start_once(root: str, name: str, module: str) -> bool:
    """Start the module, detached, unless one runs. The child inherits the lock, so racers start no second one."""
    if (lock := claim(root, name)) is None:
        return False
    import warnings

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ResourceWarning)  # It is meant to outlive us.
            start(root, module, lock, os.environ)
    finally:
        os.close(lock)
    return True


def start(root: str, module: str, lock: int, environment: "Mapping[str, str]", *arguments: str) -> "Popen[bytes]":
    import subprocess

    own = {"BYHEART_HOME": root, "BYHEART_OFF": "1", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(lock), *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={**environment, **own},
        pass_fds=[lock],
        start_new_session=True,
    )


def start_server(root: str) -> bool:
    return start_once(root, "server", "byheart.server.resident")
