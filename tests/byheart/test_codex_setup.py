"""Codex's settings, checked by the real Codex, and which variables reach the MCP server there and in Gemini CLI."""

import json
import subprocess
import tomllib

import pytest

from tests.support import agents
from tests.support.model_server import Reply, in_order
from tests.support.sandbox import AGENTS, SCRIPTS

RULE = "Never commit directly to main."
MINE = '[[hooks.Stop]] # mine\n[[hooks.Stop.hooks]]\ntype = "command"\ncommand = "true"\n'
LAYOUTS = {
    "tables": MINE,
    "apart": f'{MINE}\n[tui]\nx = 1\n\n[hooks.state."a:stop:0:0"]\ntrusted_hash = "sha256:0"\n',
    "split": f"{MINE}\n[tui]\nx = 1\n\n{MINE}",
    "arrays": '[hooks]\nStop = [{ hooks = [{ type = "command", command = "true" }] }]\n',
    "dotted": 'hooks.Stop = [{ hooks = [{ type = "command", command = "true" }] }]\n',
    "inline": 'hooks = { Stop = [{ hooks = [{ type = "command", command = "true" }] }] }\n',
    "windows": MINE.replace("\n", "\r\n"),
}
SAVE = {"codex": "mcp__byheart.save", "gemini": "mcp_byheart_save"}


@pytest.fixture
def config(box):
    (box.root / ".codex").mkdir()
    return box.root / ".codex/config.toml"


def set_up(box, option="--apply", **options):
    return box.json("setup", option, "--agent", "codex", **options)["edits"]


def commands(settings, event):
    return [hook["command"] for group in settings["hooks"][event] for hook in group["hooks"]]


def set_up_as_the_first_release_did(config):
    hook = {"type": "command", "command": f"{SCRIPTS}/byheart-hook SessionEnd --agent codex", "timeout": 10}
    config.with_name("hooks.json").write_text(json.dumps({"hooks": {"SessionEnd": [{"hooks": [hook]}]}}, indent=2))
    with config.open("a") as file:
        file.write(f'\n[mcp_servers.byheart]\ncommand = "{SCRIPTS}/byheart"\nargs = ["mcp"]\n')


@pytest.mark.parametrize("theirs", ["", MINE], ids=["hooks.json", "config.toml"])
def test_after_an_upgrade_codex_gets_its_brief_once_and_warns_of_nothing(box, model, config, theirs):
    def run():
        options = {"cwd": box.cwd, "env": box.env, "stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        said = subprocess.run([AGENTS / "codex", *agents.COMMANDS["codex"], "hi"], timeout=180, check=True, **options)
        return [warning for warning in ("clamping", "hooks from both", "failed to parse") if warning in said.stderr]

    agents.install(box, model)
    config.write_text(config.read_text() + theirs)
    set_up_as_the_first_release_did(config)
    assert run() == (["clamping", "hooks from both"] if theirs else ["clamping"])
    box.json("save", RULE)
    set_up(box)
    assert run() == []
    assert json.dumps(model.requests[-1]).count(RULE) == 1


@pytest.mark.parametrize("layout", LAYOUTS)
def test_hooks_join_the_users_own_in_config_toml_and_leave_again(box, config, layout):
    config.write_bytes(LAYOUTS[layout].encode())
    theirs = tomllib.loads(LAYOUTS[layout])
    set_up(box)
    settings = tomllib.loads(config.read_text())
    assert commands(settings, "Stop") == [*commands(theirs, "Stop"), f"{SCRIPTS}/byheart-hook Stop --agent codex"]
    assert settings["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3
    assert settings["hooks"]["PreToolUse"][0]["matcher"] == "Bash"
    assert not config.with_name("hooks.json").exists()
    assert not any(edit["diff"] for edit in set_up(box))
    config.write_bytes(config.read_bytes().replace(bytes(SCRIPTS), b"/gone"))
    set_up(box)
    assert tomllib.loads(config.read_text()) == settings
    set_up(box, "--remove")
    assert tomllib.loads(config.read_text()) == theirs
    if layout in ("tables", "apart", "windows"):
        assert config.read_bytes() == LAYOUTS[layout].encode()


def test_codexs_notes_on_trust_are_no_hooks(box, config):
    config.write_text('[hooks.state."a:stop:0:0"]\ntrusted_hash = "sha256:0"\n')
    set_up(box)
    assert list(tomllib.loads(config.read_text())["hooks"]) == ["state"]
    assert len(commands(json.loads(config.with_name("hooks.json").read_text()), "Stop")) == 1


def test_what_the_user_added_to_the_mcp_entry_stays(box, config):
    config.write_text(
        '[mcp_servers.byheart]\ncommand = "old"\nenv_vars = ["MINE"]\n[mcp_servers.byheart.env]\nA = "b"\n'
    )
    set_up(box)
    entry = tomllib.loads(config.read_text())["mcp_servers"]["byheart"]
    assert (entry["command"], entry["args"], entry["env"]) == (f"{SCRIPTS}/byheart", ["mcp"], {"A": "b"})
    assert entry["env_vars"][:3] == ["MINE", "BYHEART_HOME", "BYHEART_OTR"]


def save_through(box, model, agent):
    """Gives what the model was last sent, which has the tool's answer."""
    agents.install(box, model)
    box.json("setup", "--apply", "--agent", agent)
    if agent == "codex":  # Or it would refuse a tool that it cannot ask about, and not wait for a slow server.
        with (box.root / ".codex/config.toml").open("a") as file:
            file.write('default_tools_approval_mode = "approve"\nrequired = true\nstartup_timeout_sec = 60\n')
    model.script = in_order(Reply(tool=(SAVE[agent], {"text": RULE})))
    agents.ask(box, agent, "hello")
    return json.dumps(model.requests[-1])


@pytest.mark.parametrize("agent", SAVE)
def test_off_the_record_reaches_the_mcp_server(box, model, agent):
    box.env["BYHEART_OTR"] = "1"
    assert "This is off the record" in save_through(box, model, agent)
    assert box.texts("--status", "all") == []


@pytest.mark.parametrize("agent", SAVE)
def test_the_mcp_server_saves_to_an_encrypted_store_in_another_home(box, model, agent):
    box.home = box.root / "elsewhere"
    box.env |= {"BYHEART_HOME": str(box.home), "BYHEART_KEY": "a dummy passphrase for tests"}
    box.json("save", "We deploy on Tuesdays.")
    box.json("encrypt")
    save_through(box, model, agent)
    assert box.texts("--status", "all") == [RULE, "We deploy on Tuesdays."]
    assert not (box.root / ".byheart").exists()
