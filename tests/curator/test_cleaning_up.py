"""Seeing what runs did, and correcting many memories at once."""

import pytest

from tests.support.transcripts import days_ago

PROXY = ["The old proxy drops websockets.", "The old proxy is on port 3128."]
OTHER = "The new gateway is a proxy too."


def test_the_log_counts_what_each_run_did_newest_first(box):
    first, second = (box.json("save", text) for text in PROXY)
    box.json("edit", first["id"], OTHER)
    box.json("forget", first["id"], second["id"])
    box.json("undo")
    log = box.json("log")
    counts = [(run["added"], run["updated"], run["deleted"]) for run in log]
    assert counts == [(2, 0, 0), (0, 0, 2), (0, 1, 0), (1, 0, 0), (1, 0, 0)]
    assert [run["undone"] for run in log[:2]] == [False, True]
    assert log[1]["run"] in box.text("log")


def test_a_dry_undo_shows_the_change_and_makes_none(box):
    box.json("forget", box.json("save", OTHER)["id"])
    assert OTHER in box.text("undo", "--dry-run")
    assert (box.json("undo", "--dry-run")["reverted"], box.texts()) == (1, [])


def test_a_query_forgets_only_what_has_every_word_and_asks_first(box):
    for text in (*PROXY, OTHER):
        box.json("save", text)
    box.json("save", PROXY[0], "--project", "other")
    assert sorted(m["text"] for m in box.json("forget", "--query", "old proxy", "--dry-run")) == PROXY
    assert "--yes" in box.fails("forget", "--query", "old proxy", status=2)
    box.json("forget", "--query", "old proxy", "--yes")
    assert box.texts() == [OTHER, PROXY[0]]
    box.json("undo")
    assert len(box.texts()) == 4


def test_a_selection_spares_what_is_pinned_and_an_empty_query_is_refused(box):
    box.json("pin", box.json("save", PROXY[0])["id"])
    assert box.json("forget", "--query", "proxy", "--yes") == []
    assert "no words" in box.fails("forget", "--query", " ", "--yes", status=2)


@pytest.mark.parametrize("by", ["session", "run", "since"])
def test_what_one_session_taught_can_be_forgotten(box, by):
    box.talk(start=days_ago(9)).user("Never commit directly to main.")
    box.learn("Never commit directly to main.")
    talk = box.talk().user("Never commit directly to main.").user("Never log email addresses.")
    run = box.learn("Never commit directly to main.", "Never log email addresses.")["run"]
    value = {"session": talk.session[:8], "run": run, "since": "2d"}[by]
    box.json("forget", f"--{by}", value, "--yes")
    assert box.texts() == ["Never commit directly to main."]


def test_several_answers_in_review_are_one_run_or_none(box):
    box.talk().user("before you push, run the linter and the tests")
    box.talk().user("please make a new branch off main first")
    box.curate()
    ids = [item["id"] for item in box.json("review")]
    box.fails("review", "accept", *ids, box.json("save", OTHER)["id"])
    assert len(ids) > 1
    assert [memory["status"] for memory in box.json("review", "accept", *ids)] == ["active"] * len(ids)
    box.json("undo")
    assert box.texts() == [OTHER]


def test_a_memory_moves_between_projects_and_out_of_all(box):
    memory = box.json("save", OTHER)
    box.json("save", PROXY[0], "--project", "other")
    assert box.json("edit", memory["id"], "--global")["project"] is None
    assert box.json("edit", memory["id"], "--project", "other")["uri"].startswith("byheart://projects/other/")
    assert box.json("search", "gateway") == []
    assert len(box.json("search", "gateway", "--project", "other", "--mode", "text")) == 1
    box.fails("edit", memory["id"], "--project", "typo")
