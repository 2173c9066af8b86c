from datetime import UTC, datetime, timedelta

import pytest

from tests.support.model_server import judging, operation

RULE = "Never commit directly to main."
JUNK = ["Not seeing any logs from staging there.", "Make the logo bigger.", "Try that again please."]
LOCALLY = ("--rejudge", "--judge", "local")
BY_A_MODEL = ("--rejudge", "--judge", "anthropic")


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
    preview = box.curate(*LOCALLY, "--dry-run")
    assert (sorted(m["text"] for m in preview["retired"]), box.texts()) == (sorted(JUNK[:2]), before)
    for _ in "12":
        report = box.curate(*LOCALLY)
        assert (report["added"], report["deleted"]) == (1, 2)
        assert box.texts() == [RULE, "Saved by hand.", JUNK[2]]
        box.json("undo", report["run"])
        assert box.texts() == before


def test_the_archive_stands_in_for_a_deleted_transcript(box, filled):
    filled[0].path.unlink()
    box.curate(*LOCALLY)
    assert box.texts() == [RULE]


def test_what_was_retired_can_be_learned_again_and_what_was_forgotten_cannot(box, filled):
    box.json("forget", filled[1][JUNK[0]])
    box.curate(*LOCALLY)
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
    assert (box.curate(*BY_A_MODEL)["deleted"], box.texts()) == (1, [RULE])
    box.json("config", "set", "judge.daily_calls", 2)
    assert (box.curate(*BY_A_MODEL)["deleted"], box.texts()) == (1, [])


def test_the_local_judge_does_not_overrule_a_model_unasked(box, filled):
    box.curate("--rejudge")
    assert box.texts() == sorted([RULE, *JUNK])


def test_a_memory_stays_in_the_project_that_it_went_to(box, model):
    box.json("curate", "--file", box.talk().user(RULE).path, "--project", "billing")
    model.script = judging(operation(RULE, "Never commit to main."))
    box.curate(*BY_A_MODEL)
    assert [(m["project"], m["text"]) for m in box.json("list", "--all-projects")] == [
        ("billing", "Never commit to main.")
    ]


@pytest.mark.parametrize("narrowed", [False, True])
def test_what_was_replaced_or_withdrawn_stays_so(box, model, narrowed):
    port, rule = "The staging database is on port 5432.", "Always squash commits before merging."
    first = box.talk(start=datetime.now(UTC) - timedelta(days=2)).user(port).user(rule)
    model.script = judging(operation(port, port), operation(rule, rule))
    box.curate("--judge", "anthropic")
    box.talk().user("The staging database moved to port 6432.").user("Forget the rule about squashing commits.")
    box.curate()
    box.json("curate", *(("--file", first.path) if narrowed else ()), *LOCALLY)
    assert box.texts() == ["The staging database moved to port 6432."]


def test_what_is_not_curated_yet_is_left_to_curate(box, model, filled):
    filled[0].user("never log email addresses")
    report = box.curate(*LOCALLY)
    assert (box.texts(), report["pending"]) == ([RULE], 1)
    box.curate()
    box.json("undo", report["run"])
    assert box.texts() == sorted(["Never log email addresses.", *JUNK])


@pytest.mark.parametrize("hidden_by", ["a phrase", "its folder"])
def test_what_went_off_the_record_is_neither_sent_nor_retired(box, model, hidden_by):
    talk = box.talk().user(RULE)
    box.curate()
    if hidden_by == "a phrase":
        talk.user("this is off the record")
        box.curate()
    else:
        box.json("config", "set", "privacy.exclude", talk.cwd)
        talk.path.unlink()
    box.curate(*BY_A_MODEL)
    assert (model.requests, box.texts()) == ([], [RULE])


def test_a_trap_outlives_its_transcript(box, model):
    talk = box.talk().user("run the tests").run("pytest", "NoRegionError: You must specify a region.", failed=True)
    talk.run("AWS_DEFAULT_REGION=eu-west-1 pytest", "12 passed")
    [trap] = box.curate()["memories"]
    talk.path.unlink()
    model.script = judging()
    box.curate(*BY_A_MODEL)
    assert box.texts() == [trap["text"]]


def test_a_judge_that_cannot_quote_changes_nothing(box, model):
    box.talk().user(RULE)
    box.curate()
    model.script = judging(operation("do not ever commit on main", RULE))
    assert "refused" in box.fails("curate", *BY_A_MODEL)
    assert box.texts() == [RULE]


def test_with_only_receipts_left_nothing_true_is_retired(box, model):
    box.configure("[archive]\nenabled = false")
    rules, choice = ["Always use pnpm in this repo.", RULE], "The job queue is a Postgres table."
    talk = box.talk().user(" ".join(rules)).assistant(f"1. Redis\n2. {choice}\nWhich?").user("the second one")
    kept = [*(operation(rule, rule) for rule in rules), operation("the second one", choice, category="decision")]
    model.script = judging(*kept)
    box.curate("--judge", "anthropic")
    talk.path.unlink()
    box.curate(*LOCALLY)
    assert box.texts() == [*rules, choice]


def test_a_habit_is_not_judged_on_a_part_of_its_repeats(box, model):
    talks = [box.talk().user(f"do task {n}, new branch first") for n in range(3)]
    model.script = judging(operation("new branch first", "Start each task on a new branch."))
    box.curate("--judge", "anthropic")
    for talk in talks:
        box.json("curate", "--file", talk.path, *LOCALLY)
    assert box.texts() == ["Start each task on a new branch."]
