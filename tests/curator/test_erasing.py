"""Erasing removes the words and their sources, and nothing else."""

import shutil

import pytest

from tests.support.damage import everything_on_disk
from tests.support.model_server import judging, operation

SAID = "The Zanzibar acquisition closes in March."
SECRET = "the vault opens with Zanzibar4911xq"


def passages(box, query):
    return box.json("search", query, "--in", "archive", "--mode", "text", "--all-projects")


def test_the_words_are_left_nowhere(box):
    talk = box.talk().user(f"Remember this. {SAID}")
    talk.assistant("Noted: Zanzibar acquisition, closing in March.").user("Never commit directly to main.").run("make")
    learned = box.learn(SAID, "Never commit directly to main.")["memories"]
    [memory] = [memory for memory in learned if memory["text"] == SAID]
    box.json("edit", memory["id"], "The Zanzibar acquisition closes in April.")
    box.json("handoff", "set", "--next", "Tell nobody that the Zanzibar acquisition closes in April, and ship it.")
    assert passages(box, "zanzibar")
    box.json("forget", memory["id"], "--erase", "--yes")
    box.curate("--reset-watermark")
    assert passages(box, "main")
    assert "zanzibar" not in everything_on_disk(box) + box.text("export", "--all-projects").lower()
    assert box.texts() == ["Never commit directly to main."]
    assert "Tell nobody that [erased], and ship it." in box.text("handoff", "show")


def test_a_common_word_in_the_quote_takes_nothing_else_with_it(box, model):
    box.talk().user("where do we cache?").assistant("I'd put the session cache in Redis.").user("sure")
    box.talk().user("my blood pressure is fine, I am sure of it")
    model.script = judging(operation("sure", "The session cache is in Redis.", category="decision"))
    [memory] = box.curate("--judge", "anthropic")["memories"]
    others = ["Ensure invoices are numbered per country.", "Make sure the backups run before any migration."]
    for text in others:
        box.json("pin", box.json("save", text)["id"])
    box.json("forget", memory["id"], "--erase", "--yes")
    assert box.texts() == others
    assert len(passages(box, "blood pressure")) == 1
    assert passages(box, "redis") == []
    assert box.json("status")["last_success"]


def test_another_memory_with_the_same_words_is_listed_and_stays(box):
    text = "Invoices are numbered per country."
    mine, theirs = box.json("save", text), box.json("save", text, "--project", "other")
    done = box.invoke("forget", mine["id"], "--erase", "--yes")
    assert theirs["id"][:8] in done.stderr
    assert box.texts() == [text]


@pytest.mark.parametrize("by", ["passage", "session"])
def test_a_secret_that_is_only_in_the_archive_goes_with_its_summary(box, by):
    talk = box.talk().user(f"try the import again, {SECRET}").run("make import").assistant("The import is done now.")
    box.talk().user("try the export again, with the new columns").run("make export")
    box.curate()
    [passage] = passages(box, "vault")
    assert "Zanzibar" in box.text("session", "list", "--json")
    assert "--erase" in box.fails("forget", passage["id"], status=2)
    box.json("forget", *([passage["id"][:8]] if by == "passage" else ["--session", talk.session]), "--erase", "--yes")
    box.curate("--reset-watermark")
    assert "zanzibar" not in everything_on_disk(box) + box.text("session", "list", "--json").lower()
    assert "the new columns" in box.text("session", "list", "--json")
    assert len(passages(box, "columns")) == 1


def test_a_dry_run_or_no_consent_erases_nothing(box):
    memory = box.json("save", SECRET)
    assert [m["id"] for m in box.json("forget", memory["id"], "--erase", "--dry-run")] == [memory["id"]]
    assert "--yes" in box.fails("forget", memory["id"], "--erase", status=2)
    assert box.texts() == [SECRET]


def test_a_derived_note_goes_only_if_it_has_a_word_of_the_memory_alone(box):
    saved = [box.json("save", f"The billing export skips {what}.") for what in ("drafts", "refunds", "tests", "gifts")]
    box.json("evolve")
    [note] = [memory for memory in box.json("list") if memory["derived"]]
    box.json("forget", saved[0]["id"], "--erase", "--yes")
    assert box.json("get", note["id"])["text"] == note["text"]
    box.json("forget", *(memory["id"] for memory in saved[1:]), "--erase", "--yes")
    assert "billing" not in everything_on_disk(box)


def test_a_store_that_a_restore_set_aside_is_named_and_kept(box, tmp_path):
    memory = box.json("save", SECRET)
    box.json("backup", tmp_path / "backup.zip")
    box.json("restore", tmp_path / "backup.zip", "--yes")
    assert "replaced" in box.invoke("forget", memory["id"], "--erase", "--yes").stderr
    assert list((box.home / "replaced").iterdir())


def test_after_a_kill_at_the_swap_any_command_finishes_it(box, tmp_path):
    memory = box.json("save", SECRET)
    box.json("search", "vault")
    box.json("server", "stop")
    shutil.copytree(box.home, tmp_path / "before")
    box.json("forget", memory["id"], "--erase", "--yes")
    for old in (*tmp_path.glob("before/store/*.lance"), *tmp_path.glob("before/cache/index-*")):
        shutil.copytree(old, box.home / old.relative_to(tmp_path / "before"))
    assert "zanzibar" in everything_on_disk(box)
    box.json("list")
    assert "zanzibar" not in everything_on_disk(box)


def test_erasing_a_session_takes_nothing_of_another_that_shares_its_small_talk(box):
    talk = box.talk().user("upgrade it to postgres16").run("make").user("commit and push")
    box.talk(box.repo("other")).user("Write the guide for postgres16 replicas, then commit and push").run("make")
    box.curate()
    box.json("forget", "--session", talk.session, "--erase", "--yes")
    assert [hit["text"][:15] for hit in passages(box, "postgres16 commit")] == ["Write the guide"]
    assert "guide for postgres16" in box.text("session", "list", "--all-projects", "--json")


def test_a_document_keeps_all_but_the_words(box):
    (path := box.root / "notes.md").write_text(f"Invoices are per country. {SAID} Refunds take a week.")
    box.json("ingest", path)
    box.json("forget", box.json("save", SAID)["id"], "--erase", "--yes")
    assert [hit["text"] for hit in passages(box, "refunds")] == [
        "Invoices are per country. [erased]. Refunds take a week."
    ]


def test_a_session_whose_passage_is_an_earlier_ones_loses_its_summary(box):
    for _ in "12":
        talk = box.talk().user("log in as marmalade sunrise please").run("make")
        box.curate()
    [passage] = passages(box, "marmalade")
    assert passage["id"][:8] in box.invoke("forget", "--session", talk.session, "--erase", "--yes").stderr
    box.curate("--reset-watermark")
    assert "marmalade" not in str(box.json("get", f"byheart://sessions/{talk.session}"))


def test_the_reply_that_repeats_a_short_passage_goes_with_it(box):
    box.talk().user("my locker is 48213").run("make").assistant("I opened the locker with 48213 just now.")
    box.curate()
    [passage] = [hit for hit in passages(box, "locker") if hit["speaker"] == "person"]
    box.json("forget", passage["id"], "--erase", "--yes")
    assert "48213 " not in everything_on_disk(box)
