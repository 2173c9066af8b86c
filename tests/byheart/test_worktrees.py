import shutil

import anyio
import mcp
import pytest

from curator.language.summaries import statements
from tests.support.sandbox import SCRIPTS
from tests.support.transcripts import days_ago

REFUNDS, DARK = "Add partial refunds to checkout", "Add a dark mode to the settings"


def work(box, folder, branch, goal, days, name=None):
    talk = box.talk(folder, days_ago(days + 0.1), name or branch, branch=branch)
    talk.user(goal).edit("app.py").assistant("The first half of it works.")
    box.curate()


def worktree(box, name, *how):
    folder = box.cwd.with_name(f"app-{name}")
    box.git("worktree", "add", *(how or ("-b", name)), folder)
    return folder


def brief(box, folder, *args):
    return box.json("context", *args, cwd=folder)["text"]


def resumed(box, folder):
    return (box.json("session", "resume", cwd=folder) or {}).get("id")


@pytest.fixture
def trees(box):
    box.git("commit", "--allow-empty", "-m", "start")
    refunds, dark = worktree(box, "refunds"), worktree(box, "dark")
    work(box, refunds, "refunds", REFUNDS, 2)
    work(box, dark, "dark", DARK, 1)
    return refunds, dark


@pytest.mark.parametrize("asking", [(), ("--query", "ok, where were we?")])
def test_each_worktree_has_its_last_session_and_a_line_on_the_other(box, trees, asking):
    assert brief(box, trees[0], *asking).splitlines()[2:-1] == [
        "Last session (claude-code, refunds, 2d ago):",
        f"- Goal: {REFUNDS}",
        "- Files touched: app.py",
        "- Summary: The first half of it works.",
        f"Elsewhere: {DARK} (dark, 1d ago)",
    ]
    assert [resumed(box, folder) for folder in (*trees, box.cwd)] == ["refunds", "dark", None]
    assert "Nothing yet on main. Elsewhere: " in brief(box, box.cwd)
    assert brief(box, trees[0], "--query", "where were we storing the tokens?") == ""


def test_each_branch_has_its_handoff_and_hides_no_others_session(box, trees):
    refunds, dark = trees
    box.json("handoff", "set", "--goal", "Themes", cwd=dark)
    assert box.json("handoff", cwd=refunds) is None
    assert f"Goal: {REFUNDS}" in brief(box, refunds)
    assert "Elsewhere: handoff: Themes (dark, just now)" in box.text("handoff", cwd=refunds)
    assert box.json("handoff", "set", "--next", "Rounding", cwd=refunds)["sections"] == {"next": "Rounding"}
    assert "Handoff (dark, just now):\n- goal: Themes\n" in brief(box, dark)
    outside = box.json("handoff", "restore", 1, "--project", "app", cwd=box.root)
    assert (outside["branch"], outside["sections"]) == ("dark", {"goal": "Themes"})
    assert box.json("handoff", "restore", 1)["branch"] == "main"
    box.git("branch", "-m", "payments", cwd=refunds)
    assert box.json("handoff", cwd=refunds)["sections"] == {"next": "Rounding"}


def test_a_project_wide_handoff_serves_each_branch_until_it_has_its_own(box, trees):
    box.json("handoff", "set", "--goal", "Launch", "--project", "app", cwd=box.root)
    assert box.json("handoff", "set", "--next", "Tax", cwd=trees[0])["sections"] == {"goal": "Launch", "next": "Tax"}
    assert box.json("handoff", cwd=trees[1])["sections"] == {"goal": "Launch"}


def test_a_shared_handoff_stays_on_its_branch(box, trees):
    box.json("handoff", "set", "--next", "Tax", cwd=trees[0])
    box.json("share", "--handoff", cwd=trees[0])
    for folder in (*trees, trees[0]):
        box.hook("SessionStart", cwd=str(folder))
        box.settle()
    assert [note["sections"] for note in box.json("handoff", "history")] == [{"next": "Tax"}]


def test_one_checkout_that_switches_merges_and_deletes_branches(box):
    box.git("commit", "--allow-empty", "-m", "start")
    work(box, box.cwd, "main", DARK, 3)
    box.git("switch", "-c", "refunds")
    assert "(claude-code, main, 3d ago; you are on refunds)" in brief(box, box.cwd)
    work(box, box.cwd, "refunds", REFUNDS, 2)
    box.git("commit", "--allow-empty", "-m", "refunds")
    box.git("switch", "main")
    box.git("pack-refs", "--all")
    assert resumed(box, box.cwd) == "main"
    box.git("merge", "refunds")
    assert "(claude-code, refunds, merged, 2d ago; you are on main)" in brief(box, box.cwd)


def test_a_deleted_branch_is_named_last(box, trees):
    box.git("worktree", "remove", trees[1])
    box.git("branch", "-D", "dark")
    assert f"Elsewhere: {REFUNDS} (refunds, 2d ago); {DARK} (dark, gone, 1d ago)" in brief(box, box.cwd)


def test_detached_worktrees_are_kept_apart_and_a_rebase_stays_on_its_branch(box, trees):
    one, two = worktree(box, "one", "--detach"), worktree(box, "two", "--detach")
    work(box, one, "HEAD", "Find the slow query in reports", 4, "one")
    work(box, two, "HEAD", "Try the new bundler on the site", 3, "two")
    box.json("handoff", "set", "--next", "Index", cwd=one)
    assert (resumed(box, one), box.json("handoff", cwd=two)) == ("one", None)
    assert "Handoff (detached HEAD in app-one, just now)" in brief(box, one)
    box.git("switch", "-c", "index", cwd=one)
    assert (resumed(box, one), box.json("handoff", cwd=one)["sections"]) == ("one", {"next": "Index"})
    box.git("-c", "sequence.editor=echo break >", "rebase", "-i", "HEAD", cwd=trees[0])
    assert box.json("handoff", "set", "--next", "Conflicts", cwd=trees[0])["branch"] == "refunds"


