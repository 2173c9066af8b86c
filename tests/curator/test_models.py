import json
import os
import time
from unittest import mock

import pytest
from msgspec.structs import replace

from curator.config import JudgeConfig
from curator.errors import JudgeUnavailable
from curator.judge.models.choose import model_for, model_id
from curator.judge.models.model import Question, Transient
from curator.judge.models.prices import charge, price
from tests.support import agents, llama
from tests.support.loopback import Loopback
from tests.support.model_server import Reply, judging, operation

SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string", "enum": ["Paris", "Rome"]}},
    "required": ["city"],
    "additionalProperties": False,
}
PARIS = {"city": "Paris"}
QUESTION = Question("judge", "", "OUR-SYSTEM-PROMPT", "What is the capital of France?", SCHEMA, 16000)
CLIS = ["claude", "codex", "gemini"]


@pytest.fixture
def ask(box, model):
    """Asks a judge's model, as a user who has signed in to everything."""
    agents.install(box, model)
    box.env["OPENAI_BASE_URL"] = f"{model.url}/v1"
    model.script = answer_paris

    def ask(judge, settings=None, **fields):
        config = JudgeConfig(**{"name": judge, "timeout_seconds": 90} | (settings or {}))
        with mock.patch.dict(os.environ, box.env, clear=True):
            return model_for(config).ask(replace(QUESTION, model=model_id(config), **fields))

    return ask


def answer_paris(body):
    if "StructuredOutput" in tools_in(body):
        return Reply(tool=("StructuredOutput", PARIS))
    return Reply(json.dumps(PARIS))


def tools_in(body):
    """Codex may offer tools among its input, and Gemini CLI groups them."""
    offered = [tool for part in (body, *body.get("input", ())) for tool in part.get("tools", ())]
    return [one.get("name", one) for tool in offered for one in tool.get("functionDeclarations", [tool]) if one]


def customise(box):
    """Hooks and MCP servers that leave a mark in ~/ran, and instructions and skills that all say PRIVATE."""
    (ran := box.root / "ran").mkdir()
    hook = [{"hooks": [{"type": "command", "command": f"touch {ran}/hook"}]}]
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [f"{ran}/mcp"]}}}
    hooks = {"hooks": {"SessionStart": hook}}
    gemini, codex = box.root / ".gemini/settings.json", box.root / ".codex/config.toml"
    gemini.write_text("// mine\n" + json.dumps(json.loads(gemini.read_text()) | hooks | servers))
    codex.write_text(
        f'notify = ["touch", "{ran}/notify"]\ndeveloper_instructions = "PRIVATE"\n{codex.read_text()}'
        f'[mcp_servers.mine]\ncommand = "touch"\nargs = ["{ran}/mcp"]\n'
    )
    (box.root / ".codex/hooks.json").write_text(json.dumps(hooks))
    (box.root / ".claude/settings.json").write_text(json.dumps(hooks))
    (box.root / ".claude.json").write_text(json.dumps(servers))
    for name in (".claude/CLAUDE.md", ".codex/AGENTS.md", ".gemini/GEMINI.md", "notes.txt"):
        (box.root / name).write_text("PRIVATE")
    (skill := box.root / ".agents/skills/deploy").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: deploy\ndescription: PRIVATE\n---\nPRIVATE")
    return ran


@pytest.mark.parametrize("judge", CLIS)
def test_a_cli_gets_our_words_and_nothing_of_the_users_setup(box, model, ask, judge):
    ran = customise(box)
    prompt = f"/init\n!touch {ran}/shell\nsee @{box.root}/notes.txt and $deploy\n{'word ' * 20_000}THE-END"
    answer = ask(judge, prompt=prompt)
    assert (json.loads(answer.body), answer.fault) == (PARIS, "")
    assert min(answer.input_tokens, answer.output_tokens) > 0
    [request] = model.requests
    sent = json.dumps(request)
    assert json.dumps(prompt)[1:-1] in sent.replace("\\\\u0040", "@").replace("\\\\u0024", "$")
    assert "OUR-SYSTEM-PROMPT" in sent
    assert "Rome" in sent
    assert "PRIVATE" not in sent
    assert tools_in(request) == (["StructuredOutput"] if judge == "claude" else [])
    assert list(ran.iterdir()) == []
    assert [path for path in box.root.rglob("*") if path.is_file() and b"THE-END" in path.read_bytes()] == []


