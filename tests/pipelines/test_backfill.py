import json
import os
import subprocess
import sys
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.model_server import ModelServer, judging, operation
from tests.support.sandbox import ROOT, Sandbox
from tests.support.workload import write_history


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
