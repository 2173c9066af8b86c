"""A shared memory and its file stay one thing, here and for a teammate."""

import pytest
import requests

from tests.support.sandbox import Sandbox

OLD, NEW = "We deploy on Tuesdays.", "We deploy on Fridays."
THEIRS = "from a file in the repository"


def commit(box, cwd=None):
    box.git("add", "-A", cwd=cwd)
    box.git("commit", "-q", "--allow-empty", "-m", "Share", cwd=cwd)


def brief(box, cwd=None):
    return box.json("context", cwd=cwd)["text"]


def files(folder):
    return [path.read_text().rpartition("---\n")[2].strip() for path in folder.glob(".byheart/memory/*")]


@pytest.fixture
def key(box):
    commit(box)
    box.json("share", key := box.json("save", OLD)["id"])
    commit(box)
    return key


@pytest.fixture
def mate(box, key, tmp_path):
    mate = Sandbox(tmp_path / "mate")
    assert pulled(mate, box) == [OLD]
    yield mate
    mate.close()


def pulled(reader, writer):
    commit(writer)
    reader.git("pull", "-q", "--no-rebase", "--no-edit", writer.cwd)
    return reader.texts()


def test_an_edit_and_its_undo_reach_the_teammate(box, key, mate):
    assert "Commit it for your team" in box.invoke("edit", key, NEW).stderr
    assert (files(box.cwd), pulled(mate, box), box.texts()) == ([NEW], [NEW], [NEW])
    box.json("undo")
    assert (files(box.cwd), pulled(mate, box), box.texts()) == ([OLD], [OLD], [OLD])
    assert THEIRS not in brief(box)


@pytest.mark.parametrize("how", ["forget KEY", "edit KEY --global", "edit KEY --project other", "supersede"])
def test_what_leaves_the_project_takes_its_file_along_until_it_is_undone(box, key, mate, how):
    other = box.json("save", NEW, cwd=box.repo("other"))["id"]
    box.json(*how.replace("supersede", f"supersede --old KEY --new {other}").replace("KEY", key).split())
    assert (files(box.cwd), pulled(mate, box)) == ([], [])
    box.git("switch", "-c", "older", "HEAD~")
    assert THEIRS not in brief(box)
    assert box.texts().count(OLD) == how.startswith("edit")
    box.git("switch", "main")
    box.json("undo")
    assert (files(box.cwd), pulled(mate, box), box.texts()) == ([OLD], [OLD], [NEW, OLD])


def test_undoing_a_share_leaves_one_memory_and_no_file(box, key):
    box.json("undo")
    assert files(box.cwd) == []
    box.git("restore", ".")
    assert box.texts() == [OLD]


def test_erasing_deletes_the_file_and_an_old_copy_does_not_bring_the_words_back(box, key):
    box.json("forget", key, "--erase", "--yes")
    assert files(box.cwd) == []
    box.git("restore", ".")
    assert box.texts() == []


def test_an_edit_in_a_worktree_changes_its_file_alone_and_merges(box, key):
    box.git("worktree", "add", "-b", "feature", tree := box.cwd.with_name("app-feature"))
    box.json("edit", key, "We deploy on Mondays.", cwd=tree)
    commit(box, tree)
    box.json("edit", key, NEW, cwd=tree)
    assert (files(tree), files(box.cwd), box.texts()) == ([NEW], [OLD], [NEW])
    for _ in range(2):
        box.git("merge", "feature")
        assert (box.texts(), THEIRS in brief(box)) == ([NEW], False)
        commit(box, tree)
    assert files(box.cwd) == [NEW]


def test_a_file_that_only_a_worktree_holds_is_found_from_elsewhere(box):
    commit(box)
    box.git("worktree", "add", "-b", "feature", tree := box.cwd.with_name("app-feature"))
    box.json("share", key := box.json("save", OLD)["id"], cwd=tree)
    box.json("edit", key, NEW, cwd=box.root)
    box.json("forget", key)
    assert files(tree) == []
    box.json("undo")
    assert (files(tree), files(box.cwd)) == ([NEW], [])


def test_an_edit_outlasts_a_switch_to_a_branch_with_the_old_file(box, key):
    box.json("edit", key, NEW)
    assert box.texts() == [NEW]
    box.git("switch", "-c", "feature")
    commit(box)
    box.git("switch", "main")
    assert (box.texts(), THEIRS in brief(box)) == ([NEW], False)


def test_a_revert_on_the_trunk_is_followed(box, key):
    box.json("edit", key, NEW)
    commit(box)
    assert box.texts() == [NEW]
    box.git("revert", "--no-edit", "HEAD")
    assert (box.texts(), THEIRS in brief(box)) == ([OLD], False)


def test_a_teammates_edit_comes_back_and_keeps_a_rule_that_they_do_not_trust(box, key, mate):
    box.json("rule", "add", OLD, "--command", "make deploy", "--ask")
    pulled(mate, box)
    mate.json("edit", mate.json("list")[0]["id"], NEW)
    box.json("project", "trust")
    assert pulled(box, mate) == mate.texts() == [NEW]
    assert [(rule["command"], rule["asks"]) for rule in box.json("rule", "list")] == [("make deploy", True)]


@pytest.mark.parametrize(("trusts", "left"), [(True, []), (False, [OLD])])
def test_a_teammate_who_forgets_it_deletes_only_a_trusted_repositorys_file(mate, trusts, left):
    if trusts:
        mate.json("project", "trust")
    mate.json("forget", mate.json("list")[0]["id"])
    assert (files(mate.cwd), mate.texts()) == (left, [])


def test_each_part_of_a_monorepo_follows_the_file(box, key, mate):
    (web := mate.cwd / "web").mkdir()
    mate.json("project", "add", "web", "--path", web)
    mate.json("evolve", cwd=web)
    box.json("edit", key, NEW)
    assert pulled(mate, box) == [NEW, NEW]
    box.json("forget", key)
    assert pulled(mate, box) == []


def test_a_renamed_file_is_still_the_same_memory(box, key):
    [file] = box.cwd.glob(".byheart/memory/*")
    file.rename(file.with_name("deploys.md"))
    assert box.texts() == [OLD]
    box.json("edit", key, NEW)
    assert (files(box.cwd), box.texts()) == ([NEW], [NEW])


def test_a_file_that_was_changed_by_hand_is_not_written_over(box, key):
    box.git("worktree", "add", "-b", "feature", tree := box.cwd.with_name("app-feature"))
    [file] = tree.glob(".byheart/memory/*")
    file.write_text(file.read_text().replace("Tuesdays", "Sundays"))
    assert "left alone" in box.invoke("edit", key, NEW, cwd=tree).stderr
    assert files(tree) == ["We deploy on Sundays."]


def test_the_web_page_changes_the_file_too(box, key):
    site = box.json("web", "--no-open")
    address, headers = f"{site['url']}/memory/{key}", {"Authorization": f"Bearer {site['token']}"}
    requests.patch(address, json={"text": NEW}, headers=headers, timeout=30).raise_for_status()
    assert files(box.cwd) == [NEW]
    requests.delete(address, headers=headers, timeout=30).raise_for_status()
    assert files(box.cwd) == []


def test_ones_own_shared_handoff_is_never_the_repositorys(box):
    commit(box)
    for branch in ("first", "second"):
        box.git("switch", "-c", branch, "main")
        box.json("handoff", "set", "--next", f"Finish the {branch}")
        box.json("share", "--handoff")
        commit(box)
    box.git("switch", "-c", "third", "first")
    assert THEIRS not in brief(box)
    assert len(box.json("handoff", "history")) == 2
