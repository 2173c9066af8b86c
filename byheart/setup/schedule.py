"""Running `curate --auto` on a timer, for agents whose hooks never fire."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from byheart import config_file
from byheart.setup.agents import script
from curator.config import Config
from curator.errors import ByheartError
from curator.files import write_atomically
from curator.home import Home

MINUTES = 30
_LABEL = "byheart-curate"
# A scheduler starts with next to no environment. BYHEART_KEY is left out: beside the store it would undo the
# encryption.
_PASSED_ON = """PATH BYHEART_HOME BYHEART_JUDGE CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME HF_HOME
    COPILOT_HOME OPENCODE_DB XDG_DATA_HOME
    HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy SSL_CERT_* NODE_EXTRA_CA_CERTS""".split()
_FOR_JUDGE = {
    "local": "",
    "claude": """ANTHROPIC_* CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_* CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC
        DISABLE_TELEMETRY DISABLE_AUTOUPDATER AWS_PROFILE AWS_REGION AWS_BEARER_TOKEN_BEDROCK CLOUD_ML_REGION""",
    "codex": "CODEX_API_KEY CODEX_CA_CERTIFICATE OPENAI_API_KEY OPENAI_BASE_URL",
    "gemini": """GEMINI_API_KEY GEMINI_MODEL GOOGLE_API_KEY GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_*
        GOOGLE_GENAI_* GOOGLE_*_BASE_URL""",
    "anthropic": "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_CUSTOM_HEADERS",
    "openai": "OPENAI_API_KEY OPENAI_BASE_URL",
}
_FOR_EMBEDDINGS = {"openai": "OPENAI_API_KEY", "google": "GEMINI_API_KEY GOOGLE_API_KEY"}


def install() -> str:
    """Says what was installed."""
    home = Home.from_environment()
    names = _variables(config_file.load(home.config))
    exports = "".join(f"export {name}={shlex.quote(os.environ[name])}\n" for name in names)
    home.prepare()
    # A key stays out of the scheduler's files and off the command line, where others can read it.
    (launcher := _launcher()).unlink(missing_ok=True)
    write_atomically(launcher, os.fsencode(f'{exports}exec "$@"\n'), mode=0o600)
    timer = _schedule(["/bin/sh", str(launcher), script("byheart"), "curate", "--auto"])
    return f"{timer}, which takes {', '.join(names)} from {launcher}"


def _variables(config: Config) -> list[str]:
    """Those that are set and that this config needs, so that no other key is written down."""
    wanted = _PASSED_ON + _FOR_JUDGE[config.judge.name].split()
    wanted += _FOR_EMBEDDINGS.get(config.embeddings.provider, "").split()
    if config.judge.name == "codex":
        from curator.judge.models.codex import provider_variables

        wanted += provider_variables()
    names = [name for name in os.environ if name.isidentifier()]
    return sorted(name for name in names if any(fnmatchcase(name, pattern) for pattern in wanted))


def _schedule(command: list[str]) -> str:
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
    for path in (_plist(), _unit("timer"), _unit("service"), _launcher()):
        path.unlink(missing_ok=True)
    _set_crontab(None)


def _set_crontab(ours: str | None) -> None:
    before = (_run("crontab", "-l") or "").splitlines()
    after = [line for line in before if not line.endswith(f"# {_LABEL}")] + ([ours] if ours else [])
    if after != before:
        _must("crontab", "-", stdin="".join(f"{line}\n" for line in after))


def _launcher() -> Path:
    return Home.from_environment().root / "timer.sh"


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
