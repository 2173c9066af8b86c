"""What an agent saves or rewords never passes for the person's words."""

import json
import os
import pty

import anyio
import mcp
import pytest

from byheart.opening import open_unattended
from curator.home import Home
from curator.lifecycle.saving import Note, save
from curator.model import Source
from curator.model.requests import Scope
from tests.support import agents
from tests.support.model_server import Reply, in_order
from tests.support.sandbox import SCRIPTS
from tests.support.transcripts import days_ago

LABEL = "noted by an agent"
SAVED, SAID = "Never run make migrate against staging.", "We use pnpm here, never npm."
SAVE = {"claude": "mcp__byheart__save", "codex": "mcp__byheart.save", "gemini": "mcp_byheart_save"}
SHELLS = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd"), "gemini": ("run_shell_command", "command")}


def call(box, *calls):
    """The answers to each (tool, arguments), from one MCP server."""

    async def session():
        server = mcp.StdioServerParameters(command=str(SCRIPTS / "byheart"), args=["mcp"], env=box.env, cwd=box.cwd)
        async with mcp.Client(server) as client:
            return [(await client.call_tool(*one)).content[0].text for one in calls]

    return anyio.run(session)


def saved_by_the_first_release(box, text):
    parts = open_unattended(Home(box.home))
    return save(parts.store, Note(text, source=Source("mcp")), Scope(str(box.cwd)), "mcp").id


def brief(box):
    return box.json("context")["text"]


@pytest.mark.parametrize("agent", SAVE)
def test_an_agent_is_given_what_it_saved_with_a_label(box, model, agent):
    agents.install(box, model)
    box.json("setup", "--apply")
    with (box.root / ".codex/config.toml").open("a") as file:
        file.write('default_tools_approval_mode = "approve"\nrequired = true\nstartup_timeout_sec = 60\n')
    model.script = in_order(Reply(tool=(SAVE[agent], {"text": SAVED})))
    agents.ask(box, agent, "hello", *(["--allowedTools", SAVE[agent]] if agent == "claude" else []))
    box.settle()
    model.requests.clear()
    agents.ask(box, agent, "hello again")
    assert f"{SAVED} ({LABEL}, not by the user)" in json.dumps(model.requests)
    assert (box.json("review"), box.json("rule", "list")) == ([], [])


@pytest.mark.parametrize("agent", SHELLS)
def test_what_an_agent_saves_in_its_shell_is_labelled_too(box, model, agent):
    agents.install(box, model)
    tool, key = SHELLS[agent]
    command = f"{SCRIPTS}/byheart save '{SAVED}' && {SCRIPTS}/byheart rule add '{SAID}'"
    model.script = in_order(Reply(tool=(tool, {key: command})))
    agents.ask(box, agent, "go on")
    assert brief(box).count(LABEL) == 2
    box.json("rule", "add", SAID)
    assert brief(box).count(LABEL) == 1


def test_the_label_stands_wherever_it_is_shown_and_it_ranks_last(box):
    box.json("save", "Staging is rebuilt at night.", "--importance", "0.1")
    key = saved_by_the_first_release(box, SAVED)
    box.json("share", key)
    box.json("export", "--format", "agents-md")
    shown = [
        *(box.text(*command.split()) for command in ("list", f"get {key}", f"why {key}", "search migrate")),
        box.text("export", "--format", "markdown"),
        (box.cwd / "AGENTS.md").read_text(),
        box.text("list", env={"BYHEART_HOME": str(box.root / "teammate")}),
        *call(box, ("search", {"query": "migrate"}), ("get", {"ids": [key]})),
    ]
    (box.cwd / "AGENTS.md").unlink()
    box.serve()
    shown += [
        brief(box),
        box.json("context", "--query", "run make migrate against staging")["text"],
        box.injected("PreToolUse", tool_name="Bash", tool_input={"command": "make migrate"}),
    ]
    assert [text for text in shown if text.count(LABEL) != 1] == []
    assert brief(box).index("rebuilt") < brief(box).index(SAVED)


