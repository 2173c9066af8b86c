import json
import tomllib

import pytest

from tests.support import agents
from tests.support.sandbox import ROOT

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
