"""What is read from a project's files, a change, a task and an agent's words."""

import base64
from datetime import UTC, datetime

import pytest

from curator.config import Config, JudgeConfig, OrchestratorConfig
from orchestrator import flags, wording
from orchestrator.agent import cost_of
from orchestrator.changes import Change
from orchestrator.gate import find_gate
from orchestrator.leaks import known_secrets, leaks_in
from orchestrator.merging import leaves_markers
from orchestrator.named_paths import paths_named
from orchestrator.workers.gemini import GeminiWorker
from orchestrator.workers.usage_limits import limit_in, outage_in, reset_time, sign_out_in
from orchestrator.workers.worker import Progress

NOW = datetime(2026, 12, 30, 12, 0, tzinfo=UTC)


def web_token(claims):
    parts = ('{"alg":"HS256","typ":"JWT"}', claims, "q8Zr2LmX9vKp4TnW7bYc1HdF6gJs3AeU")
    return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)


@pytest.mark.parametrize(
    ("error", "resets"),
    [
        ("You've hit your session limit · resets 1:10am (UTC)", "2026-12-31T01:10"),
        ("You've hit your weekly limit · resets Jan 3, 4pm (Europe/Paris)", "2027-01-03T15:00"),
        ("Opus weekly limit reached ∙ resets Mon 12am (UTC)", "2027-01-04T00:00"),
        ("5-hour limit reached ∙ resets 11:59am (UTC)", "2026-12-30T12:00"),
        ("Claude AI usage limit reached|1798639200", "2026-12-30T14:00"),
        (
            "You have reached your specified API usage limits. You will regain access on 2027-01-01 at 00:00 UTC.",
            "2027-01-01T00:00",
        ),
        ("You’ve hit your usage limit. Try again in 1 day 2 hours 5 minutes.", "2026-12-31T14:05"),
        (
            "You’ve hit your usage limit. Upgrade to Pro, or try again at Jan 2nd, 2027 3:45 PM (UTC).",
            "2027-01-02T15:45",
        ),
        ("You have exhausted your capacity on this model. Your quota will reset after 2h1m0s.", "2026-12-30T14:01"),
        ("[API Error: You have exhausted your daily quota on this model.]", None),
        ("Credit balance is too low", None),
        ("exceeded retry limit, last status: 429 Too Many Requests", None),
    ],
)
def test_a_usage_limit_is_known_with_its_end(error, resets):
    assert limit_in(error)
    assert reset_time(error, NOW) == (resets and datetime.fromisoformat(f"{resets}Z"))


@pytest.mark.parametrize(
    "error",
    ["Prompt is too long", "error_max_budget_usd", "Invalid API key", "It has reached its context window limit"],
)
def test_other_errors_are_no_usage_limit(error):
    assert not limit_in(error)


@pytest.mark.parametrize(
    ("reply", "asks"),
    [
        ("Should it round up or down?", True),
        ("Which do you want?\n\n1. Up\n2. Down\n\nLet me know and I will do it.", True),
        ("Please clarify which rounding is meant.", True),
        ("Why did it fail? A typo.\n\nIt is right already.", False),
        ("Nothing to change. Let me know if you need more.", False),
    ],
)
def test_a_closing_question_is_known(reply, asks):
    assert bool(wording.closing_question(reply)) is asks


@pytest.mark.parametrize(
    ("task", "mends"),
    [
        ("Fix the failing tests", True),
        ("CI is red", True),
        ("`make test` fails on main", True),
        ("Make the test suite pass again", True),
        ("Look at test_total", True),
        ("Fix the build.", True),
        ("Since the upgrade the checkout tests are failing", True),
        ("When you have time, please look into the two failing tests", True),
        ("The nightly build is broken", True),
        ("Main is red\n\nPlease get CI green", True),
        ("Email the customer when the address check fails", False),
        ("The address check fails for Irish postcodes", False),
        ("Post to the chat if the tests fail", False),
        ("Show failed builds on the dashboard", False),
        ("Add an option to retry failed tests", False),
        ("Failed builds should send an email", False),
        ("Make the age check pass for adults", False),
        ("Add a price feature. Make sure the tests pass.", False),
        ("Write a failing test first, then add discounts", False),
        ("Fix the main page's colours", False),
        ("The check fails when the basket is empty", False),
    ],
)
def test_a_task_to_mend_the_base_is_known(task, mends):
    assert wording.is_about_mending(task, "FAILED tests/test_shop.py::test_total") is mends


