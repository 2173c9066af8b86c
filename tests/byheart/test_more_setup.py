"""Setting up OpenCode, Copilot CLI and Cursor. Cursor cannot be run without an account, so its side is played here."""

import json
import subprocess

import anyio
import mcp
import pytest

RULE = "Never commit directly to main."
THEIRS = {
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "stop": [{"command": "say done"}\n    ]\n  }\n}\n',
    ".cursor/mcp.json": '{\n  "mcpServers": {\n    "mine": {"command": "mine"}\n  }\n}\n',
    ".copilot/mcp-config.json": '{\n  "mcpServers": {\n    "mine": {"command": "mine"}\n  }\n}\n',
    ".config/opencode/opencode.json": '{\n  // mine\n  "theme": "dark"\n}\n',
}
OWN = (".copilot/hooks/byheart.json", ".config/opencode/plugins/byheart.js")
THE_THREE = ("--agent", "opencode", "--agent", "copilot", "--agent", "cursor")


def write(box, name, text):
    (box.root / name).parent.mkdir(parents=True, exist_ok=True)
    (box.root / name).write_text(text)


def results(box):
    return {c["result"] for c in box.json("doctor")["checks"] if c["check"] in THE_THREE}


def as_cursor(box, event, **fields):
    """Run the hook that setup wrote, from the folder and with the fields that Cursor's manual gives."""
    [hook] = json.loads((box.root / ".cursor/hooks.json").read_text())["hooks"][event]
    common = {"conversation_id": "abc", "cursor_version": "3.0", "workspace_roots": [str(box.cwd)], "cwd": ""}
    payload = json.dumps(common | {"hook_event_name": event} | fields)
    options = {"env": box.env, "cwd": box.root / ".cursor", "capture_output": True, "text": True, "check": True}
    return json.loads(subprocess.run(hook["command"], shell=True, input=payload, **options).stdout or "{}")


def test_setup_merges_once_and_remove_gives_each_file_back(box):
    for name, text in THEIRS.items():
        write(box, name, text)
    assert results(box) == {"warning"}
    assert all(edit["diff"] for edit in box.json("setup", "--apply", *THE_THREE)["edits"])
    assert not any(edit["diff"] for edit in box.json("setup", "--apply", *THE_THREE)["edits"])
    assert results(box) == {"ok"}
    box.json("setup", "--remove", *THE_THREE)
    assert {name: (box.root / name).read_text() for name in THEIRS} == THEIRS
    assert not any((box.root / name).exists() for name in OWN)


@pytest.mark.parametrize("name", OWN)
def test_someone_elses_file_of_the_same_name_is_left_alone(box, name):
    write(box, name, "mine")
    box.json("setup", "--apply", *THE_THREE, status=1)
    box.json("setup", "--remove", *THE_THREE)
    assert (box.root / name).read_text() == "mine"
    assert not (box.root / ".cursor/hooks.json").exists()


def test_cursors_hooks_brief_block_and_capture(box):
    box.json("save", RULE)
    box.json("save", "On NoRegionError, set AWS_DEFAULT_REGION.", "--category", "case")
    box.json("rule", "add", "No forced pushes.", "--command", "git push --force", "--block")
    box.json("setup", "--apply", "--agent", "cursor")
    box.serve()
    assert RULE in as_cursor(box, "beforeSubmitPrompt", prompt="Can I commit directly to main?")["additional_context"]
    assert RULE in as_cursor(box, "sessionStart")["additional_context"]
    denial = as_cursor(box, "preToolUse", tool_name="Shell", tool_input={"command": "git push --force"})
    assert (denial["permission"], "No forced pushes." in denial["agent_message"]) == ("deny", True)
    assert as_cursor(box, "preToolUse", tool_name="Shell", tool_input={"command": "git commit"}) == {}
    for status in (0, 1):
        reply = as_cursor(box, "postToolUse", tool_output=json.dumps({"output": "\nNoRegionError", "exitCode": status}))
        assert ("AWS_DEFAULT_REGION" in str(reply)) == bool(status)
    as_cursor(box, "sessionEnd")
    box.settle()
    assert [(s["agent"], s["project"], s["status"]) for s in box.json("session", "list")] == [
        ("cursor", "app", "ended")
    ]


def test_claude_codes_hooks_serve_cursor_until_it_has_its_own(box):
    box.json("save", RULE)
    box.serve()
    fields = {"cursor_version": "3.0", "workspace_roots": [str(box.cwd)], "cwd": "", "prompt": "Commit to main?"}
    assert RULE in box.hook("SubagentStart", "--agent", "claude-code", **fields)["additional_context"]
    box.json("setup", "--apply", "--agent", "cursor")
    assert box.hook("SubagentStart", "--agent", "claude-code", **fields) == {}


def test_what_the_user_added_to_the_mcp_entry_stays(box):
    (path := box.root / ".cursor/mcp.json").parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"mcpServers": {"byheart": {"command": "old", "env": {"BYHEART_HOME": "/m"}, "x": 1}}}))
    box.json("setup", "--apply", "--agent", "cursor")
    entry = json.loads(path.read_text())["mcpServers"]["byheart"]
    assert (entry["env"]["BYHEART_HOME"], entry["x"], entry["args"]) == ("/m", 1, ["mcp"])


def test_cursors_mcp_server_works_in_the_workspace(box):
    box.json("setup", "--apply", "--agent", "cursor")
    text = (box.root / ".cursor/mcp.json").read_text().replace("${workspaceFolder}", str(box.cwd))
    entry = json.loads(text)["mcpServers"]["byheart"]

    async def save():
        server = mcp.StdioServerParameters(**entry | {"env": box.env | entry["env"]}, cwd=box.root)
        async with mcp.Client(server) as client:
            await client.call_tool("save", {"text": RULE})

    anyio.run(save)
    assert [memory["project"] for memory in box.json("list", "--all-projects")] == ["app"]
