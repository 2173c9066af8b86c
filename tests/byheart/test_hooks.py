import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from byheart.hooks.client import MILESTONES, QUESTIONS
from byheart.server import wire
from tests.support.model_server import judging
from tests.support.sandbox import SCRIPTS, Sandbox, eventually

FACT = "The staging database listens on port 6432."
ASK = "connect to the staging database"


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def test_a_memory_is_given_once_until_a_compaction(box):
    box.json("save", FACT)
    box.serve()
    assert box.injected("UserPromptSubmit", prompt="write a haiku") == ""
    assert FACT in box.injected("UserPromptSubmit", prompt=ASK)
    assert box.injected("UserPromptSubmit", prompt=ASK) == ""
    assert FACT in box.injected("UserPromptSubmit", prompt=ASK, session_id="s2")
    assert FACT in box.injected("SessionStart", source="compact")
    assert FACT in box.injected("SubagentStart", agent_id="a1")


def test_the_server_sees_other_processes_writes(box):
    box.json("save", "Invoices are numbered per country.")
    box.serve()
    box.json("save", FACT)
    assert box.json("search", "staging")[0]["text"] == FACT


def test_commands_and_errors_bring_their_own_memories(box):
    talk = box.talk().run("npm install dayjs").user("no, we use pnpm here, never npm")
    talk.user("remember to run make lint before every commit")
    talk.run("pytest tests/io", "botocore.exceptions.NoRegionError: You must specify a region.", failed=True)
    talk.run("AWS_DEFAULT_REGION=eu-west-1 pytest tests/io")
    box.curate()
    box.serve()
    for command in (
        "ls -la",
        "pnpm add zod",
        "git status",
        "make lint",
        "AWS_DEFAULT_REGION=eu-west-1 pytest tests/io",
    ):
        assert box.injected("PreToolUse", **bash(command)) == ""
    assert "pnpm" in box.injected("PreToolUse", **bash("cd web && npm install zod"))
    assert "make lint" in box.injected("PreToolUse", **bash("git commit -m x"))
    failure = "Exit code 1\nE  botocore.exceptions.NoRegionError: You must specify a region."
    assert "AWS_DEFAULT_REGION" in box.injected("PostToolUseFailure", error=failure, **bash("pytest"))
    assert box.injected("PostToolUseFailure", error="TypeError: x is undefined", **bash("pytest")) == ""


def test_a_dead_hung_or_locked_server_does_not_keep_the_memory_away(box):
    box.json("save", FACT)
    box.serve()
    pid = box.json("server", "status")["pid"]
    with FileLock(box.home / "run/store.lock"):
        assert FACT in box.injected("SubagentStart")
    os.kill(pid, signal.SIGSTOP)
    # On a busy machine the hook may meet its deadline first.
    assert any(FACT in box.injected("UserPromptSubmit", prompt=ASK, session_id=f"try {n}") for n in range(5))
    assert "does not answer" in box.invoke("doctor").stdout
    os.kill(pid, signal.SIGKILL)
    assert FACT in box.injected("SubagentStart")
    assert box.json("server", "start")["pid"] != pid


@pytest.mark.parametrize("stdin", [b"", b"\xff\x00 not json", b"[]", b'{"cwd": 5, "prompt": {}}'])
def test_garbage_is_logged_and_the_agent_goes_on(box, stdin):
    box.json("save", FACT)
    for event in ("UserPromptSubmit", "NoSuchEvent", "Stop"):
        assert box.hook(event, stdin=stdin) == {}
    assert "failures in the last day" in box.invoke("doctor").stdout


def test_a_stdin_that_never_ends_meets_the_deadline(box):
    with subprocess.Popen([SCRIPTS / "byheart-hook", "Stop"], stdin=subprocess.PIPE, env=box.env) as hook:
        assert hook.wait(20) == 0


