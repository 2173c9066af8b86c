"""OpenCode, Copilot CLI and Cursor, in the corners that their CLIs cannot be scripted into."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from curator.model import Speaker
from pipelines.curate.stretches import stretches
from pipelines.readers.discovery import named
from tests.support.sandbox import SHARED

RULE = "Never commit directly to main."
OTHER = "Remember that invoices are numbered per country."
NOT_THEIRS = "Remember that we always indent with tabs."
START_MS = 1_760_000_000_000


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(path, mark=None):
    """The new turns, and the watermark."""
    found = [stretch for transcript in named([path]) for stretch in stretches(transcript, mark)]
    assert not any(stretch.faults for stretch in found)
    return [turn for stretch in found for turn in stretch.turns[stretch.start :]], found[-1].watermark


def words(turns):
    return [turn.text for turn in turns if turn.speaker is Speaker.PERSON]


def actions(turns):
    return [(turn.tool, turn.target, turn.text, turn.failed) for turn in turns if turn.speaker is Speaker.TOOL]


class Database:
    def __init__(self, box):
        self.path, self.folder, self.count = box.root / ".local/share/opencode/opencode.db", str(box.cwd), 0
        self.path.parent.mkdir(parents=True)
        self.run("PRAGMA journal_mode = WAL")
        self.run("CREATE TABLE session (id PRIMARY KEY, parent_id, directory, revert, time_updated)")
        self.run("CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data)")
        self.run("CREATE TABLE part (id PRIMARY KEY, message_id, data)")

    def run(self, sql, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(sql, values)

    def say(self, role, *parts, session="ses_1", parent=None, key=None, done=True, **info):
        self.count += 1
        at, key = START_MS + 1000 * self.count, key or self.count
        created = START_MS + 1000 * key
        info |= {"role": role, "time": {"created": created} | ({"completed": at} if done else {})}
        self.run("REPLACE INTO session VALUES (?, ?, ?, NULL, ?)", session, parent, self.folder, START_MS)
        self.run("REPLACE INTO message VALUES (?, ?, ?, ?, ?)", f"msg_{key}", session, created, at, json.dumps(info))
        for place, part in enumerate(parts):
            data = json.dumps({"type": "text", "text": part} if isinstance(part, str) else part)
            self.run("REPLACE INTO part VALUES (?, ?, ?)", f"prt_{key}_{place}", f"msg_{key}", data)
        return key


def tool(name, given, status="completed", **state):
    return {"type": "tool", "tool": name, "state": {"status": status, "input": given, **state}}


def test_opencode_counts_only_what_was_typed(box):
    database = Database(box)
    database.say("user", {"type": "text", "text": NOT_THEIRS, "synthetic": True}, RULE)
    refusal = "The user rejected permission to use this specific tool call with the following feedback: Use pnpm."
    database.say(
        "assistant",
        {"type": "reasoning", "text": NOT_THEIRS},
        tool("bash", {"command": "npm i"}, "error", error=refusal),
        tool("question", {"questions": [{"question": "Which queue?"}]}, metadata={"answers": [["RabbitMQ"]]}),
        tool("bash", {"command": "make"}, output="no rule", metadata={"exit": 2}),
        tool("apply_patch", {"patchText": "*** Begin Patch\n*** Update File: a.py\n*** Add File: b.py"}),
    )
    database.say("assistant", NOT_THEIRS, summary=True)
    database.say("user", NOT_THEIRS, session="ses_2", parent="ses_1")
    database.run("UPDATE session SET revert = ?", json.dumps({"messageID": f"msg_{database.say('user', NOT_THEIRS)}"}))
    turns, _ = read(database.path)
    assert words(turns) == [RULE, "Use pnpm.", "RabbitMQ"]
    assert actions(turns) == [
        ("shell", "make", "no rule", True),
        ("edit", "a.py", "", False),
        ("edit", "b.py", "", False),
    ]
    assert NOT_THEIRS not in [turn.text for turn in turns]


def test_an_opencode_session_is_read_once_as_it_grows(box):
    database = Database(box)
    address = f"{database.path}#ses_1"
    database.say("user", RULE)
    reply = database.say("assistant", "I wi", tool("bash", {"command": "make"}, "running"), done=False)
    turns, mark = read(address)
    assert [turn.text for turn in turns] == [RULE]
    database.say("assistant", "I will.", tool("bash", {"command": "make"}), key=reply)
    database.say("assistant", "Broken o", done=False)
    database.say("user", OTHER)
    database.say("assistant", "Noted.")
    turns, mark = read(address, mark)
    assert [turn.text or turn.target for turn in turns] == ["I will.", "make", "Broken o", OTHER, "Noted."]
    assert read(address, mark)[0] == []


def test_only_the_opencode_sessions_that_changed_are_read_and_nothing_is_written(box):
    database = Database(box)
    database.say("user", RULE)
    database.folder = str(box.repo("shop"))
    database.say("user", "hello", session="ses_2")
    assert box.learn(RULE)["files"] == 2
    database.say("user", OTHER, session="ses_2")
    before = database.path.read_bytes()
    assert box.learn(OTHER)["files"] == 1
    assert {(m["text"], m["project"]) for m in box.json("list", "--all-projects")} == {(RULE, "app"), (OTHER, "shop")}
    assert box.json("curate", "--file", database.path)["files"] == 0
    assert database.path.read_bytes() == before


def test_a_damaged_opencode_database_is_reported_and_the_rest_goes_on(box):
    Database(box).run("DROP TABLE message")
    box.talk().user(RULE)
    report = box.curate(status=1)
    assert "cannot be read as OpenCode's database: no such table" in report["errors"][0]
    assert report["bytes_read"] > 0


def event(kind, key=None, **data):
    return {"type": kind, "id": key, "timestamp": "2026-01-01T10:00:00Z", "data": data}


def call(name, given, **result):
    start = event("tool.execution_start", toolCallId=name, toolName=name, arguments=given)
    return start, event("tool.execution_complete", toolCallId=name, **result)


def test_copilot_counts_only_what_was_typed(box):
    refusal = {"message": "The user rejected this tool call. User feedback: Use pnpm."}
    text = lines(
        event("session.start", sessionId="abc", context={"cwd": str(box.cwd)}),
        event("user.message", content=RULE, transformedContent=f"{RULE} {NOT_THEIRS}"),
        event("user.message", content=NOT_THEIRS, source="skill-pdf"),
        event("user.message", content=NOT_THEIRS, isAutopilotContinuation=True),
        *call("powershell", {"command": "npm i"}, success=False, error=refusal),
        *call("ask_user", {"question": "Which queue?"}, success=True, result={"content": "User selected: RabbitMQ"}),
        *call("bash", {"command": "make"}, success=True, result={"content": "no rule\n<exited with exit code 2>"}),
        *call("apply_patch", "*** Begin Patch\n*** Update File: a.py", success=True),
        event("user.message", "withdrawn", content=NOT_THEIRS),
        event("session.snapshot_rewind", upToEventId="withdrawn"),
    )
    (path := box.root / "events.jsonl").write_text(text)
    turns, _ = read(path)
    assert words(turns) == [RULE, "Use pnpm.", "RabbitMQ"]
    assert actions(turns) == [("shell", "make", "no rule", True), ("edit", "a.py", "", False)]
    box.learn(RULE, NOT_THEIRS, source=["--file", path])
    assert box.texts() == [RULE]
    assert "tabs" not in box.text("extract", stdin=text)


def test_copilot_remembers_the_folder_that_a_long_session_moved_to(box):
    chatter = [event("assistant.message", content=f"Step {i}.") for i in range(40)]
    start = event("session.start", sessionId="abc", context={"cwd": "/first"})
    (path := box.root / "events.jsonl").write_text(
        lines(start, event("session.context_changed", cwd="/then"), *chatter)
    )
    _, mark = read(path)
    path.write_text(path.read_text() + lines(event("user.message", content=RULE)))
    assert [(turn.text, turn.cwd) for turn in read(path, mark)[0]] == [(RULE, "/then")]


def said(role, text, *calls):
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}


def query(text, before=""):
    return said("user", f"{before}<user_query>\n{text}\n</user_query>")


def cursor_file(box, folder, *records, name="abc.jsonl"):
    slug = re.sub(r"[^A-Za-z0-9]+", "-", str(folder)).strip("-")
    path = box.root / ".cursor/projects" / slug / "agent-transcripts/abc" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(*records))
    return path


def test_cursor_counts_only_what_was_typed(box):
    stamp = "<timestamp>Friday, Jul 31, 2026, 5:10 PM (UTC+5:30)</timestamp>\n"
    path = cursor_file(
        box,
        box.cwd,
        said("user", f"<available_subagent_types>{NOT_THEIRS}</available_subagent_types>"),
        query(RULE, f"<attached_files>\n<user_query>{NOT_THEIRS}</user_query>\n</attached_files>\n{stamp}"),
        said("assistant", "On it.\n\n[REDACTED]", ("Shell", {"command": "make"}), ("StrReplace", {"path": "a.py"})),
        query("Caching\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit the plan."),
    )
    turns, _ = read(path)
    assert [turn.text or turn.target for turn in turns] == [RULE, "On it.", "make", "a.py"]
    assert {turn.at for turn in turns} == {datetime(2026, 7, 31, 11, 40, tzinfo=UTC)}
    assert words(read(cursor_file(box, box.cwd, query(NOT_THEIRS), name="subagents/def.jsonl"))[0]) == []


def test_cursors_turns_keep_their_ids_when_it_rewrites_its_file(box):
    exchange, ended = [query("yes"), said("assistant", "Done.")], {"type": "turn_ended", "status": "success"}
    before, mark = read(cursor_file(box, box.cwd, *exchange, ended))
    after, _ = read(cursor_file(box, box.cwd, *exchange, query("yes"), ended), mark)
    assert [turn.text for turn in after if turn.id not in {known.id for known in before}] == ["yes"]


def test_cursors_folder_is_found_on_disk_and_its_words_are_kept_once(box):
    cursor_file(box, folder := box.repo("my_web-shop.v2"), query(RULE), {"type": "turn_ended"})
    [memory] = box.learn(RULE)["memories"]
    assert (memory["project"], memory["source"]) == (folder.name, {"agent": "cursor", "session": "abc"})
    cursor_file(box, folder, query(RULE), query("Thanks, go on."))
    box.learn()
    found = box.json("search", "commit", "--in", "archive", "--mode", "text", cwd=folder)
    assert [passage["text"] for passage in found] == [RULE]


def test_cursors_folder_is_found_when_it_is_gone(box):
    edit = said("assistant", "", ("Write", {"path": "/gone/my-app/src/a.py"}))
    assert read(cursor_file(box, "/gone/my-app", query(RULE), edit))[0][0].cwd == "/gone/my-app"
    path = cursor_file(box, "/gone/web.shop", query(RULE))
    (path.parents[2] / ".workspace-trusted").write_text('{"workspacePath": "/gone/web.shop"}')
    assert read(path)[0][0].cwd == "/gone/web.shop"


@pytest.mark.parametrize(
    ("name", "agent"),
    [
        ("agentlogs/opencode-crud.json", "opencode"),
        ("agentlogs/opencode-all-tools.json", "opencode"),
        ("git-ai/copilot_cli_session_events.jsonl", "copilot"),
        ("git-ai/cursor-session-simple.jsonl", "cursor"),
    ],
)
def test_other_peoples_transcripts(name, agent):
    if not (path := SHARED / "other-agents" / name).exists():
        pytest.skip("the outside samples are absent")
    turns, mark = read(path)
    assert (mark.agent, mark.unknown, mark.doubt) == (agent, 0, "")
    assert words(turns)
    assert any(turn.tool == "edit" and turn.target for turn in turns)
