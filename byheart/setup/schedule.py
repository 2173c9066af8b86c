"""Running `curate --auto` on a timer, for agents whose hooks never fire."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from byheart.setup.agents import script
from curator.errors import ByheartError
from curator.files import write_atomically

MINUTES = 30
_LABEL = "byheart-curate"
_PASSED_ON = ("BYHEART_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "HF_HOME")


def install() -> str:
    """Says what was installed."""
    command = [
        "/usr/bin/env",
        *(f"{n}={os.environ[n]}" for n in _PASSED_ON if n in os.environ),
        script("byheart"),
        "curate",
        "--auto",
    ]
    if sys.platform == "darwin":
        job = {"Label": _LABEL, "ProgramArguments": command, "StartInterval": MINUTES * 60, "ProcessType": "Background"}
        write_atomically(_plist(), plistlib.dumps(job))
        _run("launchctl", "unload", str(_plist()))
        _must("launchctl", "load", str(_plist()))
        return f"launchd agent {_plist()}"
    if _run("systemctl", "--user", "show-environment") is not None:
        start = shlex.join(command).replace("%", "%%").replace("$", "$$")
        timer = f"[Timer]\nOnStartupSec=5min\nOnUnitActiveSec={MINUTES}min\n\n[Install]\nWantedBy=timers.target\n"
        write_atomically(
            _unit("service"), f"[Service]\nType=oneshot\nNice=10\nExecStart={start}\n".encode(), mode=0o644
        )
        write_atomically(_unit("timer"), timer.encode(), mode=0o644)
        _must("systemctl", "--user", "daemon-reload")
        _must("systemctl", "--user", "enable", "--now", f"{_LABEL}.timer")
        return f"systemd user timer {_unit('timer')}"
    if not shutil.which("crontab"):
        raise ByheartError(
            "There is no systemd user session and no cron here.", f"Have your scheduler run: {shlex.join(command)}"
        )
    quoted = shlex.join(command).replace("%", "\\%")
    _set_crontab(f"*/{MINUTES} * * * * {quoted} >/dev/null 2>&1 # {_LABEL}")
    return "cron line"


def remove() -> None:
    if _plist().exists():
        _run("launchctl", "unload", str(_plist()))
    if _unit("timer").exists():
        _run("systemctl", "--user", "disable", "--now", f"{_LABEL}.timer")
    for path in (_plist(), _unit("timer"), _unit("service")):
        path.unlink(missing_ok=True)
    _set_crontab(None)


def _set_crontab(ours: str | None) -> None:
    before = (_run("crontab", "-l") or "").splitlines()
    after = [line for line in before if not line.endswith(f"# {_LABEL}")] + ([ours] if ours else [])
    if after != before:
        _must("crontab", "-", stdin="".join(f"{line}\n" for line in after))


def _plist() -> Path:
    return Path.home() / f"Library/LaunchAgents/{_LABEL}.plist"


def _unit(kind: str) -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / f"systemd/user/{_LABEL}.{kind}"


def _run(*command: str, stdin: str = "") -> str | None:
    """Its output, or None if it is missing or fails."""
    if not shutil.which(command[0]):
        return None
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def _must(*command: str, stdin: str = "") -> None:
    if _run(*command, stdin=stdin) is None:
        raise ByheartError(f"`{shlex.join(command)}` failed.", "Run it yourself to see why.")