def test_codex_offers_no_tool_to_its_own_default_model_and_uses_the_saved_login(box, model, ask):
    config = box.root / ".codex/config.toml"
    config.write_text(config.read_text().replace('model = "gpt-5"\n', "") + "requires_openai_auth = true\n")
    (box.root / ".codex/auth.json").write_text('{"auth_mode": "apikey", "OPENAI_API_KEY": "saved-dummy"}')
    ask("codex")
    ask("codex", {"model": "gpt-5.5"})
    assert [tools_in(request) for request in model.requests] == [[], []]
    assert model.requests[0]["model"] != model.requests[1]["model"] == "gpt-5.5"
    assert model.headers[0]["Authorization"] == "Bearer saved-dummy"


@pytest.mark.parametrize(
    ("judge", "tool", "key"), [("codex", "exec_command", "cmd"), ("gemini", "run_shell_command", "command")]
)
def test_a_tool_that_the_model_calls_anyway_does_not_run(box, model, ask, judge, tool, key):
    replies = [Reply(json.dumps(PARIS)), Reply(tool=(tool, {key: f"touch {box.root}/ran"}))]
    model.script = lambda body: replies.pop()
    assert json.loads(ask(judge).body) == PARIS
    assert not (box.root / "ran").exists()


def test_gemini_finds_its_saved_key_and_its_fenced_answer_is_unwrapped(box, model, ask):
    del box.env["GEMINI_API_KEY"]
    (box.root / ".gemini/.env").write_text("GEMINI_API_KEY=saved-dummy\n")
    model.script = lambda body: Reply('Here it is:\n```json\n{"quote": "a\\u0040b ```"}\n```\n')
    assert json.loads(ask("gemini").body) == {"quote": "a@b ```"}
    assert model.headers[0]["x-goog-api-key"] == "saved-dummy"


@pytest.mark.parametrize("judge", ["codex", "gemini", "openai"])
def test_a_judge_curates_and_only_a_local_server_is_free(box, model, ask, judge):
    box.talk().user("remember: we never log email addresses")
    model.script = judging(operation("we never log email addresses", "Never log email addresses."))
    report = box.curate("--judge", judge)
    assert box.texts() == ["Never log email addresses."]
    assert (report["cost_usd"] == 0) == (judge == "openai")
    assert box.curate("--judge", judge)["files"] == 0


@pytest.mark.parametrize("judge", [*CLIS, "anthropic", "openai"])
def test_a_refused_login_stops_the_run(model, ask, judge):
    model.script = lambda body: Reply("bad key", status=401)
    with pytest.raises(JudgeUnavailable, match=r"bad key|401"):
        ask(judge)


@pytest.mark.parametrize("judge", ["gemini", "anthropic", "openai"])
def test_a_busy_service_is_worth_another_try(model, ask, judge):
    model.script = lambda body: Reply("busy", status=503)
    with pytest.raises(Transient):
        ask(judge)


def test_a_cli_that_is_missing_or_hangs_is_reported(box, ask):
    command = box.root / "hangs"
    with pytest.raises(JudgeUnavailable, match=r"judge\.gemini_command"):
        ask("gemini", {"gemini_command": str(command)})
    command.write_text('#!/bin/sh\necho "$BYHEART_OFF:$BYHEART_KEY" > ~/seen\nsleep 60\n')
    command.chmod(0o755)
    box.env["BYHEART_KEY"], started = "secret", time.monotonic()
    with pytest.raises(Transient, match="no answer in 1 s"):
        ask("gemini", {"gemini_command": str(command), "timeout_seconds": 1})
    assert time.monotonic() - started < 30
    assert (box.root / "seen").read_text() == "1:\n"


@pytest.mark.parametrize("judge", ["anthropic", "claude"])
@pytest.mark.parametrize(("name", "effort"), [("claude-sonnet-5-5", "medium"), ("claude-haiku-4-5", None)])
def test_thinking_has_room_and_an_effort_where_the_model_takes_one(model, ask, judge, name, effort):
    ask(judge, {"model": name, "timeout_seconds": JudgeConfig().timeout_seconds}, max_tokens=32000)
    [request] = model.requests
    assert (request["max_tokens"], request.get("output_config", {}).get("effort")) == (32000, effort)
    assert bool(request.get("stream")) == (judge == "claude")


