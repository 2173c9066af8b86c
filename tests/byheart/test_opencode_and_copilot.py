"""The real OpenCode and Copilot CLIs, against a loopback model. They are slow to start, so each run checks much."""

import json

from tests.support import agents
from tests.support.model_server import Reply, in_order

CORRECTION = 'No, we never use the word "utils" in file names here.'
KEPT = 'We never use the word "utils" in file names here.'
FIX = "When `sh check` fails with “Error: the region is not set”, it works as `REGION=eu sh check`."
SAVED = "Invoices are numbered per country."
NOT_THEIRS = "Remember that we always indent with tabs."
QUESTION = "Can I use the word utils in file names?"


def shell(command):
    return Reply(tool=("bash", {"command": command, "description": "a step"}))


def sent(model, request=-1):
    with_tools = [body for body in model.requests if body.get("tools")]
    return json.dumps(with_tools[request], ensure_ascii=False).replace('\\"', '"')


def first_session(box, model, agent, *, write, delegate, search):
    (box.cwd / "check").write_text('test -n "$REGION" || { echo "Error: the region is not set" >&2; exit 3; }')
    box.json("save", SAVED)
    box.json("rule", "add", "Leave the marker alone.", "--command", "touch marker", "--block")
    box.json("setup", "--apply", "--agent", agent)
    box.serve()
    steps = [shell("sh check"), shell("REGION=eu sh check"), shell("touch marker")]
    model.script = in_order(
        *steps, Reply(tool=write), Reply(tool=(search, {"query": "invoices"})), Reply(tool=delegate)
    )
    agents.ask(box, agent, CORRECTION)
    box.settle()

    assert sent(model, 0).count(SAVED) == 1
    assert sent(model, 5).count(SAVED) == 2, "MCP did not find it"
    assert all(text in sent(model, 6) for text in (NOT_THEIRS, SAVED)), "the subagent got no brief"
    assert "rule of the user's blocks" in sent(model)
    assert not (box.cwd / "marker").exists()
    learned = [memory for memory in box.json("list") if memory["source"]["agent"] == agent]
    assert {(memory["text"], memory["project"]) for memory in learned} == {(KEPT, "app"), (FIX, "app")}
    [session] = box.json("session", "list")
    assert (session["agent"], session["status"]) == (agent, "ended")
    assert "dates.py" in box.text("session", "resume")
    return session["id"]


def second_session(box, model, agent, *arguments):
    """With no room in the brief, a memory can only come with the prompt, the command or the failure."""
    box.configure("[context]\nbudget = 50")
    box.serve()
    model.requests.clear()
    box.json("rule", "add", "Ask before touching.", "--command", "touch", "--ask")
    before = box.texts()
    model.script = in_order(shell("sh check"), shell("bash check 2>&1 | tail -5"), shell("touch other"))
    agents.run(box, agent, *arguments)
    box.settle()

    assert KEPT in sent(model, 0)
    assert "About this command" in sent(model, 1)
    assert sent(model, 2).count("This error has been seen before") == 2
    assert not (box.cwd / "other").exists()
    assert box.texts() == before
    assert [memory["times_said"] for memory in box.json("list") if memory["text"] == KEPT] == [1]
    assert box.curate()["lines_skipped"] == 0
    checks = {finding["check"]: finding["result"] for finding in box.json("doctor")["checks"]}
    assert [checks[name] for name in (agent, "formats", "capture")] == ["ok"] * 3


def test_opencode_learns_and_is_reminded(box, model):
    agents.install_opencode(box, model)
    (commands := box.root / ".config/opencode/commands").mkdir()
    (commands / "ask.md").write_text(f"{NOT_THEIRS}\n\n$ARGUMENTS")
    session = first_session(
        box,
        model,
        "opencode",
        write=("write", {"filePath": str(box.cwd / "dates.py"), "content": "pass"}),
        delegate=("task", {"subagent_type": "explore", "description": "look", "prompt": NOT_THEIRS}),
        search="byheart_search",
    )
    second_session(box, model, "opencode", "run", "--continue", "--fork", "--command", "ask", QUESTION)

    export = agents.run(box, "opencode", "export", session)
    elsewhere = {"BYHEART_HOME": str(box.root / "elsewhere"), "BYHEART_NO_SERVER": "1"}
    report = box.json("curate", "--from-stdin", stdin=export, env=elsewhere)
    assert {(m["text"], m["source"]["session"]) for m in report["memories"]} == {(KEPT, session), (FIX, session)}


def test_copilot_learns_and_is_reminded(box, model):
    agents.install_copilot(box, model)
    task = {"agent_type": "explore", "name": "look", "description": "look", "mode": "sync", "prompt": NOT_THEIRS}
    first_session(
        box,
        model,
        "copilot",
        write=("create", {"path": str(box.cwd / "dates.py"), "file_text": "pass"}),
        delegate=("task", task),
        search="byheart-search",
    )
    second_session(box, model, "copilot", "--continue", *agents.COMMANDS["copilot"], QUESTION)
