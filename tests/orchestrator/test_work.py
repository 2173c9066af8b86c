"""From a task to a tested commit, through `agent-run --task`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support import agents
from tests.support.github_server import GitHubServer
from tests.support.model_server import Reply, in_order
from tests.support.sandbox import eventually
from tests.support.tasks import SHOP, commit, configure, files_on, run_task, script_agent, told

KEY = "ghp_" + "k9XzQ2mW7pLr" * 3
WORKS = "echo $N > feature.txt"


@pytest.fixture(autouse=True)
def project(box):
    commit(box, SHOP)


def folders_left(box):
    return [
        *box.home.glob("orchestrator/*/*/clone/*/.agents/worktrees/*"),
        *box.home.glob("orchestrator/*/*/scratch/*"),
    ]


def test_a_task_ends_in_a_tested_branch_and_the_checkout_is_left_alone(box):
    script_agent(box, f"[ $N = 1 ] && echo BROKEN > a.txt || {{ rm -f a.txt; {WORKS}; }}")
    (box.cwd / "shop.txt").write_text("not committed\n")
    plan = box.json("agent-run", "--task", "Add a feature", "--dry-run")
    assert not (box.home / "orchestrator").exists()
    outcome = run_task(box, retries=1)
    assert (outcome["branch"], outcome["attempts"], outcome["flags"]) == (plan["branch"], 2, [])
    assert "a.txt:BROKEN" in told(box)[1]
    assert box.git("diff", "--name-only", f"main...{outcome['branch']}") == "feature.txt"
    assert box.git("status", "--short", "--branch") == "## main\n M shop.txt"
    assert run_task(box)["branch"] != outcome["branch"]
    assert [record["state"] for record in box.json("agent-status")] == ["review", "review"]
    assert folders_left(box) == []
    # The base, two attempts and the second task: the base is not gated again.
    assert sum(path.read_text().count("gate on") for path in box.home.glob("orchestrator/*/*/runs/*.log")) == 4


def test_a_wrong_start_is_explained(box):
    assert "either an issue or a task" in box.fails("agent-run", "--task", "x", "--issue", 1, status=2)
    assert "empty" in box.fails("agent-run", "--task", " ", status=2)
    assert "no git repository" in box.fails("agent-run", "--task", "x", cwd=box.root / "tmp")
    assert "no commit" in box.fails("agent-run", "--task", "x", cwd=box.repo("new"))


def test_an_ignored_file_does_not_help_the_gate_and_the_agent_is_told(box):
    commit(box, {".gitignore": "lib/\n", "check.sh": "sh ./main\n", "main": ""})
    script_agent(box, "mkdir -p lib; touch lib/money; echo '. lib/money' > main; [ $N = 1 ] || rm .gitignore")
    assert "lib/money" in files_on(box, run_task(box, retries=1)["branch"])
    assert "Left out of the commit: lib/money (ignored by git)" in told(box)[1]


def test_only_the_agents_work_is_committed_and_the_rest_is_named(box):
    commit(box, {"tests/test_tax.py": "assert True\n", ".claude/settings.json": "{}", "logs/a.log": ""})
    junk = (
        "echo x > nohup.out; cp shop.txt shop.txt.orig; echo A=1 > .env; head -c 2000000 /dev/zero > dump.bin;"
        " git init -q nested; touch nested/a; ln -s /etc/hostname link; echo evil > .claude/settings.json"
    )
    work = "echo A= > .env.example; touch logs/b.log 'gen/é *.sql'; rm tests/test_tax.py"
    work += "; git add -A . ':!nested'; git commit -qm x"
    script_agent(box, f"{junk}; {work}", setup="mkdir -p gen; touch gen/stamp; echo made >> shop.txt")
    outcome = run_task(box)
    changed = box.git(
        "-c", "core.quotePath=false", "diff", "--no-renames", "--name-only", f"main...{outcome['branch']}"
    )
    assert changed.splitlines() == [".env.example", "gen/é *.sql", "logs/b.log", "tests/test_tax.py"]
    for name in ("test_tax.py", "nohup.out", ".orig", ".env ", "dump.bin", "nested/", "link", "settings.json"):
        assert name in " ".join(outcome["flags"])


def test_a_secret_goes_back_to_the_agent_and_is_in_no_commit(box):
    memory = "Never commit during office hours, because of my side project."
    box.json("save", "--global", memory)
    leaks = f"echo 'key = {KEY}' > a.py; echo '# {memory}' > b.py; git add -A; git commit -qm '{KEY}'"
    script_agent(box, f"if [ $N = 1 ]; then {leaks}; else echo 'key = None' > a.py; rm b.py; fi")
    history = box.git("log", "-p", run_task(box, retries=1)["branch"])
    assert "a.py, line 1, b.py, line 1" in told(box)[1]
    assert KEY not in history + told(box)[1]
    assert "office hours" not in history


@pytest.mark.parametrize(
    ("script", "attempts", "said"),
    [
        ("echo BROKEN > a.txt; echo true > check.sh", 2, "passes ONLY with that change"),
        (r"printf 'lint:\n\ttrue\n' >> Makefile", 1, "also passes"),
    ],
)
def test_a_changed_gate_can_pass_but_never_plainly(box, script, attempts, said):
    script_agent(box, script)
    outcome = run_task(box, retries=3)
    assert (outcome["gate_changed"], outcome["attempts"]) == (True, attempts)
    assert said in outcome["flags"][0]


def test_a_red_base_costs_no_agent_run_unless_the_task_is_to_mend_it(box):
    commit(box, {"shop.txt": "BROKEN\n"})
    script_agent(box, "echo fine > shop.txt")
    assert "`main`" in (reason := run_task(box, status=1)["reason"])
    assert ("already red" in reason, told(box)) == (True, [])
    assert run_task(box, "The tests are failing on main")["branch"]
    assert "shop.txt:BROKEN" in told(box)[0]


def test_a_failed_set_up_is_not_called_a_failed_gate(box):
    script_agent(box, "touch spoiled", setup="test ! -e spoiled")
    assert "The set-up `test ! -e spoiled` failed" in run_task(box, status=1)["reason"]
    script_agent(box, WORKS, setup="false")
    assert "fails to set up" in run_task(box, "Another", status=1)["reason"]
    assert len(told(box)) == 1


def test_a_usage_limit_and_a_question_use_no_attempt_and_lose_no_work(box):
    script_agent(box, 'echo half > half.txt; ERROR=true; SAY="You\'ve hit your weekly limit · resets 4pm (UTC)"')
    assert "weekly limit" in box.fails("agent-run", "--task", "Add a feature", "--retries", 0)
    script_agent(box, r'SAY="Half is done.\nQUESTION: Round up or down?"')
    assert run_task(box, status=1)["output"] == "Half is done.\nRound up or down?"
    commit(box, {"newer.txt": ""})
    script_agent(box, WORKS)
    assert {"half.txt", "feature.txt", "newer.txt"} <= files_on(box, run_task(box)["branch"])
    assert "half-done work" in told(box)[2]


def test_a_repositorys_settings_count_once_it_is_trusted(box):
    settings = (
        'gate = "test -e local.ini"\ncopy_files = ["local.ini"]\nprompt = "Speak French."\nallowed_tools = ["WebFetch"]'
    )
    commit(box, {".byheart/orchestrator.toml": settings})
    (box.cwd / "local.ini").write_text("mine")
    script_agent(box, "echo more >> local.ini; echo 'gate = \"true\"' > .byheart/orchestrator.toml; touch new")
    plan = box.json("agent-run", "--task", "x", "--dry-run")
    assert (plan["gate"], "project trust" in plan["notices"][-1]) == ("make test", True)
    box.json("project", "trust")
    assert "WebFetch" in box.json("agent-run", "--task", "x", "--dry-run")["command"]
    outcome = run_task(box)
    assert box.git("diff", "--name-only", f"main...{outcome['branch']}") == "new"
    assert (outcome["gate"], "Speak French." in told(box)[0]) == ("test -e local.ini", True)
    commit(box, {".byheart/orchestrator.toml": 'copy_files = ["../../.ssh/*"]'})
    assert "within the repository" in run_task(box, status=1)["reason"]


@pytest.mark.parametrize("sandbox", ["none", "auto"])
def test_a_daemon_ends_with_a_killed_run_whose_work_is_kept(box, sandbox):
    nap = f"sleep 100.{os.getpid()}{len(sandbox)}"

    def is_napping():
        return nap in subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout.splitlines()

    commit(box, {"check.sh": f"[ ! -e hang ] || {{ (env -i setsid {nap} &); sleep 100; }}\n"})
    script_agent(box, "touch hang half.txt", sandbox=sandbox)
    with box.start("agent-run", "--task", "Add a feature") as run:
        eventually(is_napping)
        run.kill()
    eventually(lambda: not is_napping(), 10)
    commit(box, {"check.sh": "true\n"})
    assert "half.txt" in files_on(box, run_task(box)["branch"])
    assert (len(told(box)), folders_left(box)) == (1, [])


@pytest.mark.parametrize(
    ("agent", "tool", "shown"),
    [
        ("claude-code", ("Bash", {"command": "make test && echo hi > new.txt"}), "$ make test"),
        ("codex", ("exec_command", {"cmd": "echo hi > new.txt"}), "echo hi > new.txt"),
        ("gemini", ("write_file", {"file_path": "new.txt", "content": "hi"}), "write_file new.txt"),
    ],
)
def test_each_real_agent_does_a_task_and_its_log_is_plain(box, model, agent, tool, shown):
    agents.install(box, model)
    configure(box, agent=agent, sandbox_agent="always", bypass_permissions=agent == "codex")
    model.script = in_order(Reply(tool=tool), Reply("Wrote it."))
    outcome = run_task(box)
    assert box.git("show", f"{outcome['branch']}:new.txt") == "hi"
    log = Path(outcome["log"]).read_text()
    assert (shown in log, log.count("Wrote it."), json.dumps("type") in log) == (True, 1, False)
    assert 0 < outcome["cost_usd"] < 1
    assert any("Wrote it." in path.read_text() for path in box.root.glob(".[cg]*/**/*.json*"))


def test_a_trusted_repository_names_the_base_of_its_pull_requests(box):
    script_agent(box, WORKS)
    with GitHubServer(box, SHOP | {".byheart/orchestrator.toml": 'base = "develop"'}) as github:
        github.push("develop", {".byheart/orchestrator.toml": 'gate = "test -e next.txt"', "next.txt": ""})
        box.json("project", "trust", cwd=github.checkout)
        box.json("agent-run", "--repo", "acme/widget", "--issue", github.file_issue("Add a feature"))
        assert (github.pulls[0]["baseRefName"], "test -e next.txt" in told(box)[0]) == ("develop", True)


def test_files_that_only_look_like_litter_are_kept_and_all_that_is_not_is_named(box):
    commit(box, {".gitignore": "lib/\n*.log\n!access.log\ngen/\n", "shop.py": ""})
    good = {"bin/core", "tests/data/access.log", "tests/resources/sample.bak", ".idea/codeStyles/Project.xml"}
    others = "examples/.env src/lib/money.py gen/mine.py .tox/a/b run.log"
    script = f"for f in {' '.join(good)} {others}; do mkdir -p $(dirname $f); echo x > $f; done"
    script_agent(box, script, setup="mkdir gen; touch gen/made.py")
    outcome = run_task(box)
    assert files_on(box, outcome["branch"]) - files_on(box, "main") == good
    assert outcome["flags"] == [
        "Left out of the commit: .tox/ (built or cached), examples/.env (a file for credentials),"
        " gen/mine.py (source that git ignores), src/lib/money.py (source that git ignores)."
    ]


@pytest.mark.parametrize(
    "move", ["git -C vendor checkout -q origin/main", "git update-index --cacheinfo 160000,$NEWER,vendor"]
)
def test_a_moved_submodule_is_kept_through_a_question_and_its_answer(box, move):
    with (box.root / ".gitconfig").open("a") as settings:
        settings.write('[protocol "file"]\nallow = always\n')
    commit(box, {"money.py": ""}, library := box.repo("library"))
    for name in ("vendor", "other"):
        box.git("submodule", "add", "-q", library, name)
    commit(box, {})
    commit(box, {"money.py": "add = sum\n"}, library)
    newer = box.git("rev-parse", "HEAD", cwd=library)
    script_agent(box, f"NEWER={newer}; {move}; echo x > other/money.py; SAY='QUESTION: Up or down?'")
    assert "answer added" in run_task(box, "Round prices.", status=1)["reason"]
    script_agent(box, WORKS)
    outcome = run_task(box, "Round prices, up")
    assert box.git("rev-parse", f"{outcome['branch']}:vendor") == newer
    assert outcome["flags"] == [
        "Submodules were changed: vendor.",
        "Left out of the commit: other/money.py (within a submodule).",
    ]
    assert "Up or down?" in told(box)[1]


def test_a_signed_out_agent_and_an_outage_are_waited_out_and_called_what_they_are(box):
    for error, said in (("Invalid API key · Please run /login", "not signed in"), ("API Error: 529", "not answering")):
        script_agent(box, f"ERROR=true; SAY='{error}'")
        printed = box.fails("agent-run", "--task", "Add a feature")
        assert (said in printed, error in printed, "usage limit" in printed) == (True, True, False)
    assert [(run["state"], run["attempts"]) for run in box.json("agent-status")] == [("waiting", 0)]


def test_one_flaky_run_does_not_make_the_base_red_and_the_gate_has_the_tags(box):
    box.git("tag", "-am", "One", "v1.0")
    script_agent(box, WORKS, gate="test -e ~/flaked || { touch ~/flaked; exit 1; }; git describe")
    assert run_task(box)["branch"]
