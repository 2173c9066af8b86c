"""What the person is told in their agent."""

import json
import shlex
import subprocess
from datetime import UTC, datetime, timedelta

from tests.support import agents
from tests.support.model_server import ModelServer, judging, operation
from tests.support.sandbox import SCRIPTS
from tests.support.transcripts import days_ago

UTILS = "We never use the word utils in file names here."
PORT = "The staging database is on port {}."


def told(box, **fields):
    return box.hook("UserPromptSubmit", prompt="hello", **fields).get("systemMessage", "")


def take_back(box, notice):
    box.json(*shlex.split(notice.rpartition("back: byheart ")[2]))


def test_what_was_learned_is_told_once_in_its_project_with_a_way_back_that_works(box):
    box.json("save", "What the person saves needs no telling.")
    box.talk().user(UTILS)
    box.learn(UTILS)
    box.serve()
    assert told(box, cwd=str(box.repo("other"))) == ""
    assert told(box, agent_id="subagent") == ""
    notice = told(box)
    assert notice.startswith(f"byheart: learned “{UTILS[:-1]}”. To take it back: byheart forget ")
    assert (told(box), told(box, session_id="s2")) == ("", "")
    take_back(box, notice)
    assert UTILS not in box.texts()


def test_taking_back_a_replacement_brings_back_what_it_replaced(box):
    box.talk().user(PORT.format(5432))
    [old] = box.learn(PORT.format(5432))["memories"]
    box.serve()
    told(box)
    box.talk().user(PORT.format(6432))
    with ModelServer(judging(operation(PORT.format(6432), PORT.format(6432), "update", target=old["id"]))) as judge:
        box.curate("--judge", "anthropic", env=judge.environment(box))
    notice = told(box)
    assert "6432” in place of “The staging database is on port 5432”" in notice
    take_back(box, notice)
    assert (box.texts(), told(box)) == ([PORT.format(5432)], "")


def test_many_things_make_one_line_and_it_can_be_switched_off(box):
    texts = [f"Team {name} owns the {name} queue\x1b[2J." for name in ("red", "blue", "green", "gold", "grey")]
    for text in texts:
        box.talk().user(text)
    box.learn(*(text.partition("\x1b")[0] for text in texts))
    box.json("config", "set", "context.announce", "false")
    box.serve()
    assert told(box) == ""
    box.json("config", "set", "context.announce", "true")
    notice = told(box)
    assert "and 4 more. `byheart list` shows them" in notice
    assert notice.isprintable()


def test_the_status_line_is_of_this_session(box):
    assert box.text("statusline") == "byheart: 0 memories\n"
    box.json("save", PORT.format(5432))
    box.serve()
    box.injected("SessionStart")
    box.settle()
    box.talk(name="s1").user(UTILS)
    [memory] = box.learn(UTILS)["memories"]
    given = json.dumps({"session_id": "s1", "cwd": str(box.cwd), "model": {"id": "any"}})
    line = f"byheart: 2 memories · 1 given · learned “{UTILS[:-1]}” ({memory['id'][:8]})\n"
    assert box.text("statusline", stdin=given, cwd=box.root) == line
    command = [SCRIPTS / "byheart-hook", "StatusLine"]
    assert subprocess.run(command, input=given, env=box.env, capture_output=True, text=True).stdout == line
    assert box.text("statusline", stdin=given.replace("s1", "s2")) == "byheart: 2 memories · 0 given\n"


def test_claude_code_shows_the_notice_and_does_not_send_it_to_the_model(box, model):
    agents.install(box, model)
    box.json("setup", "--apply")
    agents.ask(box, "claude", f"No, w{UTILS[1:]}")
    box.settle()
    printed = agents.ask(box, "claude", "hello", "--output-format", "stream-json", "--verbose")
    assert "To take it back: byheart forget" in printed
    assert "To take it back" not in json.dumps(model.requests)


def test_status_tells_what_was_given_and_offers_as_a_rule_what_had_to_be_said_again(box):
    assert "nothing in 30 days" in box.text("status")
    port = PORT.format(5432)
    ids = [box.json("save", text, "--category", "entity")["id"] for text in (port, UTILS)]
    box.serve()
    box.injected("SessionStart", session_id="briefed")
    assert UTILS in box.injected("UserPromptSubmit", session_id="prompted", prompt=UTILS)
    prompted_at = datetime.now(UTC)
    box.settle()
    box.talk(name="briefed", start=datetime.now(UTC)).user(port)
    box.talk(name="prompted", start=prompted_at - timedelta(seconds=5)).user(UTILS)
    box.learn(port, UTILS)
    given = box.json("status")["given"]
    assert (given["sessions"], given["memories"]) == (2, 2)
    assert [(repeat["memory"]["id"], repeat["sessions"]) for repeat in given["repeated"]] == [(ids[0], 1)]
    assert "after your agent was given it" in box.text("review")
    box.json(*box.text("status").rpartition("`byheart ")[2].strip("`\n").split())
    assert [rule["text"] for rule in box.json("rule", "list")] == [port]
    assert "a rule already" in box.text("status")


def test_a_repeat_is_still_told_once_the_habit_is_made_global(box):
    box.talk(start=days_ago(9)).user(UTILS)
    box.learn(UTILS)
    box.injected("SessionStart", session_id="briefed")
    box.settle()
    box.talk(name="briefed", start=datetime.now(UTC)).user(UTILS)
    box.learn(UTILS)
    for project in ("web", "api"):
        key = box.json("save", UTILS, "--category", "preference", "--project", project)["id"]
    box.json("review", "accept", key, "--kind", "global")
    assert [repeat["memory"]["id"] for repeat in box.json("status")["given"]["repeated"]] == [key]


def test_an_open_session_hears_of_what_it_taught_and_any_of_what_an_agent_saved(box):
    box.serve()
    box.hook("SessionStart", session_id="teacher")
    box.settle()
    box.talk(name="teacher", start=datetime.now(UTC)).user(UTILS)
    box.learn(UTILS)
    box.json("save", PORT.format(5432), env={"CLAUDECODE": "1"})
    assert told(box).startswith(f"byheart: learned “{PORT.format(5432)[:-1]}” from your agent. To take it back")
    assert "utils" in told(box, session_id="teacher")
