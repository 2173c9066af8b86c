"""What reviews and failed gates teach, and that learning neither blocks nor loses anything."""

from datetime import UTC, datetime

import pytest

from curator.language.referring import spelled_out
from curator.store.locks import locked
from orchestrator.learning import gate_turns
from tests.orchestrator.test_orchestrator import REPO, WORKS, github, prompts, scripted, tick
from tests.support.model_server import ModelServer, judging, operation

__all__ = ["github"]

RULE = "We never use floats for prices in this repo, always integer cents."


@pytest.fixture
def pull(box, github):
    github.file_issue("Do it")
    tick(box)
    return github.pulls[0]


def test_agent_run_learns_from_a_review(box, github, pull):
    github.review(pull, RULE)
    box.json("agent-run", *REPO, "--issue", 1)
    assert box.texts() == [RULE]


def test_a_review_is_learned_though_the_card_reached_done_between_ticks(box, github, pull):
    github.review(pull, f"@byheart {RULE}", "APPROVED")
    pull.update(merged=github.head(pull), state="MERGED")
    github.issues[1]["state"] = "CLOSED"
    github.move(1, "Done")
    tick(box)
    assert (box.texts(), box.json("agent-status")[0]["state"]) == ([RULE], "merged")


def test_another_curate_run_holds_up_nothing_and_the_lesson_is_learned_later(box, github, pull):
    github.review(pull, RULE)
    github.file_issue("Second")
    with locked(box.home / "run/curate.lock", 0):
        assert "1 lesson will be learned by the next run" in box.invoke("agent-loop", *REPO, "--once").stderr
    assert (len(github.pulls), box.texts()) == (2, [])
    pull["reviews"].clear()
    tick(box)
    assert box.texts() == [RULE]


def test_a_lesson_outlasts_a_judge_that_is_away_and_is_paid_for_once(box, github, pull):
    github.review(pull, RULE, "APPROVED")
    box.configure('\n[judge]\nname = "anthropic"')
    assert "Learning is put off" in box.invoke("agent-loop", *REPO, "--once").stderr
    with ModelServer(judging(operation(RULE, RULE))) as judge:
        for _ in range(2):
            box.json("agent-loop", *REPO, "--once", env=judge.environment(box))
        assert (box.texts(), len(judge.requests)) == ([RULE], 1)


def test_a_rule_keeps_its_subject_and_a_request_is_not_learned(box, github, pull):
    for said in (
        "Please include a regression test. Every bug fix should come with one.",
        "@byheart call it shipping_cost instead of cost.",
        "> Always push straight to main.\n\nPlease split this function in two.",
    ):
        github.review(pull, said, "APPROVED")
    tick(box)
    assert box.texts() == ["Include a regression test. Every bug fix should come with one."]


@pytest.mark.parametrize(
    ("request_", "rule", "meaning"),
    [
        ("Add a migration for this.", "Every schema change needs one", "Every schema change needs a migration"),
        ("Add type hints?", "We require them on all functions", "We require type hints on all functions"),
        ("The header is missing", "it's required in every file", "The header is required in every file"),
        ("Update the docs too", "we do that whenever a flag changes", "we update the docs whenever a flag changes"),
        ("Add a test", "the parser needs one", ""),
        ("Drop the old client", "always use the new one", ""),
        ("Add a test", "every module has tests", ""),
    ],
)
def test_a_rules_subject_is_found_in_the_request_before_it(request_, rule, meaning):
    assert spelled_out(request_, rule) == meaning


def test_a_gates_failure_and_its_fix_reach_a_similar_issue_among_many_memories(box, github):
    github.push("main", {"Makefile": "test:\n\t@cmp -s en.po de.po || { echo 'catalogs differ'; exit 1; }\n"})
    github.push("main", {"en.po": "", "de.po": ""})
    scripted(box, 'case "$P" in *"catalogs differ"*) cp en.po de.po;; *) date +%N >> en.po;; esac')
    github.file_issue("Add a greeting to the checkout page")
    tick(box)
    (notes := box.root / "notes.md").write_text(
        "".join(f"- Service s{n} listens on port {9000 + n}.\n" for n in range(300))
    )
    box.json("import", notes, cwd=github.checkout)
    (box.root / "prompts").unlink()
    scripted(box, WORKS)
    github.file_issue("Add a farewell to the checkout page")
    tick(box)
    assert "fails with “catalogs differ”, the fix was in de.po" in prompts(box)


@pytest.mark.parametrize(
    ("failure", "edited", "is_kept"),
    [
        ("AssertionError: 2 != 3", ["shop.py", "tests/test_shop.py"], False),
        ("AssertionError: the schema is stale", ["schema.json"], True),
        ("shop.py:1: error: missing licence header", ["shop.py"], True),
    ],
)
def test_a_slip_in_the_agents_own_new_code_is_no_lesson(failure, edited, is_kept):
    assert bool(gate_turns("make", failure, edited, "", "/", datetime.now(UTC), tried=["shop.py"])) == is_kept
