"""Running it from day to day: what a tick decides, pauses, the budget, faults, logs and clearing up."""

import json
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from curator.config import OrchestratorConfig
from curator.home import Home
from curator.store.locks import locked
from orchestrator import pauses, runs
from orchestrator.endings import UsageLimit
from orchestrator.model import Card, Column
from orchestrator.plan import Action, plan
from tests.orchestrator.test_orchestrator import REPO, WORKS, github, leftovers, prompts, scripted, tick
from tests.support.sandbox import Sandbox, eventually

__all__ = ["github"]

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def result(text, cost=0.0, is_error=False):
    return f"echo '{json.dumps({'type': 'result', 'is_error': is_error, 'result': text, 'total_cost_usd': cost})}'"


@pytest.mark.parametrize(
    ("card", "state", "claims", "actions"),
    [
        (Card(1, Column.IN_PROGRESS), "OPEN", {}, [Action.RESTORE]),
        (Card(1, Column.IN_PROGRESS), "OPEN", {1: False}, []),
        (Card(1, Column.IN_PROGRESS), None, {}, []),
        (Card(1, Column.IN_PROGRESS), "MERGED", {1: True}, [Action.RUN]),
        (Card(1, Column.IN_PROGRESS, is_open=False), "MERGED", {}, [Action.FINISH]),
        (Card(1, Column.REVIEW), "CLOSED", {}, [Action.DECLINE]),
        (Card(1, Column.APPROVED), "OPEN", {}, [Action.MERGE]),
        (Card(1, Column.READY, is_open=False), None, {1: True}, [Action.TIDY]),
    ],
)
def test_a_cards_next_step(card, state, claims, actions):
    pulls = {1: SimpleNamespace(state=state)} if state else {}
    assert plan([card], pulls, claims, running=(), sent_back=()) == [(action, 1) for action in actions]


@pytest.mark.parametrize(("resets_in", "minutes"), [(timedelta(hours=3), 180), (None, 15), (timedelta(hours=-1), 1)])
def test_a_usage_limit_holds_its_own_agent_until_it_resets(tmp_path, resets_in, minutes):
    home, config, until = Home(tmp_path), OrchestratorConfig(), NOON + timedelta(minutes=minutes)
    pauses.for_usage_limit(home, config, UsageLimit("Out of quota", resets_in and NOON + resets_in), NOON)
    assert [pause.until for pause in pauses.in_force(home, config, "a/b", NOON)] == [until]
    assert pauses.in_force(home, config, "a/b", until) == []
    assert pauses.in_force(home, OrchestratorConfig(agent="codex"), "a/b", NOON) == []


def test_a_usage_limit_keeps_the_queue_across_restarts_and_says_so(box, github):
    scripted(box, result("You have hit your session limit · resets 1:10am (UTC)", is_error=True) + "; exit 1")
    for title in ("First", "Second"):
        github.file_issue(title)
    for _ in range(2):
        assert "usage limit" in box.invoke("agent-loop", *REPO, "--once").stderr
    assert prompts(box).count("<byheart-task>") == 1
    assert [github.column(1), github.column(2)] == ["In Progress", "Ready-For-Dev"]
    assert "usage limit" in box.text("agent-status")
    scripted(box, WORKS)
    box.text("agent-resume")
    assert [run["state"] for run in tick(box)["runs"]] == ["review", "review"]


def test_a_pause_starts_no_run_but_merges_what_is_approved(box, github):
    github.file_issue("First")
    tick(box)
    github.move(1, "Cherry-Picked")
    github.file_issue("Second")
    box.text("agent-pause", "--repo", "ACME/widget")
    box.text("agent-resume", "--repo", "acme/other")
    report = tick(box)
    assert (report["merged"], report["runs"], report["paused"]["cause"]) == ([1], [], "person")
    assert "Check the name" in box.invoke("agent-pause", "--repo", "acme/wigdet").stderr
    assert "is not a repository" in box.fails("agent-pause", "--repo", "../x", status=2)


def test_a_running_loop_obeys_pause_and_resume_and_its_log_can_be_followed(box, github):
    scripted(box, "echo half > half.txt; printf 'thinking \\033]0;title\\007hard\\n'; sleep 100")
    github.file_issue("Do it")
    loop = box.start("agent-loop", *REPO)
    try:
        eventually(lambda: "thinking" in box.text("agent-status", "--issue", 1))
        watcher = box.start("agent-status", "--follow", "--issue", 1)
        assert any(line.endswith("hard\n") and "\033" not in line for line in watcher.stdout)
        box.text("agent-pause", "--now")
        assert "stopped" in watcher.communicate(timeout=60)[0]
        scripted(box, WORKS)
        box.text("agent-resume")
        eventually(lambda: github.pulls)
    finally:
        loop.terminate()
    assert "The queue goes on." in loop.communicate()[1]
    assert github.git("show", "byheart/issue-1:half.txt") == "half"


