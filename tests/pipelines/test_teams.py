import json
import os
import random
import subprocess
import sys
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.workload import write_history
from tests.support.model_server import ModelServer, judging, operation
from tests.support.sandbox import ROOT, Sandbox, eventually
from tests.support.storage import WEED, Storage

WRITER = """
import itertools, os, sys
from byheart.opening import open_unattended
from curator.errors import ByheartError
from curator.home import Home
from curator.lifecycle.saving import Note, save
from curator.requests import Scope
curator = open_unattended(Home.from_environment())
for n in itertools.count():
    try:
        print(save(curator, Note(f"Note {os.getpid()} {n}"), Scope("/", "app")).text, flush=True)
    except ByheartError:
        pass
"""


@pytest.fixture
def storage(tmp_path):
    if not WEED:
        pytest.skip("SeaweedFS is not installed")
    server = Storage(tmp_path / "storage")
    server.start()
    yield server
    server.stop()


def member(tmp_path, storage, name):
    box = Sandbox(tmp_path / name)
    box.env |= storage.environment
    box.git("remote", "add", "origin", "https://example.com/acme/app")
    box.configure(f'[store]\nuri = "s3://team/memory"\nuser = "{name}"')
    return box


def test_a_team_shares_a_bucket_through_kills_and_an_outage(tmp_path, storage):
    boxes, rng, log = (
        [member(tmp_path, storage, f"dev{n}") for n in range(4)],
        random.Random(0),
        tmp_path / "acknowledged",
    )
    ann, bob = boxes[:2]
    ann.json("save", "Ann's own.", "--global")
    storage.put("transcripts/a.jsonl", ann.talk().user("Never commit directly to main.").path.read_bytes())
    assert json.loads(ann.start("curate", "--json", "--file", "s3://team/transcripts").communicate()[0])["added"] == 1
    assert (bob.texts(), bob.json("status")["transcripts"]) == (["Never commit directly to main."], 0)

    def start(box):
        return subprocess.Popen([sys.executable, "-c", WRITER], env=box.env, stdout=acknowledged)

    def wait_for(more):
        target = log.read_text().count("\n") + more
        eventually(lambda: log.read_text().count("\n") >= target, 120)

    with log.open("a") as acknowledged:
        writers = [start(box) for box in boxes]
        try:
            for kill in range(4):
                wait_for(15)
                time.sleep(rng.random() / 2)
                writers[kill].kill()
                writers[kill].wait()
                writers[kill] = start(boxes[kill])
            storage.stop()
            del bob.env["BYHEART_NO_SERVER"]
            assert "directly to main" in bob.injected("SubagentStart")
            bob.talk().user("Remember that invoices are numbered per country.")
            assert "cannot be reached" in bob.fails("curate", "--auto")
            storage.start()
            wait_for(30)
        finally:
            for writer in writers:
                writer.kill()
                writer.wait()
            bob.close()
    assert bob.curate()["added"] == 1
    texts = member(tmp_path, storage, "newcomer").texts()
    assert set(log.read_text().splitlines()) <= set(texts)
    assert len(texts) == len(set(texts))


def memories(box):
    return sorted((m["id"], m["text"], m["status"]) for m in box.json("list", "--all-projects", "--status", "all"))


@pytest.fixture
def history(box, tmp_path):
    write_history(folder := tmp_path / "history", files=40, megabytes=20)
    (single := Sandbox(tmp_path / "single")).json("curate", "--file", folder)
    return folder, memories(single)


def test_worker_processes_give_the_same_memories(box, history):
    assert box.start("curate", "--file", history[0], "--engine", "processes").communicate()[1] == ""
    assert memories(box) == history[1] != []


def test_ray_gives_the_same_memories_when_a_worker_is_killed(box, history):
    """In a network and a process namespace of its own, so that Ray reaches nothing and leaves nothing."""
    if subprocess.run(["unshare", "-rn", "ip", "link"], capture_output=True).returncode:
        pytest.skip("network namespaces are not available")
    (box.root / "ray_bootstrap_config.yaml").touch()
    env = box.env | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": f"/tmp/r{os.getpid()}", "HF_HUB_OFFLINE": "1"}
    command = [
        "unshare",
        "-rnpf",
        "--mount-proc",
        "--kill-child",
        sys.executable,
        ROOT / "tests/support/ray_run.py",
        history[0],
    ]
    done = subprocess.run(command, env=env, cwd=box.cwd, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "killed a worker" in done.stdout) == (0, True), done.stdout + done.stderr
    assert memories(box) == history[1]


