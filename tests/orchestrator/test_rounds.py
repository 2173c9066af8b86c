"""People's changes to a branch and to its base, around and during a round of work."""

import threading

import pytest

from byheart import config_file
from byheart.opening import assemble
from curator.home import Home
from orchestrator import runs
from orchestrator.endings import Overtaken, Unfit
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.trust import Task
from orchestrator.work import Round, Work
from tests.support.tasks import SHOP, commit, files_on, script_agent, told

BRANCH = "byheart/issue-1"
TASK = Task(1, "Add a feature", "")


class Rounds:
    """The box's repository is the remote, and has the issue's branch checked out only while a person is on it."""

    def __init__(self, box):
        self.box = box
        commit(box, SHOP | {"old.txt": "old\n"})
        script_agent(box, "")
        home = Home(box.home)
        self.parts = assemble(home, config_file.load(home.config), notify=print, ask_key=lambda: None)
        place = {"folder": runs.folder_of(home, "a/b"), "title": "b", "origin": str(box.cwd), "remote": str(box.cwd)}
        self.workspace = LocalWorkspace(self.parts.store, self.parts.indexes, self.parts.config, notify=print, **place)

    def start(self, script):
        script_agent(self.box, script)
        record = runs.load(self.parts.store.home, "a/b", 1, self.parts.store.clock())
        self.work = Work(self.workspace, record, lambda state: None, threading.Event())
        return self.work

    def push(self, head):
        lease = f"--force-with-lease=refs/heads/{BRANCH}:{self.work.built_on}"
        self.workspace.bare.git("push", "-q", lease, str(self.box.cwd), f"{head}:refs/heads/{BRANCH}")
        self.work.clear()

    def run(self, script, **wanted):
        result = self.start(script).do(Round(TASK, **wanted), 0)
        self.push(result.head)
        return result.head


@pytest.fixture
def rounds(box, monkeypatch):
    monkeypatch.setattr("os.environ", box.env)
    made = Rounds(box)
    yield made
    made.parts.close()


def test_a_force_push_during_a_round_stands_and_the_work_is_gated_on_top_of_it(box, rounds):
    head = rounds.run("echo 1 > feature.txt; echo hunter2 > private.txt")
    person = (
        f"cd {box.cwd}; git checkout -q {BRANCH}; git rm -q private.txt;"
        " mkdir .claude; echo theirs > .claude/settings.json;"
        " git add -A; git commit -q --amend -m Clean; git checkout -q main"
    )
    work = rounds.start(f"echo 2 > feature.txt; ({person})")
    with pytest.raises(Overtaken):
        work.do(Round(TASK, pull_head=head), 0)
    rounds.push(work.do(Round(TASK, pull_head=head), 0).head)
    assert box.git("show", f"{BRANCH}:feature.txt", f"{BRANCH}:.claude/settings.json") == "2\ntheirs"
    assert "hunter2" not in box.git("log", "-p", BRANCH)
    assert len(told(box)) == 2


def test_a_commit_that_people_dropped_or_turned_down_is_not_offered_again(box, rounds):
    first = rounds.run("touch first.txt")
    rounds.run("touch dropped.txt", pull_head=first)
    box.git("branch", "-f", BRANCH, first)
    rounds.run("touch third.txt", pull_head=first)
    assert files_on(box, BRANCH) - files_on(box, "main") == {"first.txt", "third.txt"}
    with pytest.raises(Unfit):
        rounds.start("touch half.txt; exit 1").do(Round(TASK, afresh=True), 0)
    rounds.work.clear()
    rounds.run("touch anew.txt", afresh=True)
    assert files_on(box, BRANCH) - files_on(box, "main") == {"half.txt", "anew.txt"}
    box.git("branch", "-D", BRANCH)
    rounds.run("touch last.txt")
    assert files_on(box, BRANCH) - files_on(box, "main") == {"last.txt"}


def test_a_file_deleted_on_the_base_stays_deleted_and_markers_reach_no_commit(box, rounds):
    head = rounds.run("echo ours > shop.txt; echo ours >> old.txt")
    (box.cwd / "old.txt").unlink()
    commit(box, {"shop.txt": "theirs\n"})
    wanted = {"pull_head": head, "conflicting": True}
    with pytest.raises(Unfit, match="Conflict markers"):
        rounds.start("touch other.txt").do(Round(TASK, **wanted), 0)
    assert rounds.work.unfinished() == ""
    rounds.run("echo both > shop.txt; echo back > old.txt", **wanted)
    assert box.git("diff", "--name-only", "main", BRANCH).split() == ["other.txt", "shop.txt"]
    assert box.git("merge-base", "main", BRANCH) == box.git("rev-parse", "main")
    assert "<<<<<<<" not in box.git("log", "-p", "-m", BRANCH)


def test_a_reply_needs_no_diff_and_an_open_pull_request_does_not_take_in_a_red_base(box, rounds):
    head = rounds.run("touch feature.txt")
    commit(box, {"shop.txt": "BROKEN\n"})
    assert (
        not rounds.start('SAY="It is used. Anything else?"')
        .do(Round(TASK, pull_head=head, may_only_reply=True), 0)
        .head
    )
    rounds.run("touch more.txt", pull_head=head)
    assert box.git("show", f"{BRANCH}:shop.txt") == "one"


def test_unfinished_work_is_given_only_if_it_may_be_seen(rounds):
    for text, may_be_seen in (("ghp_" + "k9XzQ2mW7pLr" * 3, False), ("BROKEN", True)):
        with pytest.raises(Unfit):
            rounds.start(f"echo {text} > a.txt").do(Round(TASK), 0)
        assert bool(rounds.work.unfinished()) is may_be_seen


def test_work_that_is_all_left_out_does_not_pass_for_a_reply(rounds):
    wanted = Round(TASK, pull_head=rounds.run("touch feature.txt"), may_only_reply=True)
    with pytest.raises(Unfit, match=r"in 1 attempt\. Nothing that the agent wrote can be committed.*debug\.log"):
        rounds.start("touch debug.log").do(wanted, 0)
