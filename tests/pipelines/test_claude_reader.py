import json

import pytest

from tests.support.sandbox import SHARED

RULE = "Never commit directly to main in this repo."
OTHER = "Remember that invoices are numbered per country."


def test_a_second_run_reads_nothing_and_an_append_is_read_alone(box):
    talk = box.talk().user(RULE)
    first = box.curate()
    assert (first["added"], first["bytes_read"]) == (1, talk.path.stat().st_size)
    assert box.curate()["bytes_read"] == 0
    talk.user(OTHER)
    assert box.curate()["bytes_read"] == talk.path.stat().st_size - first["bytes_read"]


def test_a_half_written_line_waits_for_its_end(box):
    talk = box.talk().user(RULE)
    whole = talk.path.read_bytes()
    talk.path.write_bytes(whole[:-40])
    assert (box.curate()["lines_skipped"], box.texts()) == (0, [])
    talk.raw(whole[-40:])
    box.curate()
    assert box.texts() == [RULE]


@pytest.mark.parametrize("padding", [0, 5], ids=["shrank", "grew"])
def test_a_replaced_file_is_read_from_its_start(box, padding):
    talk = box.talk(name="s").user(RULE).assistant("x" * 300)
    box.curate()
    talk.path.unlink()
    talk = box.talk(name="s").user(OTHER)
    for _ in range(padding):
        talk.assistant("y" * 300)
    box.curate()
    assert len(box.texts()) == 2


def test_a_fork_does_not_count_as_a_repeat(box):
    talk = box.talk().user(RULE)
    box.talk().raw(talk.path.read_bytes()).user(OTHER)
    assert box.curate()["noop"] == 0
    assert [len(box.json("why", m["id"])["evidence"]) for m in box.json("list")] == [1, 1]


SAVED_AS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "no last newline": lambda data: data.rstrip(),
    "blank lines": lambda data: b"\n \n" + data + b"\n",
    "bad utf-8": lambda data: data.replace(b"repo.", b"repo. \xff\xfe"),
    "lone surrogate": lambda data: data.replace(b"repo.", b"repo. \\ud83d"),
    "unknown lines": lambda data: b'{"type":"new","message":[1],"cwd":{}}\n' + data,
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(box, form):
    talk = box.talk().user(RULE)
    talk.path.write_bytes(SAVED_AS[form](talk.path.read_bytes()))
    assert box.curate()["lines_skipped"] == 0
    assert box.texts() == [RULE]


def test_bad_and_oversized_lines_are_reported_and_passed(box):
    talk = box.talk().raw("not json\n[1]\n" + "[" * 100_000 + "\n")
    talk.raw(b'{"type":"user","x":"' + b"a" * (65 << 20) + b'"}\n').run("cat big", "b " * (5 << 20)).user(RULE)
    report = box.curate()
    assert report["lines_skipped"] == 4
    assert "over 64 MB" in report["warnings"][0]
    assert box.texts() == [RULE]


def test_a_large_file_with_no_turns_gets_a_warning(box):
    box.talk().raw((json.dumps({"type": "future", "text": "x" * 1000}) + "\n") * 100)
    assert "no conversation" in box.curate()["warnings"][0]


def test_a_missing_file_fails_and_the_others_are_read(box):
    talk = box.talk().user(RULE)
    report = box.json("curate", "--file", box.root / "gone.jsonl", talk.path, status=1)
    assert (report["added"], len(report["errors"])) == (1, 1)


def test_what_no_person_typed_teaches_nothing(box):
    talk = box.talk()
    for flag in ("isMeta", "isCompactSummary", "isSidechain"):
        talk.user(RULE, **{flag: True})
    talk.user(RULE, origin={"kind": "task-notification"})
    for tag in (
        "system-reminder",
        "ide_selection",
        "bash-stdout",
        "command-message",
        "task-notification",
        "byheart-memory",
    ):
        talk.user(f"<{tag}>{RULE}</{tag}>")
    talk.line("attachment", attachment={"type": "hook_additional_context", "content": [RULE]})
    talk.tool("Read", {"file_path": "notes.md"}, RULE).user(f"<private>{RULE}</private>")
    box.talk(name="s/subagents/agent-1").user(RULE)
    assert box.curate()["added"] == 0


def test_the_persons_words_are_found_outside_prompts(box):
    talk = box.talk().line("queue-operation", operation="enqueue", content=RULE).user(RULE)
    talk.line("attachment", attachment={"type": "queued_command", "prompt": OTHER, "commandMode": "prompt"})
    rejection = (
        "The user doesn't want to proceed with this tool use. "
        "The user provided the following reason for the rejection: use pnpm"
    )
    talk.run("npm install", rejection, failed=True)
    talk.tool(
        "AskUserQuestion",
        {},
        'User has answered your questions: "Which database should hold the audit trail?"="SQLite, please". Go on.',
    )
    assert box.curate()["noop"] == 0
    assert box.texts() == [
        "Invoices are numbered per country.",
        RULE,
        "Use pnpm.",
    ]
    assert box.json("search", "SQLite", "--in", "archive", "--mode", "text")[0]["speaker"] == "person"


@pytest.mark.parametrize(("reply", "kept"), [("yes, go with that", 1), ("no, the other one", 0), ("not now", 0)])
def test_a_reply_is_understood_across_two_runs(box, reply, kept):
    talk = box.talk().user("how should we store save games?")
    talk.assistant("We could write JSON files, or we could use protobuf. I'd use protobuf for all save games.")
    box.curate()
    talk.user(reply)
    assert sum("protobuf" in memory["text"] for memory in box.curate()["memories"]) == kept


def test_a_long_transcript_is_split_and_not_cut_off(box):
    talk = box.talk().user(RULE)
    for n in range(200):
        talk.user(f"look at file {n}").assistant("It is fine. " * 100)
    talk.user(OTHER)
    assert box.curate()["added"] == 2


@pytest.mark.skipif(not SHARED.exists(), reason="the real transcripts are not part of the project")
def test_real_transcripts_read_cleanly_and_give_little(box):
    report = box.curate(env={"CLAUDE_CONFIG_DIR": str(SHARED / "transcripts")})
    assert (report["files"], report["lines_skipped"], report["warnings"]) == (11, 0, [])
    assert "Use pnpm." in box.texts()
    assert len(box.texts()) < 8