def test_no_run_starts_once_the_days_budget_is_spent(box, github):
    scripted(box, f"{WORKS}; {result('Done.', 0.6)}", daily_usd=1)
    for title in ("First", "Second", "Third"):
        github.file_issue(title)
    assert (tick(box)["paused"]["cause"], len(github.pulls)) == ("budget", 2)
    assert "Today: $1.20 of $1.00" in box.text("agent-status")
    assert "daily budget" in box.fails("agent-run", *REPO, "--issue", 3)
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    assert pauses.in_force(Home(box.home), OrchestratorConfig(daily_usd=1), None, tomorrow) == []


def test_a_cost_counts_on_the_day_on_which_it_was_spent(tmp_path):
    home, record = Home(tmp_path), runs.RunRecord("a/b", 1, NOON, cost_usd=3)
    runs.save(home, record)
    record = runs.load(home, "a/b", 1, NOON)
    record.cost_usd, record.updated_at = 5, NOON + timedelta(days=1)
    runs.save(home, record)
    assert [runs.spent_on(home, day) for day in sorted(record.spent)] == [3, 2]


@pytest.mark.parametrize(
    "reply",
    [{"errors": [{"type": "FORBIDDEN", "message": "No"}]}, {"data": {"repository": {}}}],
    ids=["refused", "odd"],
)
def test_a_fault_in_one_query_leaves_the_other_issues_alone(box, github, reply):
    for title in ("First", "Second"):
        github.file_issue(title)
    tick(box)
    github.move(2, "Cherry-Picked")
    github.file_issue("Third")
    github.fault = lambda query: (200, reply, {}, False) if '"byheart/issue-1"' in query else None
    report = box.json("agent-loop", *REPO, "--once", status=1)
    assert (report["merged"], github.column(3)) == ([2], "Ready-For-Review")
    assert report["errors"][0].startswith("#1")


def test_the_wait_after_a_fault_of_the_machine_is_announced(box, github):
    scripted(box, "", agent_command="no-such-agent")
    github.file_issue("Do it")
    assert "#1 waits 10 s" in box.invoke("agent-loop", *REPO, "--once").stderr


@pytest.mark.parametrize("way", ["closed", "moved away", "agent-clean"])
def test_a_killed_runs_worktree_is_removed_and_its_work_is_kept(box, github, way):
    scripted(box, "echo half > half.txt; touch ~/begun; sleep 100")
    github.file_issue("Do it")
    loop = box.start("agent-loop", *REPO)
    eventually((box.root / "begun").exists)
    assert box.json("agent-clean")["in_use"] == ["acme/widget#1"]
    loop.kill()
    loop.communicate()
    scripted(box, WORKS)
    if way == "agent-clean":
        assert box.json("agent-clean", "--dry-run")["worktrees"] == box.json("agent-clean")["worktrees"] != []
    else:
        github.issues[1].update(state="CLOSED") if way == "closed" else github.move(1, "Todo")
        tick(box)
        assert leftovers(box, github) == []
    assert not list(box.home.glob("**/worktrees/issue-1"))
    github.issues[1]["state"] = "OPEN"
    github.move(1, "Ready-For-Dev")
    tick(box)
    assert github.git("show", "byheart/issue-1:half.txt") == "half"


def test_cleaning_removes_old_logs_but_none_in_use(box):
    home = Home(box.home)
    for number in (1, 2):
        runs.save(home, record := runs.load(home, "a/b", number, NOON))
        with open(record.log, "w") as log:
            log.write("a line\n")
    assert box.json("agent-clean")["logs"] == []
    time.sleep(0.02)
    with locked(runs.lock_of(home, "a/b", 2), 0):
        assert box.json("agent-clean", "--logs-before", "0d")["logs"] == ["a/b#1"]
    assert [path.name for path in box.home.glob("**/runs/*.log")] == ["2.log"]


def test_loops_that_see_one_closed_pull_request_at_the_same_moment_say_so_once(box, github, tmp_path):
    github.file_issue("Do it")
    tick(box)
    github.close(github.pulls[0])
    other = Sandbox(tmp_path / "other")
    other.env |= {name: box.env[name] for name in ("GITHUB_API_URL", "GITHUB_TOKEN")}
    handle, others = github.handle, []

    def with_a_tick_before_the_comment(method, path, headers, body):
        if "addComment" in body.get("query", "") and not others:
            others.append(other.start("agent-loop", *REPO, "--once"))
            others[0].communicate(timeout=60)
        return handle(method, path, headers, body)

    github.handle = with_a_tick_before_the_comment
    tick(box)
    assert [process.returncode for process in others] == [0]
    assert sum("was closed" in comment["body"] for comment in github.issues[1]["comments"]) == 1
    assert (github.column(1), leftovers(box, github)) == ("Parked", [])
