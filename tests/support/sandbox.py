"""A scratch home, and byheart run in it as a user would."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from click.testing import CliRunner

from byheart.cli import cli
from byheart.server import wire
from tests.support.model_server import ModelServer, judging, operation
from tests.support.transcripts import Conversation

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
AGENTS = ROOT / "tests/agents/node_modules/.bin"
SCRIPTS = Path(sys.executable).parent
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
_MODEL_CACHE = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
_PASSED_ON = {k: v for k, v in os.environ.items() if k.startswith(("HF_HUB_", "SSL_CERT", "REQUESTS_CA", "PATH"))}


class Sandbox:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.home = self.root / ".byheart"
        (self.root / "tmp").mkdir(parents=True, exist_ok=True)
        self.env = _PASSED_ON | {
            "HOME": str(self.root),
            "TMPDIR": str(self.root / "tmp"),
            "PATH": f"{SCRIPTS}:{AGENTS}:{_PASSED_ON['PATH']}",
            "PYTHONPATH": str(ROOT),
            "LANG": "C.UTF-8",
            "HF_HOME": _MODEL_CACHE,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "ORT_DISABLE_TELEMETRY": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }
        (self.root / ".gitconfig").write_text(
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        )
        self.cwd = self.repo("app")

    def repo(self, name):
        folder = self.root / "work" / name
        if not folder.exists():
            folder.mkdir(parents=True)
            self.git("init", "-q", cwd=folder)
        return folder

    def git(self, *args, cwd=None):
        done = subprocess.run(
            ["git", *map(str, args)], cwd=cwd or self.cwd, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def talk(self, cwd=None, start=None, name=None, **options):
        path = self.root / ".claude/projects/-work" / f"{name or uuid.uuid4()}.jsonl"
        return Conversation(path, cwd or self.cwd, start, **options)

    def invoke(self, *args, stdin=None, cwd=None, env=None):
        """In this process, which spares the second that importing LanceDB takes."""
        before, environment = os.getcwd(), dict(os.environ)
        os.chdir(cwd or self.cwd)
        os.environ.clear()
        os.environ.update(self.env | (env or {}))
        try:
            return CliRunner().invoke(cli, ["-v", *map(str, args)], input=stdin, prog_name="byheart")
        finally:
            os.chdir(before)
            os.environ.clear()
            os.environ.update(environment)

    def text(self, *args, **options):
        done = self.invoke(*args, **options)
        assert done.exit_code == 0, done.output
        return done.stdout

    def json(self, *args, status=0, **options):
        done = self.invoke("--json", *args, **options)
        assert done.exit_code == status, done.output
        return json.loads(done.stdout)

    def fails(self, *args, status=1, **options):
        done = self.invoke(*args, **options)
        assert done.exit_code == status, done.output
        assert "Something unexpected" not in done.stderr, done.stderr
        return done.stderr[done.stderr.rfind("\nError: ") + 1 :]

    def start(self, *args, env=None, **options):
        """In a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": self.cwd} | options
        return subprocess.Popen([SCRIPTS / "byheart", *map(str, args)], env=self.env | (env or {}), **options)

    def curate(self, *args, **options):
        return self.json("curate", "--auto", *args, **options)

    def learn(self, *quotes, source=("--auto",), **fields):
        """With a scripted judge that keeps these words, so that retraining the local one breaks no other test."""
        with ModelServer(judging(*(operation(quote, quote, **fields) for quote in quotes))) as judge:
            return self.json("curate", *source, "--judge", "anthropic", env=judge.environment(self))

    def texts(self, *args):
        return sorted(memory["text"] for memory in self.json("list", "--all-projects", *args))

    def configure(self, text):
        self.home.mkdir(exist_ok=True)
        with (self.home / "config.toml").open("a") as file:
            file.write(text + "\n")

    def hook(self, event, *options, env=None, stdin=None, **fields):
        """What the agent would get back, parsed."""
        payload = json.dumps({"session_id": "s1", "cwd": str(self.cwd)} | fields).encode() if stdin is None else stdin
        command = [SCRIPTS / "byheart-hook", event, *options]
        done = subprocess.run(command, input=payload, env=self.env | (env or {}), capture_output=True, timeout=30)
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout or "{}")

    def injected(self, event, **fields):
        return self.hook(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def serve(self):
        """Start the resident server, and wait until it has loaded the model."""
        self.json("server", "start")
        self.json("context", "--query", "warm up the model")

    def settle(self):
        """Wait until what the hooks have noted is curated, by the server or by a worker."""

        def is_idle():
            if (lock := wire.claim(str(self.home), "worker")) is not None:
                os.close(lock)
            tried = max((path.stat().st_mtime for path in self.home.glob("run/outcome.json")), default=0)
            return lock is not None and all(p.stat().st_mtime < tried for p in self.home.glob("run/milestones/*.json"))

        eventually(is_idle)

    def close(self):
        if (self.home / "run/milestones").exists():
            self.settle()
        self.invoke("server", "stop")


def eventually(condition, seconds=60, step=0.05):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(step)
    return result
