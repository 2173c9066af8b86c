"""Transcripts as other programs save them, and formats that have changed."""

import json

import pytest

from tests.pipelines.test_more_readers import OTHER, RULE, Database, event, lines, query, read, words

NEW_KIND = {"type": "utterance", "speaker": "human", "words": RULE}
PROMPTS = {
    ".claude/projects/-app/a.jsonl": {"type": "user", "message": {"content": "hello"}},
    ".codex/sessions/rollout-a.jsonl": {"type": "event_msg", "payload": {"type": "user_message", "message": "hello"}},
    ".gemini/tmp/app/chats/session-a.jsonl": {"type": "user", "content": "hello"},
    ".copilot/session-state/a/events.jsonl": event("user.message", content="hello"),
    ".cursor/projects/app/agent-transcripts/a/a.jsonl": query("hello"),
}


def append(box, name, *records):
    (box.root / name).parent.mkdir(parents=True, exist_ok=True)
    with (box.root / name).open("a") as file:
        file.write(lines(*records))


def doubts(box):
    checks = box.json("doctor")["checks"]
    return " ".join(c["detail"] for c in checks if (c["check"], c["result"]) == ("formats", "warning"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_lines_may_end_in_a_carriage_return_alone(box, encoding):
    talk = box.talk().user(RULE).assistant("Noted.")
    (path := box.root / "old.jsonl").write_text(talk.path.read_text(), encoding, newline="\r")
    turns, mark = read(path)
    assert words(turns) == [RULE]
    path.write_text(talk.user(OTHER).path.read_text(), encoding, newline="\r")
    assert words(read(path, mark)[0]) == [OTHER]


def test_so_may_those_on_standard_input(box):
    text = box.talk().user(RULE).assistant("Noted.").path.read_text().replace("\n", "\r")
    assert box.json("curate", "--from-stdin", stdin=text)["lines_skipped"] == 0
    assert [found["text"] for found in box.json("search", "commit", "--in", "archive")] == [RULE]


def test_a_name_may_be_in_capitals(box):
    (folder := box.root / "copies").mkdir()
    document = {"sessionId": "a", "projectHash": "b", "messages": [{"id": "1", "type": "user", "content": RULE}]}
    (folder / "SESSION-1.JSON").write_text(json.dumps(document, indent=2))
    box.talk().user(OTHER).path.rename(folder / "TALK.JSONL")
    assert sorted(words(read(folder)[0])) == [RULE, OTHER]


def test_doctor_names_each_file_that_gave_no_turn_until_it_gives_one(box):
    for name in PROMPTS:
        append(box, name, NEW_KIND)
    (database := Database(box)).say("user", NEW_KIND)
    assert len(box.curate()["warnings"]) == 6
    assert box.curate()["files"] == 0
    found = doubts(box)
    assert all(name in found for name in (*PROMPTS, "opencode.db#ses_1", "may have changed"))
    for name, prompt in PROMPTS.items():
        append(box, name, prompt)
    box.curate()
    database.path.unlink()
    assert doubts(box) == ""


def test_unknown_records_add_up_over_runs(box):
    database = Database(box)
    for _ in range(2):
        for name, prompt in PROMPTS.items():
            append(box, name, prompt, *[NEW_KIND] * 6)
        database.say("user", "hello", *[NEW_KIND] * 6)
        warnings = box.curate()["warnings"]
    assert len(warnings) == doubts(box).count("12 of its") == 6


def test_a_session_in_which_nothing_was_said_is_in_no_doubt(box):
    box.talk().line("file-history-snapshot").user("<command-name>/clear</command-name>")
    append(box, ".codex/sessions/rollout-a.jsonl", {"type": "session_meta", "payload": {"id": "a"}})
    append(box, ".gemini/tmp/app/chats/session-a.jsonl", {"sessionId": "a"}, {"$set": {"lastUpdated": "now"}})
    append(box, ".copilot/session-state/a/events.jsonl", event("session.start"), event("session.shutdown"))
    assert box.curate()["warnings"] == []


def test_nor_is_one_with_much_bookkeeping_of_a_new_kind(box):
    box.talk().user("hello").raw(lines(*[{"type": "usage-meter", "sessionId": "a", "tokens": 3}] * 20))
    assert box.curate()["warnings"] == []
