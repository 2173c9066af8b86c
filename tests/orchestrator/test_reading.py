"""What is read from a project's files, a change, a task and an agent's words."""

from datetime import UTC, datetime

import pytest

from curator.config import Config, JudgeConfig, OrchestratorConfig
from orchestrator import flags, wording
from orchestrator.agent import cost_of
from orchestrator.changes import Change
from orchestrator.gate import find_gate
from orchestrator.leaks import known_secrets, leaks_in
from orchestrator.workers.gemini import GeminiWorker
from orchestrator.workers.usage_limits import limit_in, reset_time
from orchestrator.workers.worker import Progress

NOW = datetime(2026, 12, 30, 12, 0, tzinfo=UTC)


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
