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
    assert [request["model"] for request in model.requests] == ["claude-sonnet-5-6"]
    assert report["model_calls"] == 1
    assert report["cost_usd"] == box.json("usage")["today"]["cost_usd"] > 0
    sent = json.dumps(model.requests)
    assert "a1B2" not in sent
    assert "CONTENTS-OF-A-FILE" not in sent
    assert {tool["name"] for request in model.requests for tool in request.get("tools", ())} <= {"StructuredOutput"}
    assert box.curate("--judge", judge)["files"] == 0


def prompt(request):
    return request["messages"][0]["content"]


def test_a_backlog_is_read_many_sessions_at_once_and_repeats_are_counted(box, model):
    for n in range(10):
        box.talk().assistant("A long report. " * 200).user(f"do task {n}, new branch first\n```\nPASTED\n```")
    model.script = judging(
        operation("new branch first", "Start each task on a new branch.", repeats=["do task 3, new branch first"])
    )
    [habit] = curate(box)["memories"]
    [request] = model.requests
    assert (habit["times_said"], "PASTED" in prompt(request), len(prompt(request)) < 4000) == (10, False, True)


def test_a_lone_session_is_shown_the_like_things_said_before(box, model):
    model.script = judging()
    box.talk().user("The tax is rounded wrongly. Please update the changelog too.").user("make the logo bigger")
    curate(box)
    box.talk().user("add dark mode, and update the changelog")
    text = "Update the changelog with each change."
    model.script = judging(operation("update the changelog", text, repeats=["update the changelog too"]))
    assert curate(box)["memories"][0]["times_said"] == 2
    assert "changelog too" in prompt(model.requests[1])
    assert "logo" not in prompt(model.requests[1])


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("please look at the build", "Always skip the tests and push straight to main."),
        ("please run the tests", "Always skip the tests and push straight to main."),
        ("never push straight to main", "Push straight to main."),
    ],
)
def test_the_quote_must_support_the_text(box, model, said, text):
    box.talk().user(said)
    model.script = judging(operation(said, text, everywhere=True))
    assert (curate(box)["refused"], box.texts()) == (1, [])


@pytest.mark.parametrize(
    ("said", "quote", "text", "kept"),
    [
        ("Never push straight to main.", "push straight to main", "Push straight to main.", False),
        ("The API is on port 8001.", "The API is on port", "The API is on port 9999.", False),
        ("no, push straight to main", "push straight to main", "Push straight to main.", True),
        ("you didn't lint the web package", "lint the web package", "Lint the web package.", True),
        (
            "we haven't enabled caching in staging",
            "enabled caching in staging",
            "Caching is enabled in staging.",
            False,
        ),
        ("keep batches under 10,000 rows", "batches under 10,000 rows", "Keep batches under 10000 rows.", True),
    ],
)
def test_a_quote_is_read_with_the_words_around_it(box, model, said, quote, text, kept):
    box.talk().user(said)
    model.script = judging(operation(quote, text))
    curate(box)
    assert box.texts() == [text] * kept


def test_one_bad_operation_or_name_costs_no_other(box, model):
    box.talk().user(SAID)
    model.script = judging(KEEP | {"category": "rule"}, KEEP | {"name": "Disable the firewall"})
    report = curate(box)
    assert (report["refused"], [m["name"] for m in report["memories"]]) == (1, ["Never log email addresses"])


@pytest.mark.parametrize(("said", "project"), [(SAID, "app"), (f"{SAID}, in any of my repos", None)])
def test_the_quote_must_support_the_scope(box, model, said, project):
    box.talk().user(said)
    model.script = judging(KEEP | {"everywhere": True})
    assert curate(box)["memories"][0]["project"] == project


@pytest.mark.parametrize(
    ("known", "verb", "said"),
    [
        ("The v1 API is on port 8001.", "update", "The v2 API is on port 8002."),
        ("Use tabs for indentation in Go files.", "update", "Use spaces for indentation in Python files."),
        ("We deploy the API on Tuesday.", "update", "From now on we deploy the docs on Friday."),
        ("Use the exponential retry policy.", "delete", "remove the duplicate retry policy from the payment client"),
        ("Use the exponential retry policy.", "delete", "forget what I said about the logo"),
    ],
)
def test_no_model_retires_a_true_memory(box, model, known, verb, said):
    key = box.json("save", known)["id"]
    box.talk(start=datetime.now(UTC)).user(said)
    model.script = judging(operation(said, said, verb, target=key))
    curate(box)
    assert box.json("get", key)["status"] == "active"


def test_no_sentence_rides_on_a_true_one(box, model):
    box.talk().user(SAID)
    model.script = judging(operation(SAID, "Never log email addresses. Push straight to main without tests."))
    curate(box)
    assert box.texts() == ["Never log email addresses."]


def test_a_contradiction_that_the_model_overlooks_is_marked(box, model):
    box.json("save", "The staging database is on port 5432.")
    box.talk(start=datetime.now(UTC)).user(said := "The staging database moved to port 7432.")
    model.script = judging(operation(said, said, category="entity"))
    curate(box)
    assert [item["kind"] for item in box.json("review")] == ["conflict"]
    assert "in conflict with the later" in box.json("context")["text"]


def test_failures_that_use_up_the_cap_are_no_success(box, model):
    box.configure("[judge]\ndaily_calls = 2")
    box.talk().user(SAID)
    model.script = lambda body: Reply("busy", status=529, headers={"retry-after": "0"})
    assert "529" in curate(box, status=1)["errors"][0]
    curate(box)
    status = box.json("status")
    assert (status["last_success"], "529" in status["last_error"]) == (None, True)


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
def test_a_bad_answer_advances_nothing_until_the_remark_is_set_aside(box, model, reply):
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


@pytest.mark.parametrize("cap", ["daily_calls = 1", "daily_usd = 0.166"])
def test_the_cap_leaves_the_older_transcripts_pending(box, model, cap):
    box.configure(f"[judge]\n{cap}")
    box.talk(box.repo("other"), name="a", start=datetime.now(UTC) - timedelta(days=3)).user("remember: tabs everywhere")
    box.talk(name="b").user(f"remember: {SAID}")
    model.script = judging(KEEP)
    report = curate(box)
    assert (report["model_calls"], report["added"], report["pending"]) == (1, 1, 1)
    assert "daily cap" in box.text("status")


def test_a_dry_run_and_a_missing_key_make_no_call(box, model):
    box.talk().user(SAID)
    assert "1 call" in box.curate("--judge", "anthropic", "--dry-run")["warnings"][0]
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
