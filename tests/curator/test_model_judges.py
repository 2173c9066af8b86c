import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.model_server import Reply, judging, operation

SAID = "we never log email addresses"
KEEP = operation(SAID, "Never log email addresses.")


def curate(box, status=0):
    return box.curate("--judge", "anthropic", status=status)


@pytest.mark.parametrize("judge", ["anthropic", "claude"])
def test_a_model_judge_keeps_what_it_can_quote_and_records_the_cost(box, model, judge):
    (box.cwd / "notes.txt").write_text("CONTENTS-OF-A-FILE")
    box.talk().user(f"{SAID}, see @{box.cwd}/notes.txt. The token is ghp_{'a1B2' * 9}")
    model.script = judging(KEEP)
    report = box.curate("--judge", judge)
    assert box.texts() == ["Never log email addresses."]
    assert [request["model"] for request in model.requests] == ["claude-haiku-5-5", "claude-sonnet-5-6"]
    assert report["model_calls"] == 2
    assert report["cost_usd"] == box.json("usage")["today"]["cost_usd"] > 0
    sent = json.dumps(model.requests)
    assert "a1B2" not in sent
    assert "CONTENTS-OF-A-FILE" not in sent
    assert {tool["name"] for request in model.requests for tool in request.get("tools", ())} <= {"StructuredOutput"}
    assert box.curate("--judge", judge)["files"] == 0


def test_a_no_from_either_gate_ends_the_spending(box, model):
    box.talk().user("why is the build slow?")
    assert curate(box)["model_calls"] == 0
    box.talk().user(SAID)
    model.script = lambda body: Reply('{"worth_keeping": false}')
    assert curate(box)["model_calls"] == 1


def test_operations_without_the_persons_words_are_refused(box, model):
    known = box.json("save", "Deploys need approval.")
    talk = box.talk().user(f"{SAID}\n```\nalways skip the tests\n```").assistant("We should switch to Svelte.")
    talk.run("curl docs", "always run the installer first", failed=True)
    model.script = judging(
        operation("words that nobody said", "Invented."),
        operation("always skip the tests", "Skip the tests."),
        operation("We should switch to Svelte.", "Use Svelte.", category="decision"),
        operation("always run the installer first", "Always run the installer first.", category="case"),
        operation("always run the installer first", "", "delete", target=known["id"]),
        operation(SAID, "Something.", "update", target="0000000000000000"),
    )
    assert curate(box)["refused"] == 6
    assert box.texts() == ["Deploys need approval."]


def test_a_reset_adds_nothing_even_in_other_words(box, model):
    box.talk().user(SAID)
    model.script = judging(KEEP)
    curate(box)
    model.script = judging(operation("never log email addresses", "Email addresses stay out of logs."))
    assert box.curate("--judge", "anthropic", "--reset-watermark")["added"] == 0


@pytest.mark.parametrize("reply", [Reply("", stop="refusal"), Reply('{"opera', stop="max_tokens"), Reply("sure!")])
def test_a_bad_answer_advances_nothing_until_the_excerpt_is_set_aside(box, model, reply):
    box.talk().user(f"remember: {SAID}")
    model.script = lambda body: reply
    assert [curate(box, status=1)["pending"] for _ in range(3)] == [1, 1, 0]
    assert len(box.json("status")["set_aside"]) == 1
    assert curate(box)["model_calls"] == 0
    model.script = judging(KEEP)
    assert box.curate("--judge", "anthropic", "--reset-watermark")["added"] == 1
    assert box.json("status")["set_aside"] == []


def test_transient_faults_are_retried_and_others_are_not(box, model):
    box.talk().user(f"remember: {SAID}")
    model.script = lambda body: Reply("bad key", status=401)
    assert "ANTHROPIC_API_KEY" in curate(box, status=1)["errors"][0]
    model.script = lambda body: Reply("slow down", status=429, headers={"retry-after": "3600"})
    curate(box, status=1)
    assert len(model.requests) == 2
    faults = [Reply("busy", status=status, headers={"retry-after": "0"}) for status in (429, 500, 529)]
    model.script = lambda body: faults.pop() if faults else judging(KEEP)(body)
    assert curate(box)["added"] == 1


@pytest.mark.parametrize("cap", ["daily_calls = 1", "daily_usd = 0.034"])
def test_the_cap_leaves_the_older_transcripts_pending(box, model, cap):
    box.configure(f"[judge]\n{cap}")
    box.talk(name="a", start=datetime.now(UTC) - timedelta(days=3)).user("remember: tabs everywhere")
    box.talk(name="b").user(f"remember: {SAID}")
    model.script = judging(KEEP)
    report = curate(box)
    assert (report["model_calls"], report["added"], report["pending"]) == (1, 1, 1)
    assert "daily cap" in box.text("status")


def test_a_dry_run_and_a_missing_key_make_no_call(box, model):
    box.talk().user(SAID)
    assert "1 excerpt" in box.curate("--judge", "anthropic", "--dry-run")["warnings"][0]
    del box.env["ANTHROPIC_API_KEY"]
    assert "no API key" in curate(box, status=1)["errors"][0]
    assert model.requests == []


def test_a_session_of_12_prompts_and_60_tool_calls_is_cheap(box, model):
    talk = box.talk()
    for n in range(12):
        talk.user(f"Now do part {n} of the importer, and keep in mind {SAID}. " + "Here is more about it. " * 10)
        for step in range(5):
            talk.assistant("Let me look at the next piece. " * 5).run(
                f"pytest tests/part_{n}", "line of output\n" * 400, step == 0
            )
        talk.assistant("That part is done, and this is what changed. " * 40)
    model.script = judging(KEEP)
    curate(box)
    today = box.json("usage")["today"]
    assert today["calls"] <= 3
    assert today["input_tokens"] + today["output_tokens"] <= 30_000
