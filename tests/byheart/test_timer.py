import plistlib
import shlex
import subprocess
import sys
from unittest import mock

import pytest

from tests.support import agents
from tests.support.model_server import judging, operation

KEY = "dummy-'$key"


@pytest.fixture(autouse=True)
def schedulers(box):
    """Stand-ins, so that the user's real ones are never touched."""
    (folder := box.root / "bin").mkdir()
    for name, body in (
        ("crontab", 'if [ "$1" = -l ]; then cat ~/cron; else cat > ~/cron; fi'),
        ("systemctl", "test -e ~/systemd"),
        ("launchctl", "true"),
    ):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    box.env["PATH"] = f"{folder}:{box.env['PATH']}"


def schedule(box, scheduler):
    """Installs the timer, and gives the command that the scheduler would run."""
    if scheduler == "systemd":
        (box.root / "systemd").touch()
    with mock.patch.object(sys, "platform", "darwin" if scheduler == "launchd" else "linux"):
        assert KEY not in box.text("setup", "--schedule")
    if scheduler == "launchd":
        job = plistlib.loads((box.root / "Library/LaunchAgents/byheart-curate.plist").read_bytes())
        return job["ProgramArguments"]
    if scheduler == "systemd":
        unit = (box.root / ".config/systemd/user/byheart-curate.service").read_text()
        return shlex.split(unit.partition("ExecStart=")[2])
    return ["/bin/sh", "-c", (box.root / "cron").read_text().split(maxsplit=5)[5]]


@pytest.mark.parametrize(("scheduler", "judge"), [("cron", "anthropic"), ("systemd", "codex"), ("launchd", "openai")])
def test_a_scheduled_run_reaches_its_judge_and_the_key_stays_private(box, model, scheduler, judge):
    agents.install(box, model)
    with (box.root / ".codex/config.toml").open("a") as config:
        config.write('env_key = "GATEWAY_KEY"\n')
    box.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GATEWAY_KEY"), KEY)
    box.env["OPENAI_BASE_URL"] = f"{model.url}/v1"
    box.configure(f'[judge]\nname = "{judge}"')
    box.talk().user("remember: we never log email addresses")
    model.script = judging(operation("we never log email addresses", "Never log email addresses."))
    command = schedule(box, scheduler)
    needed = ("HOME", "PYTHONPATH", "PYTHON_KEYRING_BACKEND")
    bare = {name: value for name, value in box.env.items() if name in needed or name.startswith(("HF_HUB", "ORT_"))}
    subprocess.run(command, env=bare | {"PATH": "/usr/bin:/bin"}, check=True, timeout=120)
    assert box.texts() == ["Never log email addresses."]
    assert KEY in str(model.headers[0])
    [holder] = [path for path in box.root.rglob("*") if path.is_file() and b"dummy-" in path.read_bytes()]
    assert (holder.parent, holder.stat().st_mode & 0o777) == (box.home, 0o600)
    box.json("setup", "--remove")
    assert not holder.exists()


def test_no_key_is_written_down_that_the_judge_does_not_need(box):
    box.env |= dict.fromkeys(("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GITHUB_TOKEN", "BYHEART_KEY"), KEY)
    schedule(box, "cron")
    assert "dummy" not in (box.home / "timer.sh").read_text()