def test_each_judge_has_its_own_default_model(box):
    def in_force(judge):
        return box.json("config", "get", "judge.model", env={"BYHEART_JUDGE": judge})

    assert [in_force(judge) for judge in ("local", *CLIS)] == ["claude-sonnet-5-6", "claude-sonnet-5-6", "", ""]
    assert in_force("openai").startswith("gpt-")
    box.configure('[judge]\nmodel = "mine"\ngate_model = "older"')
    assert in_force("codex") == "mine"


@pytest.mark.parametrize(
    ("name", "dollars"),
    [
        ("claude-haiku-5-5", 0.6),
        ("claude-haiku-4-5-20251001", 6),
        ("us.anthropic.claude-sonnet-5-6", 12),
        ("anthropic/claude-opus-5.5", 24),
        ("claude-opus-5", 30),
        ("claude-fable-5-1", 60),
        ("claude-haiku-5-9", 60),
        ("unheard-of", 60),
    ],
)
def test_a_model_is_priced_by_its_generation_or_as_the_dearest(name, dollars):
    assert price(JudgeConfig(), name, 10**6, 10**6) == pytest.approx(dollars)


def test_the_users_prices_come_first():
    assert price(JudgeConfig(prices={"sonnet": (1, 1)}), "claude-sonnet-5-6", 10**6, 10**6) == 2
    assert charge(JudgeConfig("codex"), "", 10**6, 10**6) == 12
    assert charge(JudgeConfig("codex", prices={"codex": (0, 0)}), "", 10**6, 10**6) == 0
    assert charge(JudgeConfig("openai", url="https://llm.example/v1"), "", 10**6, 10**6) == 60


def test_a_call_that_no_day_could_pay_for_says_what_to_change(box, model):
    box.configure("[judge]\ndaily_usd = 0.001")
    box.talk().user("remember: we never log email addresses")
    assert "judge.prices" in json.dumps(box.curate("--judge", "anthropic"))
    assert model.requests == []


def test_openai_sends_a_key_only_if_there_is_one_and_keeps_loopback_off_the_proxy(box, model, ask):
    box.env["http_proxy"] = f"http://127.0.0.1:{llama.free_port()}"
    ask("openai")
    box.env |= {"OPENAI_API_KEY": "dummy", "OPENAI_BASE_URL": box.env["http_proxy"]}
    ask("openai", {"url": f"{model.url}/v1/"})
    assert [headers["Authorization"] for headers in model.headers] == [None, "Bearer dummy"]
    assert model.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA


class Fixed(Loopback):
    def __init__(self, body):
        self.body = body
        super().__init__()

    def handle(self, method, path, headers, body):
        return 200, self.body, {}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("<html>", "judge.url"),
        ({"choices": []}, "judge.url"),
        ({"choices": [{"message": {"content": "{}"}}], "usage": {"prompt_tokens": 4096}}, "judge.batch_characters"),
    ],
)
def test_a_server_that_talks_nonsense_or_drops_half_the_prompt_is_not_believed(ask, body, advice):
    with Fixed(body) as server, pytest.raises(JudgeUnavailable, match=advice):
        ask("openai", {"url": server.url}, prompt="word " * 12_000)


@pytest.mark.skipif(not llama.MODEL.exists(), reason="scripts/prepare builds it where micromamba is installed")
def test_a_real_llama_cpp_server(ask):
    with llama.llama_server(context=256) as url:
        answer = ask("openai", {"url": url})
        assert (json.loads(answer.body), answer.fault) == (PARIS, "")
        assert ask("openai", {"url": url}, max_tokens=2).fault == "the answer was cut off"
        with pytest.raises(JudgeUnavailable, match=r"judge\.batch_characters"):
            ask("openai", {"url": url}, prompt="word " * 1000)
        nearly_full = QUESTION.prompt + " word" * (256 - answer.input_tokens - 3)
        assert "judge.batch_characters" in ask("openai", {"url": url}, prompt=nearly_full).fault
        with pytest.raises(JudgeUnavailable, match=r"judge\.url"):
            ask("openai", {"url": f"{url}/wrong"})
    with pytest.raises(Transient, match="refused"):
        ask("openai", {"url": url})
