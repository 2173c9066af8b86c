"""Habits at their moment, the parts of a monorepo, and what the agent's own files say already."""

import json

import pytest

from curator.language.restating import Document
from tests.support import agents
from tests.support.model_server import Reply, in_order

BRANCH = "Make a new branch first."
LINT = "Run make lint before every commit."
PUSH = "Rebase on main before you push."
DRAFT = "Open pull requests as drafts."
PANIC = "Return errors and do not panic."
CENTS = "In services/billing, amounts are whole cents."
ICONS = "The web app takes its icons from lucide."


def bash(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def edit(path):
    return {"tool_name": "Edit", "tool_input": {"file_path": str(path)}}


def save(box, *texts, category="preference", importance=0.5):
    for text in texts:
        box.json("save", text, "--category", category, "--importance", importance)


def among(texts, given):
    return [text for text in texts if text in given]


def test_each_habit_comes_once_at_its_moment_though_the_brief_had_it(box):
    habits = (BRANCH, LINT, PUSH, DRAFT, PANIC, "Never force-push.")
    save(box, *habits)
    box.serve()
    assert among(habits, box.injected("SessionStart")) == list(habits)
    for act, expected in [
        (bash("git status && git log"), []),
        (edit("a.py"), [BRANCH]),
        (edit("b.py"), []),
        (bash("echo 'git commit'"), []),
        (bash("git add -A"), [LINT]),
        (bash("git commit -m 'Fix it'"), []),
        (bash("git push -u origin fix"), [PUSH, DRAFT]),
        (bash("git push"), []),
        (bash("gh pr create --fill"), [DRAFT]),
    ]:
        assert among(habits, box.injected("PreToolUse", **act)) == expected, act


def test_habits_that_the_brief_has_no_room_for_come_with_the_work(box):
    habits = (BRANCH, DRAFT, PANIC)
    save(box, *habits)

    def given(prompt):
        return among(habits, box.json("context", "--query", prompt)["text"])

    assert given("fix the login bug") == [], "the brief has them"
    box.configure("[context]\nbudget = 0")
    assert given("fix the login bug") == list(habits)
    assert given("ship it as a PR") == [DRAFT]
    assert given("why does the login fail?") == []
    box.serve()
    assert PANIC in box.injected("PreToolUse", **edit("a.py"))
    assert PANIC not in box.injected("UserPromptSubmit", prompt="fix the login bug")


@pytest.fixture
def monorepo(box):
    for part in ("services/billing/src", "web/src", "services/search"):
        (box.cwd / part).mkdir(parents=True)
    (box.cwd / "web/package.json").write_text("{}")
    save(box, CENTS, ICONS, "Use the web for research.", category="entity", importance=0.1)
    save(box, *(f"Team {name} meets on day {n}." for n, name in enumerate("ABCDEFGH")), category="entity")
    box.talk(cwd=box.cwd / "services/search").user("Results are ranked by recency here.")
    box.learn("Results are ranked by recency here.", category="entity", importance=0.1)
    box.configure("[context]\nbudget = 130")
    box.serve()
    return lambda given: among((CENTS, ICONS, "recency", "research"), given)


def test_a_memory_about_a_part_is_given_for_work_there(box, monorepo):
    assert monorepo(box.injected("SessionStart")) == []
    for n, (folder, expected) in enumerate(
        [("services/billing/src", CENTS), ("web", ICONS), ("services/search", "recency")]
    ):
        assert monorepo(box.injected("SessionStart", cwd=str(box.cwd / folder), session_id=f"a{n}")) == [expected]
        assert monorepo(box.injected("PreToolUse", session_id=f"b{n}", **edit(box.cwd / folder / "x.ts"))) == [expected]
        assert monorepo(box.injected("PreToolUse", session_id=f"b{n}", **edit(box.cwd / folder / "y.ts"))) == []
        assert monorepo(box.injected("PreToolUse", session_id=f"c{n}", **bash(f"ls {folder}/"))) == []
        assert monorepo(box.injected("PreToolUse", session_id=f"c{n}", **bash(f"cd {folder} && make"))) == [expected]
        assert expected in box.injected("UserPromptSubmit", session_id=f"d{n}", prompt=f"tidy @{folder}/x.ts")
    assert monorepo(box.injected("PreToolUse", **bash("pnpm --filter @shop/billing test"))) == [CENTS]
    save(box, "In billing, log no card numbers.", "Always search for a helper.")
    given = box.injected("PreToolUse", **edit("services/search/x.ts"))
    assert "card" not in given
    assert "helper" in given.partition("other habits")[2]
    for path in ("README.md", "/etc/hosts", "../other/web/x.ts", "a\0b/c", "x" * 5000 + "/y"):
        assert monorepo(box.injected("PreToolUse", **edit(path))) == []
    assert not (box.home / "logs/hook.log").exists()


@pytest.mark.parametrize(
    ("written", "memory", "says_it"),
    [
        ("- Always use **pnpm**, never npm.", "We use pnpm here, never npm.", True),
        ("* Run `make lint` before\n  every commit", LINT, True),
        ("Be brief. Amounts are whole cents. Ask first.", "Amounts are whole cents.", True),
        ("- **Linting**: before committing, run `make lint`, because CI does.", LINT, True),
        ("## Avoid\n- Never mock the database.", "Don't mock the database.", True),
        ("## Avoid\n- Globals\n## Tests\n- Mock the clock.", "Mock the clock.", True),
        ("## Things to avoid\n- Mock the database.", "Mock the database.", False),
        ("Never do any of these:\n\n- Commit to main.", "Commit to main.", False),
        ("- ❌ Use class components\n- ~~Use yarn~~", "Use class components.", False),
        ("- Never force push to main.", "Never push to main.", False),
        ("- Never commit secrets.", "Never commit.", False),
        ("- Use 4 spaces in YAML and 2 in Python.", "Use 2 spaces in YAML and 4 in Python.", False),
        ("- Turn telemetry off in tests.", "Turn telemetry on in tests.", False),
        ("- Run the e2e tests - but only if asked.", "Always run the e2e tests.", False),
        ("- Write it in C++.", "Write it in C.", False),
        ("- Use npm, never pnpm.", "Use pnpm, never npm.", False),
        ("- The staging database is on port 5432.", "The staging database is on port 6432.", False),
        ("- Never squash commits when merging.", "Squash commits when merging.", False),
        ("- You may push to main.", "Never push to main.", False),
        ("- Run make lint before every commit.", f"{LINT} It needs Docker running.", False),
        ("- Run make test before every commit.", LINT, False),
    ],
)
def test_what_a_document_says_already(written, memory, says_it):
    assert Document(f"# Notes\n\n{written}\n").says(memory) is says_it


def test_an_agent_is_not_given_what_its_own_files_say(box):
    save(box, LINT, DRAFT, PANIC)
    (box.cwd / "CLAUDE.md").write_bytes(f"- {LINT}\r\n<!-- {PANIC} -->\r\n@docs/more.md\r\n".encode("utf-16"))
    (box.cwd / "docs").mkdir()
    (box.cwd / "docs/more.md").write_text(f"{DRAFT}\n\n@../CLAUDE.md")
    (box.cwd / "AGENTS.md").write_text(PANIC)
    box.serve()

    def brief(agent):
        return among((LINT, DRAFT, PANIC), json.dumps(box.hook("SessionStart", "--agent", agent, session_id=agent)))

    assert [brief(agent) for agent in ("claude-code", "codex", "gemini")] == [
        [PANIC],
        [LINT, DRAFT],
        [LINT, DRAFT, PANIC],
    ]
    assert LINT in box.injected("SubagentStart", agent_id="a1"), "Explore and Plan do not load the file"
    assert box.injected("UserPromptSubmit", prompt="run make lint and commit") == ""
    assert box.injected("PreToolUse", **bash("git commit -m x")) == ""
    assert "CLAUDE.md says it already" in box.text("context", "--explain")
    (box.cwd / "CLAUDE.md").write_text("Import so:\n```\n@docs/more.md\n```")
    assert brief("claude-code") == [LINT, DRAFT, PANIC]
    (box.cwd / "CLAUDE.md").rename(box.cwd.parent / "CLAUDE.md")
    assert brief("claude-code") == [LINT, DRAFT, PANIC]


_PATCH = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\nEOF"
_TOOLS = {
    "claude": (lambda p: ("Write", {"file_path": p, "content": "x"}), lambda c: ("Bash", {"command": c})),
    "codex": (lambda p: ("exec_command", {"cmd": _PATCH.format(p)}), lambda c: ("exec_command", {"cmd": c})),
    "gemini": (
        lambda p: ("write_file", {"file_path": p, "content": "x"}),
        lambda c: ("run_shell_command", {"command": c}),
    ),
    "opencode": (
        lambda p: ("write", {"filePath": p, "content": "x"}),
        lambda c: ("bash", {"command": c, "description": "Stage"}),
    ),
    "copilot": (
        lambda p: ("create", {"path": p, "file_text": "x"}),
        lambda c: ("bash", {"command": c, "description": "Stage"}),
    ),
}


@pytest.mark.parametrize("agent", _TOOLS)
def test_each_agent_hears_at_an_edit_and_before_a_commit_but_nothing_twice(box, model, agent):
    for install in (agents.install, agents.install_opencode, agents.install_copilot):
        install(box, model)
    box.json("setup", "--apply")
    (box.cwd / "services/billing").mkdir(parents=True)
    (box.cwd / ("GEMINI.md" if agent == "gemini" else "AGENTS.md")).write_text(PANIC)
    save(box, BRANCH, LINT, PANIC)
    save(box, CENTS, category="entity")
    box.configure("[context]\nbudget = 0")
    box.serve()
    write, run = _TOOLS[agent]
    model.script = in_order(Reply(tool=write(str(box.cwd / "services/billing/a.py"))), Reply(tool=run("git add -A")))
    agents.ask(box, agent, "hello")
    sent = [json.dumps(request) for request in model.requests if request.get("tools")]
    assert [among((BRANCH, CENTS, LINT), request) for request in sent] == [[], [BRANCH, CENTS], [BRANCH, CENTS, LINT]]
    assert sent[-1].count(PANIC) == 1
