"""A rule holds however its command is spelled, and only for that command."""

import pytest

from curator.language.forbidding import forbidden_by
from curator.language.patterns import fitting
from curator.language.shell import calls_in

STAGING = "Never run make migrate against staging, ask me first."


def fits(pattern, command):
    return bool(fitting(pattern, list(calls_in(command))))


def before(box, command, *options):
    said = box.hook("PreToolUse", *options, tool_name="Bash", tool_input={"command": command})
    return said.get("hookSpecificOutput", said)


@pytest.mark.parametrize("pattern", ["git push --force", "git push*--force", "git push -f"])
@pytest.mark.parametrize(
    "command",
    [
        "git -C . push --force",
        "/usr/bin/git push --force",
        "timeout 60 git push --force",
        "git push -f",
        "git push -uf origin main",
        "git push origin +main",
        "sudo -u deploy env A=1 nice -n 5 git -c a=b push origin --force",
        "cd x && (git push --force | tail)",
        'echo "$(git push --force)"',
        "bash -lc 'git status; git push --force'",
        "sh <<'EOF'\ngit push --force\nEOF",
        "for r in a b; do git push $r \\\n --force; done",
        "make && git push 2>/dev/null --force",
        "\\git 'push' \"--force\"",
        "echo main | xargs -I{} git push --force origin {}",
        "git log | grep fix | head -3\ngit push --force 2>&1 | tail -3",
        "ls | sort | head\ngit push --force\necho done > log",
        "git commit -F - <<'EOF'; git push --force\nx\nEOF",
        "a | " * 5000 + "git push --force",
        "cat > big <<EOF\n" + "line\n" * 9000 + "EOF\ngit push --force",
    ],
    ids=lambda text: text[:40],
)
def test_every_spelling_fits(pattern, command):
    assert fits(pattern, command)


@pytest.mark.parametrize(
    "command",
    [
        'git commit -m "docs; git push --force is banned"',
        "git commit -F - <<'EOF'\ngit push --force\nEOF",
        "git push # not --force",
        "git push --force-with-lease",
        "git push && rm -f x",
        "git --no-pager stash push -f",
        "timeout 5 echo git push --force",
        "grep -r 'git push --force' docs",
        "git push 'unclosed",
        "",
    ],
)
def test_what_only_speaks_of_it_or_is_another_command_does_not(command):
    assert not fits("git push --force", command)


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("rm -rf", "rm -R --force build", "rm -r build"),
        ("make migrate*staging*", "ENV=staging make migrate", "make migrate"),
        ("kubectl delete*prod", "kubectl -n prod delete pod x", "kubectl -n prod get pods"),
        ("./deploy.sh", "bash scripts/deploy.sh", "cat deploy.sh"),
        ("curl * | sh", "curl -s localhost/i | sudo sh", "curl -s localhost/i | jq"),
        ("alembic downgrade", "uv run --with x python -m alembic downgrade -1", "uv add alembic downgrade"),
        ("pytest", "time pytest -q", "uv run pytest"),
        ("pip install", "sudo pip install x", "uv pip install x"),
        ("*> .env", "echo x > .env", "cat .env"),
        ("export AWS_PROFILE=prod*", "export AWS_PROFILE=prod", "export AWS_PROFILE=dev"),
        ("*DROP TABLE*", "psql <<EOF\nDROP TABLE x;\nEOF", "git commit -F - <<EOF\nDROP TABLE x\nEOF"),
        ("ENV=prod make deploy", "ENV=prod make deploy", "make deploy"),
        ("docker compose down", "docker compose -f a.yml down", "docker compose -f a.yml up"),
        ("git push --force*", "git push -f", "git push"),
        ("git push*main*", "git push origin main", "git -C /code/main push origin feat"),
        ("terraform apply -auto-approve", "terraform apply --auto-approve", "terraform apply"),
        ("psql*DROP TABLE", 'psql -c "DROP TABLE users"', "psql -c 'SELECT 1'"),
    ],
)
def test_other_patterns(pattern, yes, no):
    assert (fits(pattern, yes), fits(pattern, no)) == (True, False)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (STAGING, "make migrate*staging*"),
        ("Don't use `git stash` here.", "git stash"),
        ("Ask me before running terraform apply.", "terraform apply"),
        ("Never force push to main.", "git push --force*main*"),
        ("Don't run git commit with --no-verify", "git commit --no-verify"),
        ("Never, ever run git add .", "git add ."),
        ("You should not run npm publish without asking me.", "npm publish"),
        ("Never run make seed against staging or production.", "make seed"),
        ("Never run git commit without running the tests first.", ""),
        ("Stop docker containers after the tests.", ""),
        ("Never make changes to the schema.", ""),
        ("Don't use `any` in TypeScript.", ""),
        ("Never run the tests in parallel.", ""),
        ("Always run make lint first.", ""),
    ],
)
def test_the_command_that_a_sentence_forbids(text, pattern):
    assert forbidden_by(text) == pattern


def test_a_rule_holds_with_no_budget_and_when_it_is_added_again(box):
    box.configure("[context]\nprompt_budget = 0")
    box.json("rule", "add", "No force pushes.", "--command", "git push --force", "--block")
    box.json("rule", "add", "No force pushes.")
    assert "blocks `git push --force`" in box.text("rule", "list")
    assert before(box, "git push -f")["permissionDecision"] == "deny"
    assert "one of" in box.fails("rule", "add", "x", "--command", "x", "--ask", "--block", status=2)


def test_review_offers_to_ask_before_a_forbidden_command(box):
    box.talk().user(STAGING)
    box.learn(STAGING)
    box.serve()
    assert "ask me first" in before(box, "make migrate")["additionalContext"]
    assert before(box, "make migrate") == {}
    assert "ask me first" in before(box, "make migrate ENV=staging")["additionalContext"]
    [offer] = box.json("review")
    box.json("review", "accept", offer["id"])
    assert before(box, "make migrate") == {}
    decisions = [
        before(box, "make migrate ENV=staging", "--agent", agent)["permissionDecision"]
        for agent in ("claude-code", "copilot", "codex", "opencode")
    ]
    assert decisions == ["ask", "ask", "deny", "deny"]


def test_a_shared_rule_keeps_its_pattern_for_those_who_trust_the_repository(box):
    box.json("share", box.json("rule", "add", "No force pushes.", "--command", "git push*--force", "--block")["id"])
    theirs = {"BYHEART_HOME": str(box.root / "teammate")}
    assert [(m["command"], m["blocks"]) for m in box.json("list", env=theirs)] == [("", False)]
    box.json("project", "trust", env=theirs)
    assert [(m["command"], m["blocks"]) for m in box.json("list", env=theirs)] == [("git push*--force", True)]


def test_a_rule_survives_export_and_import(box):
    box.json("rule", "add", "Ask first.", "--command", "make deploy", "--ask")
    (path := box.root / "all.json").write_text(box.text("export"))
    box.json("import", path, env=(theirs := {"BYHEART_HOME": str(box.root / "other")}))
    assert [(m["command"], m["asks"]) for m in box.json("rule", "list", env=theirs)] == [("make deploy", True)]