class Batches(ModelServer):
    """Its first `create` takes effect and then fails. Results come in reverse, and `outcomes` spoils some."""

    def __init__(self):
        self.batches, self.ended, self.outcomes = {}, None, {}
        super().__init__()

    def handle(self, method, path, headers, body):
        key, _, results = path.partition("?")[0].removeprefix("/v1/messages/batches").strip("/").partition("/")
        if method == "POST":
            self.batches[key := uuid.uuid4().hex] = (datetime.now(UTC).isoformat(), body["requests"])
            return (500, {}, {"retry-after": "0"}) if len(self.batches) == 1 else (200, self.describe(key), {})
        if key and key not in self.batches:
            return 404, {"type": "error", "error": {"type": "not_found_error", "message": "no such batch"}}, {}
        if results:
            return 200, "\n".join(json.dumps(self.result(request)) for request in self.batches[key][1][::-1]), {}
        return (
            200,
            self.describe(key) if key else {"data": list(map(self.describe, self.batches)), "has_more": False},
            {},
        )

    def describe(self, key):
        created, requests = self.batches[key]
        state = {
            "processing_status": "ended" if self.ended else "in_progress",
            "ended_at": self.ended,
            "created_at": created,
        }
        return state | {
            "id": key,
            "request_counts": {"processing": len(requests)},
            "results_url": f"{self.url}/v1/messages/batches/{key}/results",
        }

    def result(self, request):
        word = next(
            word
            for word in ("tabs", "emoji", "floats")
            if f"never use {word}" in json.dumps(request["params"]["messages"])
        )
        reply = judging(operation(f"never use {word}", f"No {word}."))(request["params"])
        result = {"type": self.outcomes.get(word, "succeeded"), "message": self.message(request["params"], reply)}
        result["error"] = {"type": "error", "error": {"type": "invalid_request_error", "message": "the prompt is odd"}}
        if result["type"] != "errored":
            del result["error"]
        return {"custom_id": request["custom_id"], "result": result}


def test_a_batch_is_estimated_capped_resumed_and_paid_for_once(box):
    for word in ("tabs", "emoji", "floats"):
        box.talk(box.repo(word)).user(f"remember: never use {word}")
    with Batches() as server:
        box.env |= server.environment(box)
        whole = box.curate("--batch", "--dry-run")["estimate_usd"]
        box.json("config", "set", "judge.daily_calls", 1)
        assert 0 < box.curate("--batch", "--dry-run")["estimate_usd"] < whole / 2
        box.json("config", "unset", "judge.daily_calls")
        assert [box.curate("--batch", "--no-wait")["pending"] for _ in "12"] == [3, 3]
        assert box.curate("--judge", "anthropic")["model_calls"] == 0
        server.ended, server.outcomes = datetime.now(UTC).isoformat(), {"emoji": "expired", "floats": "errored"}
        report = box.curate("--batch", status=1)
        assert sorted("expired" in error or "the prompt is odd" in error for error in report["errors"]) == [True, True]
        assert (report["pending"], box.texts(), len(server.batches)) == (2, ["No tabs."], 1)
        today = box.json("usage")["today"]
        assert today["cost_usd"] == pytest.approx(
            (today["input_tokens"] * 2 + today["output_tokens"] * 10) / 2e6, abs=1e-6
        )
        server.outcomes = {}
        assert box.curate("--batch")["added"] == 2
        assert [len(requests) for _, requests in server.batches.values()] == [3, 2]


def test_a_batch_that_is_gone_blocks_no_later_one(box):
    box.talk().user("remember: never use tabs")
    with Batches() as server:
        box.env |= server.environment(box)
        box.curate("--batch", "--no-wait")
        server.batches.clear()
        assert "no longer exists" in box.curate("--batch", status=1)["errors"][0]
        server.ended = (datetime.now(UTC) + timedelta(minutes=1)).isoformat()
        assert box.curate("--batch")["added"] == 1
