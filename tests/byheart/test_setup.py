import json
import os
import pty
import tomllib

import pytest

from tests.support import agents
from tests.support.sandbox import ROOT, SCRIPTS

THEIRS = """\
{
\t// my own hook
\t"hooks": {
\t\t"SessionStart": [
\t\t\t{"hooks": [{"type": "command", "command": "echo // hi"}]} // keep me
\t\t]
\t},
\t"theme": "dark" /* always */
}
"""


@pytest.fixture(autouse=True)
def crontab(box):
    """The user's real crontab is never touched: this one keeps its lines in the scratch home."""
    folder = box.root / "bin"
    folder.mkdir()
    for name, body in (
        ("crontab", 'if [ "$1" = -l ]; then cat ~/cron; else cat > ~/cron; fi'),
        ("systemctl", "test -e ~/systemd"),
    ):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    box.env["PATH"] = f"{folder}:{box.env['PATH']}"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_setup_merges_once_and_remove_gives_the_file_back(box, newline):
    real, original = box.root / "dotfiles.json", THEIRS.replace("\n", newline).encode()
    real.write_bytes(original)
    (box.root / ".gemini").mkdir()
    (link := box.root / ".gemini/settings.json").symlink_to(real)
    assert "+" in box.text("setup")
    assert real.read_bytes() == original
    [backup] = [edit["backup"] for edit in box.json("setup", "--apply")["edits"] if edit["backup"]]
    assert (box.root / backup).read_bytes() == original
    assert link.is_symlink()
    assert "// keep me" in real.read_text()
    assert not any(edit["diff"] for edit in box.json("setup", "--apply")["edits"])
    assert {finding["result"] for finding in box.json("doctor")["checks"]} == {"ok"}
    box.json("setup", "--remove")
    assert real.read_bytes() == original
    assert json.loads((box.root / ".claude/settings.json").read_text()) == {}


def test_codex_keeps_its_comments_and_its_own_notify(box):
    (box.root / ".codex").mkdir()
    (config := box.root / ".codex/config.toml").write_text(original := '# mine\nnotify = ["say"]\n\n[tui]\nx = 1\n')
    box.json("setup", "--apply")
    assert tomllib.loads(config.read_text())["notify"] == ["say"]
    box.json("setup", "--remove")
    assert config.read_text() == original


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": {"Stop": 3}}'])
def test_settings_that_do_not_parse_are_left_alone(box, text):
    (box.root / ".claude").mkdir()
    (settings := box.root / ".claude/settings.json").write_text(text)
    box.json("setup", "--apply", status=1)
    assert settings.read_text() == text


def test_the_schedule_is_a_cron_line_or_a_systemd_timer(box):
    (cron := box.root / "cron").write_text("@daily mine\n")
    for _ in range(2):
        box.json("setup", "--schedule")
    assert cron.read_text().count("curate --auto") == 1
    (box.root / "systemd").touch()
    box.json("setup", "--schedule")
    assert "curate --auto" in (box.root / ".config/systemd/user/byheart-curate.service").read_text()
    box.json("setup", "--remove")
    assert (cron.read_text(), list((box.root / ".config/systemd/user").iterdir())) == ("@daily mine\n", [])


def test_the_plugin_is_valid(box, model):
    for target in (ROOT, ROOT / ".claude-plugin/plugin.json"):
        assert "passed" in agents.run(box, "claude", "plugin", "validate", "--strict", target)


def test_setup_offers_the_users_own_agent_and_takes_no_silence_for_consent(box):
    box.talk().user("Never commit directly to main.")
    report = box.json("setup", "--apply", "--yes")
    assert (report["judge"], report["offer"]["judge"], report["offer"]["calls"]) == ("local", "claude", 1)
    printed = box.text("setup", "--apply", "--judge", "codex")
    assert all(part in printed for part in ("It sends what you typed", "1 call", "--rejudge"))
    assert (box.json("config", "get", "judge.name"), box.json("status")["pending"]) == ("codex", 1)