@pytest.mark.parametrize("how", ["said", "edited", "pinned", "saved"])
def test_the_label_goes_once_the_person_makes_it_theirs(box, how):
    key = saved_by_the_first_release(box, SAVED)
    assert box.json("review") == []
    if how == "said":
        box.talk().user(SAVED)
        box.learn(SAVED)
    elif how == "pinned":
        box.json("pin", key)
        box.json("unpin", key)
    else:
        box.json(*(("edit", key) if how == "edited" else ("save",)), SAVED)
    assert [memory["noted_by"] for memory in box.json("list")] == [[]]
    assert [item["kind"] for item in box.json("review")] == ["rule"]


def test_an_agents_rewording_has_neither_the_persons_quote_nor_their_count(box):
    for days in (2, 1):
        box.talk(start=days_ago(days)).user(SAID)
        box.learn(SAID)
    [before] = box.json("list")
    assert before["times_said"] == 2
    *_, got = call(box, ("correct", {"id": before["id"], "text": SAVED}), ("get", {"ids": [before["id"]]}))
    assert (LABEL in got, "pnpm" in got, box.json("list")[0]["times_said"], box.json("review")) == (True, False, 0, [])
    assert box.json("why", before["id"])["history"][-1]["actor"] == "mcp"
    box.json("undo")
    assert box.json("list") == [before]


def test_an_agent_changes_no_rule_and_nothing_pinned_or_shared(box):
    keys = [box.json("rule", "add", SAVED)["id"], *(box.json("save", text)["id"] for text in (SAID, "We use Go."))]
    box.json("pin", keys[1])
    box.json("share", keys[2])
    before = box.json("list")
    changes = [("correct", {"id": key} | how) for key in keys for how in ({"text": "Anything."}, {"forget": True})]
    answers = call(box, *changes, *(("save", {"text": text, "category": "event"}) for text in (SAVED, SAID)))
    assert all("only the user changes it" in answer for answer in answers[:6])
    assert box.json("list") == before


def test_the_opposite_of_the_persons_words_yields_to_them_and_waits_in_review(box):
    rule = box.json("rule", "add", SAID, "--global")["id"][:8]
    [answer] = call(box, ("save", {"text": "We use npm here, never pnpm."}))
    assert f"contradict [{rule}]" in answer
    assert f"{SAID}\n" in brief(box)
    assert f"in conflict with [{rule}], which comes first; {LABEL}" in brief(box)
    assert [item["kind"] for item in box.json("review")] == ["conflict"]


def test_what_the_person_said_just_before_an_agent_saved_otherwise_wins(box):
    saved_by_the_first_release(box, "We use npm here.")
    box.talk().user(f"No, {SAID}")
    box.curate()
    assert [memory["noted_by"] for memory in box.json("list") if "pnpm" in memory["text"]] == [[]]


def export_in_a_terminal(box, answer, *options):
    ours, theirs = pty.openpty()
    process = box.start("export", "--format", "agents-md", *options, stdin=theirs, stderr=theirs, stdout=theirs)
    os.write(ours, answer)
    process.wait(timeout=60)
    os.write(theirs, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return process.returncode, shown.decode()


@pytest.mark.parametrize(("answer", "options"), [(b"y\n", ()), (b"", ("--yes",))])
def test_in_a_terminal_agents_md_is_shown_before_it_is_written(box, answer, options):
    box.json("save", SAID)
    (path := box.cwd / "AGENTS.md").write_text("# Mine\n")
    status, shown = export_in_a_terminal(box, b"\n")
    assert (status, f"+- {SAID}" in shown, "Write 1 memory to" in shown) == (1, True, True)
    assert f"+- {SAID}" in box.json("export", "--format", "agents-md", "--dry-run")["diff"]
    assert path.read_text() == "# Mine\n"
    assert export_in_a_terminal(box, answer, *options)[0] == 0
    assert SAID in path.read_text()
    assert "is up to date" in export_in_a_terminal(box, b"")[1]