def test_without_git_the_latest_session_is_the_last(box):
    shutil.rmtree(box.cwd / ".git")
    work(box, box.cwd, "HEAD", REFUNDS, 2, "one")
    work(box, box.cwd, "HEAD", DARK, 1, "two")
    text = brief(box, box.cwd)
    assert f"Last session (claude-code, 1d ago):\n- Goal: {DARK}" in text
    assert "Elsewhere" not in text


def test_ending_and_transferring_leave_other_worktrees_alone(box, trees):
    first = box.json("session", "start", cwd=trees[0])["id"]
    box.json("session", "start", cwd=trees[1])
    assert box.json("session", "end-active", "--status", "transferred", cwd=trees[0])["id"] == first
    assert [box.json("session", "start", cwd=folder)["parent"] for folder in trees[::-1]] == [None, first]


def test_erasing_reaches_every_branchs_handoff(box, trees):
    secret = "the Zanzibar acquisition closes in April"
    memory = box.json("save", secret)
    for folder in trees:
        box.json("handoff", "set", "--next", f"Tell nobody that {secret}, and ship.", cwd=folder)
    box.json("forget", memory["id"], "--erase", "--yes")
    for folder in trees:
        assert box.json("handoff", cwd=folder)["sections"] == {"next": "Tell nobody that [erased], and ship."}


@pytest.mark.parametrize("hooks", [True, False])
def test_mcp_does_not_give_the_caller_its_own_session(box, trees, hooks):
    async def session():
        server = mcp.StdioServerParameters(command=str(SCRIPTS / "byheart"), args=["mcp"], env=box.env, cwd=trees[0])
        async with mcp.Client(server) as client:
            before = (await client.call_tool("handoff", {})).content[0].text
            if hooks:
                box.hook("SessionStart", session_id="caller", cwd=str(trees[0]))
            work(box, trees[0], "refunds", "Look at the open pull requests", 0, "caller")
            return before, (await client.call_tool("handoff", {})).content[0].text

    before, after = anyio.run(session)
    assert before == after
    assert f"Last session (claude-code, refunds, 2d ago):\nGoal: {REFUNDS}" in after
    assert f"Elsewhere: {DARK} (dark, 1d ago)" in after


def test_one_open_item_does_not_take_a_list_out_of_the_summary(box):
    box.talk().user(REFUNDS).edit("app.py").assistant("Done. I changed:\n- the form\n- the API, where tax is pending")
    box.curate()
    last = box.json("session", "resume")
    assert last["summary"] == "Done. I changed: the form; the API, where tax is pending."
    assert last["working_state"].endswith("Left: the API, where tax is pending.")


def test_erasing_a_reply_erases_the_summary_of_its_list(box):
    reply = "I did this:\n1. moved the invoices to the new bucket\n2. told the auditors about the missing ledger"
    box.talk().user(REFUNDS).edit("app.py").assistant(reply)
    box.curate()
    passage = box.json("search", "auditors", "--in", "archive", "--mode", "text")[0]
    box.json("forget", passage["id"], "--erase", "--yes")
    assert box.json("session", "resume")["summary"] == "[erased]"


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("Done. I changed:\n\n- the **form**.\n- the API", ["Done.", "I changed: the form; the API."]),
        ("Run it with:\n```sh\nmake test\n```", ["Run it with: `make test`"]),
        ("I added a guard:\n```py\nif x:\n    y()\n```\nIt passes.", ["I added a guard.", "It passes."]),
        ("Results:\n\n| a | b |\n|---|---|\n| unit | green |", ["Results: unit green."]),
        ("## Summary\nNow I run the tests:", ["Now I run the tests."]),
    ],
)
def test_a_summary_does_not_stop_at_a_colon(reply, told):
    assert statements(reply) == told


@pytest.mark.parametrize("in_a_worktree", [False, True])
def test_a_new_branch_inherits_nothing_from_an_old_one_of_its_name(box, in_a_worktree):
    box.git("commit", "--allow-empty", "-m", "start")
    box.git("branch", "fix")
    folder = worktree(box, "fix", "-B", "fix") if in_a_worktree else box.cwd
    box.git("switch", "fix", cwd=folder)
    box.json("session", "start", "--intent", REFUNDS, cwd=folder)
    box.json("session", "end-active", "--summary", REFUNDS, cwd=folder)
    box.json("handoff", "set", "--goal", REFUNDS, cwd=folder)
    assert REFUNDS in brief(box, folder)
    box.git("switch", "--detach", cwd=folder)
    box.git("branch", "-D", "fix")
    box.git("switch", "-c", "fix", cwd=folder)
    assert REFUNDS not in brief(box, folder) + brief(box, folder, "--query", "where were we?")
    assert resumed(box, folder) is None
    assert box.json("handoff", "set", "--next", "Themes", cwd=folder)["sections"] == {"next": "Themes"}
    assert "Themes" in brief(box, folder)


def test_a_branch_that_is_checked_out_again_from_its_remote_keeps_its_handoff(box):
    box.git("commit", "--allow-empty", "-m", "start")
    box.git("clone", "--bare", ".", box.root / "app.git")
    box.git("remote", "add", "origin", box.root / "app.git")
    box.git("switch", "-c", "fix")
    box.json("handoff", "set", "--goal", REFUNDS)
    for command in ("push origin fix", "switch main", "branch -D fix", "switch fix"):
        box.git(*command.split())
    assert box.json("handoff")["sections"] == {"goal": REFUNDS}
