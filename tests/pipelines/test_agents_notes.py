"""What one agent noted for itself reaches the others, and never itself."""

import json
import re

import anyio
import mcp
import pytest

from tests.support.sandbox import SCRIPTS

PORT, QUEUE = "The staging database is on port 6432.", "The job queue is RabbitMQ."


@pytest.fixture(autouse=True)
def without_vectors(box):
    box.configure('[embeddings]\nprovider = "none"')
    box.env["BYHEART_NO_SERVER"] = "1"


def claude_notes(box, text, folder=None, name="note.md", front="name: A note\ntype: project"):
    path = box.root / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder or box.cwd)) / "memory" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{front}\n---\n{text}\n" if front else text)
    return path


def codex_notes(box, text, folder=None):
    (memories := box.root / ".codex/memories").mkdir(parents=True, exist_ok=True)
    (memories / "MEMORY.md").write_text(
        f"# Task Group: Jobs\n\nscope: Background work.\napplies_to: cwd={folder or box.cwd} and its worktrees; "
        "reuse_rule=safe here\n\n## Task 1: Add a job, success\n\n### rollout_summary_files\n\n"
        "- rollout_summaries/a.md (cwd=/elsewhere, thread_id=t1)\n\n### keywords\n\n- jobs, queue\n\n"
        f"## Reusable knowledge\n\n- {text} [Task 1][Task 2]\n"
    )
    (memories / "raw_memories.md").write_text("- A draft that is not read.")
    return memories


def projects(box):
    return {memory["text"]: memory["project"] for memory in box.json("list", "--all-projects")}


def test_each_folder_of_notes_goes_to_its_own_project(box):
    claude_notes(box, PORT, box.repo("my_shop.v2"))
    claude_notes(box, QUEUE, box.root / "work/app-old")
    index = "# Memory\n- [A note](note.md) — never the port\n- Releases are cut on Mondays.\n"
    claude_notes(box, index, name="MEMORY.md", front="")
    elsewhere = claude_notes(box, "It was moved.", "/Users/kim/the-blog").parents[1]
    (elsewhere / "s.jsonl").write_text("bad\n" + json.dumps({"cwd": "/Users/kim/the-blog/posts"}))
    assert "app-old" in box.json("import", box.root / ".claude")["warnings"][0]
    expected = {
        PORT: "my_shop.v2",
        QUEUE: "app-old",
        "Releases are cut on Mondays.": "app",
        "It was moved.": "the-blog",
    }
    assert projects(box) == expected
    assert box.curate()["notes"]["added"] == 0


def test_notes_reach_the_other_agents_with_a_label_and_not_their_own(box):
    claude_notes(box, PORT, front="name: A note\ntype: feedback\nrule: true\npinned: true")
    (codex_notes(box, QUEUE) / "memory_summary.md").write_text(
        "v1\n\n## User preferences\n- Answers are to be short.\n\n## What's in Memory\n### app\n- Jobs: queue\n"
    )
    assert PORT in box.text("curate", "--auto", "--dry-run") and box.texts() == []
    box.curate()
    assert projects(box) == {PORT: "app", f"Jobs: {QUEUE}": "app", "Answers are to be short.": None}

    def given(agent, event="SubagentStart", **fields):
        text = str(box.hook(event, "--agent", agent, session_id=agent + event, **fields))
        return [f"noted by {name}, not by the user" in text for name in ("claude-code", "codex")]

    assert [given(agent) for agent in ("claude-code", "codex", "gemini")] == [
        [False, True],
        [True, False],
        [True, True],
    ]
    prompt = "which port is the staging database on?"
    assert [given(agent, "UserPromptSubmit", prompt=prompt)[0] for agent in ("claude-code", "codex")] == [False, True]
    assert box.json("rule", "list") == []
    assert box.json("export", "--format", "agents-md")["memories"] == 0

    async def search():
        server = mcp.StdioServerParameters(command=str(SCRIPTS / "byheart"), args=["mcp"], env=box.env, cwd=box.cwd)
        async with mcp.Client(server, client_info=mcp.Implementation(name="codex-mcp-client", version="1")) as client:
            return (await client.call_tool("search", {"query": "staging queue"})).content[0].text

    found = anyio.run(search)
    assert "noted by claude-code" in found and QUEUE not in found


def test_notes_follow_their_files_and_are_not_what_undo_reverts(box):
    box.json("save", "Mine.")
    note = claude_notes(box, PORT)
    box.curate()
    assert box.curate()["notes"] is None
    claude_notes(box, QUEUE)
    assert box.curate()["notes"]["replaced"] == 1
    box.json("undo")
    assert box.texts() == [QUEUE]
    note.unlink()
    box.curate()
    assert box.texts() == []
    claude_notes(box, PORT)
    box.json("forget", box.curate()["notes"]["memories"][0]["id"])
    claude_notes(box, "The staging database listens on 6432.")
    box.curate()
    assert box.texts() == []


def test_private_folders_and_sessions_are_left_out_and_it_can_be_switched_off(box):
    box.configure(f'[privacy]\nexclude = ["{box.root}/work/secret*", "/gone/client"]')
    claude_notes(box, PORT, box.repo("secret"))
    claude_notes(box, PORT, "/gone/client/api")
    (codex_notes(box, QUEUE, box.repo("secret")) / "memory_summary.md").write_text("v1\n## User Profile\nOn a secret.")
    box.hook("UserPromptSubmit", session_id="hush", prompt="this is off the record")
    claude_notes(box, PORT, front="name: A note\ntype: project\noriginSessionId: hush")
    claude_notes(box, "\0\1\2", name="binary.md", front="")
    assert len(box.curate()["notes"]["skipped"]) == 6
    assert (box.texts(), box.json("project", "list")) == ([], [])
    box.json("config", "set", "imports.agent_notes", "false")
    claude_notes(box, QUEUE)
    assert box.curate()["notes"] is None


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("/gone/My Drive/com~apple/shop", ["shop"]),
        ("/gone/shop plus local worktrees under /gone/trees/*", ["shop"]),
        ("`/gone/api`, `/gone/web`", ["api", "web"]),
        ("/gone/.codex/worktrees/16/app", ["app"]),
        ("any checkout", ["elsewhere"]),
    ],
)
def test_codexs_notes_go_to_the_folders_that_they_apply_to(box, folder, expected):
    path = codex_notes(box, QUEUE) / "MEMORY.md"
    path.write_text(re.sub("(?<=applies_to: cwd=)[^;]*", folder, path.read_text()))
    assert [m["project"] for m in box.json("import", box.root / ".codex", "--dry-run")["memories"]] == expected


def test_the_background_worker_reads_them(box):
    claude_notes(box, PORT)
    box.hook("Stop")
    box.settle()
    assert box.texts() == [PORT]
