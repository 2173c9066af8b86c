from datetime import UTC, datetime, timedelta

import pytest

from tests.support.model_server import judging, operation

RULE = "Never commit directly to main."
JUNK = ["Not seeing any logs from staging there.", "Make the logo bigger.", "Try that again please."]


@pytest.fixture
def filled(box, model):
    """By a judge that keeps junk and misses the rule."""
    talk = box.talk(start=datetime.now(UTC) - timedelta(days=2))
    for text in (*JUNK, RULE):
        talk.user(text)
    model.script = judging(*(operation(text, text) for text in JUNK))
    return talk, {memory["text"]: memory["id"] for memory in box.curate("--judge", "anthropic")["memories"]}


def test_rejudging_previews_spares_what_was_touched_and_is_one_run(box, filled):
    box.json("edit", filled[1][JUNK[2]], "--importance", 0.9)
    box.json("save", "Saved by hand.")
    before = box.texts()
    preview = box.curate("--rejudge", "--dry-run")
    assert (sorted(m["text"] for m in preview["retired"]), box.texts()) == (sorted(JUNK[:2]), before)
    for _ in "12":
        report = box.curate("--rejudge")
        assert (report["added"], report["deleted"]) == (1, 2)
        assert box.texts() == [RULE, "Saved by hand.", JUNK[2]]
        box.json("undo", report["run"])
        assert box.texts() == before


def test_the_archive_stands_in_for_a_deleted_transcript(box, filled):
    filled[0].path.unlink()
    box.curate("--rejudge")
    assert box.texts() == [RULE]


def test_what_was_retired_can_be_learned_again_and_what_was_forgotten_cannot(box, filled):
    box.json("forget", filled[1][JUNK[0]])
    box.curate("--rejudge")
    box.curate("--reset-watermark", "--judge", "anthropic")
    assert box.texts() == sorted([RULE, *JUNK[1:]])


def test_status_suggests_it_for_a_better_judge_until_it_has_run(box, model):
    box.talk().user(RULE)
    box.curate()
    assert "--rejudge" not in box.text("status")
    box.json("config", "set", "judge.name", "anthropic")
    assert "--rejudge" in box.text("status")
    model.script = judging(operation(RULE, "Never commit to main; open a pull request."))
    assert box.curate("--rejudge", "--dry-run")["estimate_usd"] > 0
    assert model.requests == []
    assert box.curate("--rejudge")["model_calls"] == 1
    assert box.texts() == ["Never commit to main; open a pull request."]
    assert "--rejudge" not in box.text("status")
    assert box.curate("--rejudge")["model_calls"] == 0


def test_under_the_cap_only_what_was_read_again_is_retired(box, model):
    for name in ("a", "b"):
        box.talk(box.repo(name)).user(RULE)
    box.curate()
    box.json("config", "set", "judge.daily_calls", 1)
    model.script = judging()
    assert (box.curate("--rejudge", "--judge", "anthropic")["deleted"], box.texts()) == (1, [RULE])
    box.json("config", "set", "judge.daily_calls", 2)
    assert (box.curate("--rejudge", "--judge", "anthropic")["deleted"], box.texts()) == (1, [])
