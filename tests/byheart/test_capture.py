"""Curating for the hooks: in the server, or in a worker."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from pipelines.milestones import SETTLE_SECONDS
from tests.support import agents
from tests.support.damage import KEY
from tests.support.model_server import ModelServer, judging, operation
from tests.support.sandbox import eventually
from tests.support.transcripts import Conversation

RULE = "Never commit directly to main."
OTHER = "We never use the word utils in file names here."
FACT = "The staging database listens on port 6432."
PAID = {"BYHEART_JUDGE": "anthropic"}


@pytest.fixture
def served(box):
    box.json("save", FACT)
    box.serve()
    return box.json("server", "status")["pid"]


@pytest.fixture
def slow_judge():
    """It keeps RULE once it is let go."""
    go, script = threading.Event(), judging(operation(RULE, RULE))
    with ModelServer(lambda body: go.wait(60) and script(body)) as judge:
        yield judge, go
        go.set()


def reply(box, talk, event="Stop", env=None):
    box.hook(event, session_id=talk.session, transcript_path=str(talk.path), env=env)


def watch_for_workers(box):
    """From now on, each worker that is started in the hooks' environment adds a line to the file."""
    (folder := box.root / "site").mkdir()
    (started := box.root / "workers").touch()
    (folder / "sitecustomize.py").write_text(
        "import os, sys\nif 'byheart.hooks.worker' in sys.orig_argv:\n"
        f"    print(os.getpid(), file=open({str(started)!r}, 'a'), flush=True)"
    )
    box.env["PYTHONPATH"] += f":{folder}"
    return lambda: [int(pid) for pid in started.read_text().split()]


def is_running(pid):
    with suppress(ProcessLookupError):
        os.kill(pid, 0)
        return True
    return False


def test_six_sessions_are_curated_with_no_worker(box, served):
    workers = watch_for_workers(box)
    talks = [box.talk(cwd=box.repo(f"app{number}")).user(RULE) for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda talk: reply(box, talk), talks))
    box.settle()
    reply(box, talks[0].user(f"No, {OTHER[0].lower()}{OTHER[1:]}"))
    box.settle()
    assert box.texts() == sorted([*[RULE] * 6, FACT, OTHER])
    assert workers() == []