def test_a_judge_of_another_maker_does_not_inherit_the_model(box):
    box.configure('[judge]\nname = "claude"\nmodel = "opus"')
    box.json("setup", "--apply", "--judge", "codex")
    assert box.json("config", "get", "judge.model") != "opus"


def test_a_locked_store_does_not_keep_the_agents_from_being_connected(box):
    box.json("save", "Never commit directly to main.")
    box.json("encrypt", env={"BYHEART_KEY": "a dummy passphrase for tests"})
    box.talk().user("We deploy on Tuesdays.")
    box.json("setup", "--apply", "--yes")
    assert "byheart-hook" in (box.root / ".claude/settings.json").read_text()


def remove_in_a_terminal(box, answer, *options):
    ours, theirs = pty.openpty()
    process = box.start("setup", "--remove", "--agent", "claude-code", *options, stdin=theirs, stderr=theirs)
    os.write(ours, answer)
    printed = process.communicate(timeout=60)[0]
    os.write(theirs, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return process.returncode, shown.decode() + printed


@pytest.mark.parametrize(("answer", "options"), [(b"y\n", ()), (b"", ("--yes",)), (b"", ("--json",))])
def test_in_a_terminal_remove_shows_the_change_and_asks(box, answer, options):
    box.json("setup", "--apply")
    before = (settings := box.root / ".claude/settings.json").read_text()
    status, shown = remove_in_a_terminal(box, b"\n")
    assert (status, settings.read_text()) == (1, before)
    assert "byheart-hook SessionStart" in shown
    assert "Take byheart out?" in shown
    status, shown = remove_in_a_terminal(box, answer, *options)
    assert (status, json.loads(settings.read_text()), "Take byheart out?" in shown) == (0, {}, bool(answer))


def test_remove_stops_the_server_unless_other_agents_need_it_and_says_where_the_store_is(box):
    box.json("save", "Never commit directly to main.")
    box.json("setup", "--apply")
    box.json("server", "start")
    assert not box.json("setup", "--remove", "--agent", "codex")["server_stopped"]
    assert box.json("server", "status")["running"]
    assert f"Your memories are still in {box.home}." in box.text("setup", "--remove")
    assert not box.json("server", "status")["running"]
    assert box.texts() == ["Never commit directly to main."]


def test_a_file_keeps_its_first_and_last_backup_and_those_that_the_user_renamed(box):
    (folder := box.root / ".gemini").mkdir()
    (folder / "settings.json").write_text(THEIRS)
    (kept := folder / "settings.json.before-byheart-20260101T000000000000.keep").touch()
    for option in ("--apply", "--remove") * 3:
        [edit] = box.json("setup", option, "--agent", "gemini")["edits"]
    [first] = {path for path in folder.glob("*.before-*") if str(path) not in (edit["backup"], str(kept))}
    assert ("byheart" in first.read_text(), kept.exists()) == (False, True)


@pytest.mark.parametrize("gone", ["byheart-hook", "python"])
def test_status_notices_hooks_whose_environment_has_gone(box, gone):
    every = ["claude-code", "codex", "gemini", "opencode", "copilot", "cursor"]
    named = [f"--agent={agent}" for agent in every]
    edits = box.json("setup", "--apply", *named)["edits"]
    assert box.json("status")["broken_hooks"] == []
    (old := box.root / "old/bin").mkdir(parents=True)
    if gone == "python":
        (old / "byheart-hook").write_text(f"#!{old}/python\n")
    for path in (box.root / edit["path"] for edit in edits):
        path.write_text(path.read_text().replace(str(SCRIPTS), str(old)))
    assert box.json("status")["broken_hooks"] == [{"agent": agent, "missing": str(old / gone)} for agent in every]
    assert f"cannot start: {old / gone} has gone. Run `byheart setup --apply`." in box.text("status")
    assert f"Its hooks cannot start: {old / gone} has gone." in box.text("doctor")
    box.json("setup", "--apply", *named)
    assert box.json("status")["broken_hooks"] == []