def test_a_damaged_store_is_told_once(box):
    box.json("save", FACT)
    min((box.home / "store/journal.lance/_versions").glob("*.manifest")).write_bytes(b"x")
    box.hook("Stop")
    box.settle()
    assert "capture is failing" in box.hook("UserPromptSubmit", prompt="hi")["systemMessage"]
    assert "systemMessage" not in box.hook("UserPromptSubmit", prompt="hi")


def test_twenty_racing_clients_start_one_server_which_leaves_when_idle(tmp_path):
    box = Sandbox(tmp_path / ("a-long-folder-name-" * 6))
    box.json("save", FACT)
    box.configure("[server]\nidle_seconds = 3")
    clients = [box.start("server", "start", "--json") for _ in range(20)]
    servers = [json.loads(client.communicate()[0]) for client in clients]
    assert len({server["pid"] for server in servers}) == 1
    assert os.stat(os.path.dirname(servers[0]["socket"])).st_mode & 0o777 == 0o700
    eventually(lambda: not box.json("server", "status")["running"])


def test_the_server_gives_way_to_a_newer_version(box):
    box.json("save", FACT)
    box.serve()
    newer = (
        "from byheart.server import wire; wire.__version__ = '99.0'; print(wire.exchange(wire.home(), 'ask', b'', 5))"
    )
    assert (
        repr(wire.OTHER_VERSION)
        in subprocess.run([sys.executable, "-c", newer], env=box.env, capture_output=True, text=True).stdout
    )
    eventually(lambda: not box.json("server", "status")["running"])


def test_a_burst_of_stops_is_curated_in_one_run(box):
    box.talk().user("Never commit directly to main.")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: box.hook("Stop"), range(200)))
    box.settle()
    assert box.texts() == ["Never commit directly to main."]
    assert (box.home / "logs/byheart.log").read_text().count('"curated"') == 1


def test_a_paid_judge_waits_for_the_session_to_end(box, model):
    box.configure('[judge]\nname = "anthropic"')
    model.script = judging()
    talk = box.talk().user("Remember: never commit directly to main.")
    for event, calls in (("Stop", 0), ("SessionEnd", 1)):
        box.hook(event, session_id=talk.session, transcript_path=str(talk.path))
        box.settle()
        assert len(model.requests) == calls


def test_the_client_imports_next_to_nothing(box):
    box.json("save", FACT)
    box.serve()
    code = "import sys; sys.argv = ['', 'UserPromptSubmit']; from byheart.hooks.client import main; main()"
    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-c", code], input="{}", env=box.env, capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "byheart.server.wire" in imported
    assert not imported & {"json", "re", "typing", "enum", "pathlib", "subprocess", "msgspec", "curator"}


def test_switched_off_hooks_do_nothing(box):
    for event in {*QUESTIONS, *MILESTONES}:
        assert box.hook(event, env={"BYHEART_OFF": "1"}) == {}
    assert not box.home.exists()


def test_what_the_worker_fails_on_waits_with_a_traceback(box):
    box.json("save", "Invoices are numbered per country.")
    label = (box.home / "store/store.json").read_bytes()
    (box.home / "store/store.json").write_text("{")
    box.hook("SessionEnd", session_id="ended-meanwhile")
    eventually(lambda: "Traceback" in "".join(path.read_text() for path in box.home.glob("logs/byheart.log")))
    (box.home / "store/store.json").write_bytes(label)
    eventually(lambda: box.hook("Stop") == {} and "ended-meanwhile" in box.text("session", "list", "--json"))


def test_a_disk_that_takes_no_byte_is_told_of_once(box):
    box.json("save", "Invoices are numbered per country.")
    command = ["sh", "-c", "trap '' XFSZ; ulimit -f 0; exec byheart-hook UserPromptSubmit"]
    payload = json.dumps({"session_id": "s1", "cwd": str(box.cwd), "prompt": "hello there"})
    answers = [subprocess.run(command, input=payload, env=box.env, capture_output=True, text=True) for _ in "12"]
    assert ["capture is failing" in answer.stdout for answer in answers] == [True, False]
