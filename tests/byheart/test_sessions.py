import pytest

RULE = "Never commit directly to main."


def test_a_transferred_session_is_taken_up_by_the_next(box):
    first = box.json("session", "start", "--agent", "codex", "--intent", "auth")["id"]
    box.json(
        "session",
        "end",
        first[:8],
        "--status",
        "transferred",
        "--summary",
        "Half done.",
        "--working-state",
        "Add biometrics.",
    )
    assert box.json("session", "start", "--agent", "gemini")["parent"] == first
    assert box.json("session", "resume")["working_state"] == "Add biometrics."
    assert "Add biometrics." in box.json("context")["text"]
    assert box.json("session", "end-active")["agent"] == "gemini"
    assert box.json("session", "end-active") is None
    assert box.json("get", f"byheart://sessions/{first}")["status"] == "transferred"


def test_hooks_track_two_sessions_at_once_and_each_gets_a_working_state(box):
    talk = box.talk(name="one").user("Add CSV export to the orders page").edit("src/export.py")
    talk.assistant("The export works for small files. Streaming is still to do.")
    for event, session in (("SessionStart", "one"), ("SessionStart", "two"), ("SessionEnd", "one")):
        box.hook(event, session_id=session)
    box.settle()
    found = {session["id"]: session for session in box.json("session", "list")}
    assert (found["one"]["status"], found["two"]["status"]) == ("ended", "active")
    assert found["one"]["summary"] == "The export works for small files."
    assert found["one"]["working_state"].splitlines() == [
        "Goal: Add CSV export to the orders page",
        "Files touched: src/export.py",
        "Left: Streaming is still to do.",
    ]


def test_a_handoff_keeps_other_sections_and_every_version(box):
    box.json("handoff", "set", "--goal", "Ship export", "--next", "Streaming")
    assert box.json("handoff", "set", "--from-stdin", stdin="## Next\nDocs")["sections"] == {
        "goal": "Ship export",
        "next": "Docs",
    }
    assert box.json("handoff", "restore", 1)["sections"]["next"] == "Streaming"
    assert [version["version"] for version in box.json("handoff", "history")] == [3, 2, 1]
    box.json("save", RULE)
    box.json("handoff", "set", "--notes", "word " * 3000)
    brief = box.json("context")
    assert brief["tokens"] <= 800
    assert brief["text"].index("Ship export") < brief["text"].index(RULE)


@pytest.mark.parametrize("way", ["variable", "phrase", "path"])
def test_off_the_record_reads_memory_and_keeps_nothing(box, way):
    box.json("save", "Invoices are numbered per country.")
    talk = box.talk(name="s1").user(RULE).run("ls")
    if way == "phrase":
        talk.user("by the way, this is off the record")
    if way == "path":
        box.configure('[privacy]\nexclude = ["~/work/app"]')
    assert "Invoices" in box.injected("SessionStart", env={"BYHEART_OTR": str(int(way == "variable"))})
    box.settle()
    box.curate("--reset-watermark")
    assert box.texts() == ["Invoices are numbered per country."]
    assert not any(session["summary"] for session in box.json("session", "list"))