@pytest.mark.parametrize(
    ("path", "line", "sure"),
    [
        ("app.py", 'ID = "AKIA' + "Q7" * 8 + '"', [True]),
        ("app.py", 'URL = "postgres://app:Maple4911xq@db/app"', [True]),
        ("notes.md", "it is Zebra-42-crossing", [True]),
        ("tests/test_login.py", 'password = "Maple4911xq"', [False]),
        ("tests/test_login.py", 'ID = "AKIA' + "Q7" * 8 + '"', [True]),
        ("tests/test_login.py", "token = " + repr(web_token('{"sub":"u-8841","role":"admin"}')), [False]),
        ("app.py", "token = " + repr(web_token('{"sub":"u-8841","role":"admin"}')), [True]),
        ("README.md", "token = " + repr(web_token('{"sub":"1234567890","name":"John Doe"}')), [False]),
        ("app.py", 'ID = "AKIAIOSFODNN7' + 'EXAMPLE"', []),
        ("app.py", 'password = os.environ["PASSWORD"]', []),
        ("app.py", 'COMMIT = "4f3edf983ac636a65a842ce7c78d9aa706d3b113"', []),
    ],
)
def test_a_secret_is_told_from_code(path, line, sure):
    known = known_secrets({"DB_PASSWORD": "Zebra-42-crossing", "KEY_MODE": "password"}, [])
    assert list({leak.sure for leak in leaks_in(Change(path, "", line), known)}) == sure


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (Change("tests/old_a.py", "x", "x", "tests/test_a.py"), "tests/test_a.py"),
        (Change("a.test.js", "it('adds', f)\nit('cuts', f)", "it('adds', f)"), "cuts in a.test.js"),
        (Change("src/lib.rs", "#[test]\nfn adds() {}", ""), "adds in src/lib.rs"),
        (Change("tests/test_a.py", "assert a == 1", "assert a"), "Assertions"),
        (Change("tests/test_a.py", "def test_a():", "@pytest.mark.skip\ndef test_a():"), "skipped"),
        (Change("web/package-lock.json", "", "{}"), "Dependencies"),
        (Change(".github/workflows/ci.yml", "a", "b"), "CI"),
    ],
)
def test_weaker_tests_and_new_dependencies_are_flagged(change, said):
    assert said in " ".join(flags.flags_of([change]))


def test_a_manifest_changes_the_gate_only_by_its_scripts():
    before = '{"scripts": {"test": "jest"}}'
    added = Change("package.json", before, '{"scripts": {"test": "jest"}, "dependencies": {"a": "1"}}')
    assert flags.gate_changes([added], ["package.json"]) == []
    weakened = [Change("package.json", before, '{"scripts": {"test": "true"}}'), Change("conftest.py", None, "x")]
    assert flags.gate_changes(weakened, ["package.json"]) == ["package.json", "conftest.py"]


@pytest.mark.parametrize(
    ("gate", "files", "setup"),
    [
        ("npm run ci", {"package.json": "{}", "package-lock.json": ""}, "npm ci"),
        ("", {"Makefile": "V := .venv\ntest: $(V)/bin/activate lint\n", "setup.py": ""}, "make .venv/bin/activate"),
        ("", {"uv.lock": "", "package.json": "{}"}, "uv sync"),
        (
            "uv run pytest && npm test",
            {"uv.lock": "", "package.json": "{}", "package-lock.json": ""},
            "uv sync && npm ci",
        ),
    ],
)
def test_the_set_up_is_detected(gate, files, setup):
    assert find_gate(OrchestratorConfig(gate=gate), files, files.get).setup == setup


