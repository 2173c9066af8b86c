"""The real CLIs, against a loopback model."""

import json

import anyio
import mcp
import pytest

from curator.language.text import count_tokens
from tests.support import agents
from tests.support.model_server import Reply, in_order
from tests.support.sandbox import ROOT, SCRIPTS

CORRECTION = "No, we never use the word utils in file names here."
KEPT = "We never use the word utils in file names here."
SHELLS = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd"), "gemini": ("run_shell_command", "command")}


@pytest.fixture
def connected(box, model):
    agents.install(box, model)
    box.json("setup", "--apply")


def test_a_correction_typed_in_claude_code_reaches_all_three(box, model, connected):
    agents.ask(box, "claude", CORRECTION)
    box.settle()
    for agent in SHELLS:
        model.requests.clear()
        agents.ask(box, agent, "add a module for dates")
        assert KEPT in json.dumps(model.requests), agent
    box.settle()
    [memory] = box.json("list")
    assert len(box.json("why", memory["id"])["evidence"]) == 1, "injected text was learned again"


@pytest.mark.parametrize("agent", SHELLS)
def test_each_agents_own_transcript_gives_the_words_and_the_fix(box, model, agent):
    agents.install(box, model)
    (box.cwd / "check").write_text('test -n "$REGION" || { echo "Error: the region is not set" >&2; exit 3; }')
    tool, key = SHELLS[agent]
    model.script = in_order(*(Reply(tool=(tool, {key: command})) for command in ("sh check", "REGION=eu sh check")))
    agents.ask(box, agent, CORRECTION)
    report = box.curate()
    assert box.texts() == [
        KEPT,
        "When `sh check` fails with “Error: the region is not set”, it works as `REGION=eu sh check`.",
    ]
    assert {(m["project"], m["source"]["agent"][:5]) for m in report["memories"]} == {("app", agent[:5])}
    assert (report["lines_skipped"], report["warnings"]) == (0, [])


@pytest.mark.parametrize("agent", SHELLS)
def test_a_command_that_asks_first_is_not_run_with_nobody_there(box, model, connected, agent):
    box.json("rule", "add", "Ask before marking.", "--command", "touch marker", "--ask")
    box.serve()
    tool, key = SHELLS[agent]
    model.script = in_order(*(Reply(tool=(tool, {key: f"env touch {name}"})) for name in ("other", "marker")))
    agents.ask(box, agent, "go on")
    assert [(box.cwd / name).exists() for name in ("other", "marker")] == [True, False]


@pytest.mark.parametrize("agent", SHELLS)
def test_a_known_error_gets_its_fix_behind_a_pipe(box, model, connected, agent):
    box.configure("[context]\nbudget = 50")
    (box.cwd / "check").write_text('echo "Error: the region is not set" >&2; exit 3')
    box.talk().run("sh check", "Error: the region is not set", failed=True).run("REGION=eu sh check")
    box.curate()
    box.serve()
    tool, key = SHELLS[agent]
    model.script = in_order(Reply(tool=(tool, {key: "sh check 2>&1 | tail -5"})))
    agents.ask(box, agent, "go on")
    assert "This error has been seen before" in json.dumps(model.requests)


def test_the_plugin_works_alone_and_stands_down_beside_setup(box, model):
    box.json("save", KEPT)
    for _ in ("plugin", "plugin and setup"):
        agents.ask(box, "claude", "hello", "--plugin-dir", ROOT)
        assert json.dumps(model.requests[-1]).count(KEPT) == 1
        box.json("setup", "--apply")


def test_mcp_offers_few_small_tools_that_work(box):
    async def session():
        server = mcp.StdioServerParameters(command=str(SCRIPTS / "byheart"), args=["mcp"], env=box.env, cwd=box.cwd)
        async with mcp.Client(server) as client:

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).content[0].text

            tools = (await client.list_tools()).tools
            assert len(tools) <= 6
            assert count_tokens("".join(tool.model_dump_json(exclude_none=True) for tool in tools)) < 1200
            key = (await call("save", text=KEPT))[-9:-1]
            assert key in await call("search", query="utils")
            await call("correct", id=key, text="No helpers either.")
            assert "No helpers either." in await call("get", ids=[key])
            await call("correct", id=key, forget=True)
            assert await call("search", query="helpers") == "Nothing found."
            await call("handoff", sections={"next": "Streaming"})
            assert "Streaming" in await call("handoff")
            assert "There is no memory or passage" in await call("get", ids=["zzz"])

    anyio.run(session)