@pytest.mark.parametrize(("agent", "variable"), [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")])
def test_an_agent_with_another_home_than_the_servers_is_captured_there(box, model, served, agent, variable):
    agents.install(box, model)
    box.env[variable] = str((box.root / f".{agent}").rename(box.root / "elsewhere"))
    box.json("setup", "--apply")
    workers = watch_for_workers(box)
    agents.ask(box, agent, RULE)
    box.settle()
    assert (box.texts(), workers()) == ([RULE, FACT], [])


def test_each_hook_has_its_own_folders_judge_and_key_and_no_key_is_written(box, served):
    Conversation(box.root / "work-claude/projects/-app/one.jsonl", box.cwd).user(OTHER)
    talk = Conversation(box.root / "own-claude/projects/-app/two.jsonl", box.cwd).user(RULE)
    with ModelServer(judging(operation(RULE, RULE))) as judge:
        own = {"CLAUDE_CONFIG_DIR": str(box.root / "own-claude"), "ANTHROPIC_API_KEY": "dummy-of-the-second"}
        box.hook("Stop", env={"CLAUDE_CONFIG_DIR": str(box.root / "work-claude")})
        reply(box, talk, "SessionEnd", env=judge.environment(box) | PAID | own)
        assert not any(b"of-the-second" in path.read_bytes() for path in box.home.glob("run/milestones/*"))
        box.settle()
    assert box.texts() == [RULE, FACT, OTHER]
    assert len(judge.requests) == 1
    assert "dummy-of-the-second" in str(judge.headers[0])


def test_a_store_that_only_the_hook_can_unlock_is_curated(box):
    box.json("save", FACT)
    box.json("encrypt", "--yes", env=KEY)
    box.hook("UserPromptSubmit", prompt="start the server, with no key")
    eventually(lambda: box.json("server", "status")["running"])
    box.env |= KEY
    reply(box, box.talk().user(RULE))
    box.settle()
    assert box.texts() == [RULE, FACT]


def test_a_backlog_goes_to_one_worker(box, served):
    workers = watch_for_workers(box)
    for _ in range(40):
        talk = box.talk().user("go on")
    reply(box, talk.user(RULE))
    box.settle()
    assert (box.texts(), len(workers())) == ([RULE, FACT], 1)


def test_with_no_server_a_worker_curates(box):
    reply(box, box.talk().user(RULE), env={"BYHEART_NO_SERVER": "1"})
    box.settle()
    assert box.texts() == [RULE]
    assert not (box.home / "run/server.lock").exists()


def test_a_paid_judge_is_called_after_the_pause_with_no_further_hook(box, served, model):
    box.configure("[server]\nidle_seconds = 1")
    model.script = judging(operation(RULE, RULE))
    talk = box.talk().user(RULE)
    os.utime(talk.path, (then := time.time() - SETTLE_SECONDS + 10, then))
    reply(box, talk, env=PAID)
    box.settle()
    assert model.requests == []
    eventually(lambda: RULE in box.texts())
    eventually(lambda: not box.json("server", "status")["running"])


def test_a_failing_judge_is_told_of_and_not_tried_after_every_reply(box, served):
    workers, talk = watch_for_workers(box), box.talk().user(RULE)
    reply(box, talk, "SessionEnd", env=PAID)
    box.settle()
    assert "capture is failing" in box.hook("UserPromptSubmit", prompt="hi")["systemMessage"]
    os.utime(talk.path, (1e9, 1e9))
    for _ in range(3):
        reply(box, box.talk().user("go on"), env=PAID)
        box.settle()
    assert len(workers()) == 2


def test_stopping_the_server_curates_the_last_reply_first(box, served):
    reply(box, box.talk().user("go on"))
    box.settle()
    reply(box, box.talk().user(RULE))
    box.json("server", "stop")
    assert box.texts() == [RULE, FACT]


def test_a_slow_judge_holds_no_hook_up_and_is_ended_with_the_server(box, served, slow_judge):
    (judge, go), workers = slow_judge, watch_for_workers(box)
    box.env |= judge.environment(box) | PAID
    reply(box, box.talk().user(RULE), "SessionEnd")
    eventually(lambda: judge.requests)
    assert FACT in box.injected("UserPromptSubmit", prompt="connect to the staging database")
    assert not (box.home / "logs/hook.log").exists()
    box.json("server", "stop")
    assert not is_running(*workers())
    go.set()
    box.json("server", "start")
    box.settle()
    assert box.texts() == [RULE, FACT]


def test_a_killed_worker_is_told_of_and_loses_nothing(box, served, slow_judge):
    (judge, go), workers = slow_judge, watch_for_workers(box)
    box.env |= judge.environment(box) | PAID
    reply(box, box.talk().user(RULE), "SessionEnd")
    eventually(lambda: judge.requests)
    os.kill(*workers(), signal.SIGKILL)
    box.settle()
    assert "capture is failing" in box.hook("UserPromptSubmit", prompt="hi")["systemMessage"]
    go.set()
    box.hook("SessionStart", session_id="next")
    box.settle()
    assert box.texts() == [RULE, FACT]


def test_a_killed_server_loses_nothing(box, served):
    reply(box, Conversation(box.root / "nowhere/one.jsonl", box.cwd).user(RULE))
    os.kill(served, signal.SIGKILL)
    box.json("server", "start")
    box.settle()
    assert box.texts() == [RULE, FACT]


def test_the_server_curates_again_what_a_restore_took_away_but_not_what_was_erased(box, served):
    box.json("backup", backup := box.root / "backup")
    reply(box, talk := box.talk().user(RULE))
    box.settle()
    box.json("restore", backup, "--yes")
    reply(box, talk)
    box.settle()
    assert RULE in box.text("search", "directly", "--in", "archive")
    [memory] = [memory for memory in box.json("list") if memory["text"] == RULE]
    box.json("forget", memory["id"], "--erase", "--yes")
    reply(box, talk.user(OTHER))
    box.settle()
    assert box.texts() == [FACT, OTHER]
    assert box.json("server", "status")["pid"] == served
    files = (path for folder in ("store", "cache") for path in (box.home / folder).rglob("*") if path.is_file())
    assert not any(b"commit directly" in path.read_bytes() for path in files)


def test_a_change_of_the_config_holds_for_the_next_reply(box, served):
    box.configure(f'[privacy]\nexclude = ["{box.cwd}"]')
    reply(box, box.talk().user(RULE))
    box.settle()
    assert box.texts() == [FACT]


def test_consolidation_that_falls_due_goes_to_a_worker(box, served):
    box.configure("[consolidation]\nhours = 0\nnew_memories = 2")
    workers = watch_for_workers(box)
    reply(box, box.talk().user(RULE))
    box.settle()
    assert len(workers()) == 1
    assert box.json("consolidate", "--check-only")["new_memories"] == 0