def test_geminis_cached_tokens_cost_a_tenth_at_its_own_models_price():
    progress, counts = Progress(), {"input_tokens": 1_000_000, "cached": 900_000, "output_tokens": 0}
    list(GeminiWorker().read({"type": "result", "stats": counts | {"models": {"gemini-2.5-flash": counts}}}, progress))
    gemini = OrchestratorConfig(agent="gemini")
    assert cost_of(Config(orchestrator=gemini), progress) == pytest.approx(0.38)
    listed = JudgeConfig(prices={"flash": (1, 1)})
    assert cost_of(Config(judge=listed, orchestrator=gemini), progress) == pytest.approx(0.19)


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ("Invalid API key · Please run /login", "signed out"),
        ("OAuth token has expired. Please obtain a new token.", "signed out"),
        ("unexpected status 401 Unauthorized: Missing bearer", "signed out"),
        ("[API Error: API key not valid. Please pass a valid API key.]", "signed out"),
        ("API Error: 529 Overloaded", "outage"),
        ("API Error: Connection error.", "outage"),
        ("exceeded retry limit, last status: 503 Service Unavailable", "outage"),
        ("stream disconnected before completion: error sending request", "outage"),
        ("API Error: 400 Prompt is too long", ""),
        ("AssertionError: expected 200, got 500", ""),
    ],
)
def test_a_fault_outside_the_task_is_known(error, kind):
    assert (bool(sign_out_in(error)), bool(outage_in(error))) == (kind == "signed out", kind == "outage")


@pytest.mark.parametrize(
    ("words", "asks"),
    [
        ("No open questions.", False),
        ("None.", False),
        ("I have no further questions", False),
        ("Nothing to decide.", False),
        ("None of the rates fits. Name one.", True),
        ("No rate is given. Which applies?", True),
    ],
)
def test_saying_that_there_is_no_question_is_not_asking(words, asks):
    assert bool(wording.marked_question(f"Done.\n\nQUESTION: {words}")) is asks


@pytest.mark.parametrize(
    ("path", "text", "is_left"),
    [
        ("guide.md", "```\n<<<<<<< HEAD\n>>>>>>> main\n```\n", False),
        ("tests/data/merge.txt", "<<<<<<< HEAD\n>>>>>>> main\n", False),
        ("guide.md", "```\n```\n<<<<<<< HEAD\n>>>>>>> main\n```\n```\n", True),
        ("guide.md", "```\n<<<<<<< HEAD\n>>>>>>> refs/heads/base\n```\n", True),
        ("shop.py", "<<<<<<< HEAD\n>>>>>>> main\n", True),
    ],
)
def test_conflict_markers_may_be_shown_but_not_left(path, text, is_left):
    assert leaves_markers(Change(path, "", text), had_conflict=False) is is_left


@pytest.mark.parametrize(
    ("command", "read", "written"),
    [
        ('sh ~/gate.sh && cp "$HOME/my env" .env', ["/home/me/gate.sh", "/home/me/my env"], []),
        ("mkdir -p ~/.tool && cat ~/.tool/x >>/tmp/log", [], ["/home/me/.tool", "/tmp/log"]),
        ("PATH=~/bin:$PATH npm i --prefix=~/n", ["/home/me/bin"], ["/home/me/n"]),
        ("cp a ~/; ls /home /tmp /; curl https://localhost/a/b", [], []),
    ],
)
def test_the_paths_that_a_command_names_are_found(command, read, written):
    named = paths_named([command], {"HOME": "/home/me"})
    assert (sorted(map(str, named.read)), sorted(map(str, named.written))) == (read, written)
