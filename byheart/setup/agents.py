"""What each agent's settings must hold for byheart to work in it."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from curator import jsonc
from pipelines.readers.discovery import CLAUDE, CODEX, GEMINI, agent_home

# Above the hook's own longest deadline.
_TIMEOUT_SECONDS = 10
_COMMON = ("SessionStart", "UserPromptSubmit", "SubagentStart", "Stop", "PreCompact", "SessionEnd")
# The agent's name for an event, ours, and the tool that it is limited to.
EVENTS: dict[str, list[tuple[str, str, str]]] = {
    CLAUDE: [(e, e, "") for e in _COMMON] + [(e, e, "Bash") for e in ("PreToolUse", "PostToolUseFailure")],
    CODEX: [(e, e, "") for e in _COMMON]
    + [("PreToolUse", "PreToolUse", "Bash"), ("PostToolUse", "PostToolUseFailure", "Bash")],
    GEMINI: [
        ("SessionStart", "SessionStart", ""),
        ("BeforeAgent", "UserPromptSubmit", ""),
        ("BeforeTool", "PreToolUse", "run_shell_command"),
        ("AfterTool", "PostToolUseFailure", "run_shell_command"),
        ("AfterAgent", "Stop", ""),
        ("SessionEnd", "SessionEnd", ""),
    ],
}
_PROGRAMS = {CLAUDE: "claude", CODEX: "codex", GEMINI: "gemini"}


@dataclass(frozen=True)
class SettingsFile:
    """`rewrite` takes the file's text and whether byheart should be in it. It raises ValueError on a bad file."""

    agent: str
    path: Path
    rewrite: Callable[[str, bool], str]


def script(name: str) -> str:
    """By its full path, since an agent's PATH is often not the shell's."""
    beside = Path(sys.executable).with_name(name)
    return str(beside) if beside.exists() else shutil.which(name) or name


def found_agents() -> list[str]:
    return [agent for agent, program in _PROGRAMS.items() if agent_home(agent).exists() or shutil.which(program)]


def settings_files(agent: str) -> list[SettingsFile]:
    folder, hooks = agent_home(agent), partial(_with_hooks, agent)
    if agent == CODEX:
        return [
            SettingsFile(agent, folder / "hooks.json", hooks),
            SettingsFile(agent, folder / "config.toml", _codex_config),
        ]
    if agent == GEMINI:
        return [
            SettingsFile(agent, folder / "settings.json", lambda text, wanted: _with_mcp(hooks(text, wanted), wanted))
        ]
    state = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
    return [
        SettingsFile(agent, folder / "settings.json", hooks),
        SettingsFile(agent, state, lambda text, wanted: _with_mcp(text, wanted and not plugin_enabled())),
    ]


def plugin_enabled() -> bool:
    try:
        plugins = jsonc.loads((agent_home(CLAUDE) / "settings.json").read_text("utf-8-sig"))["enabledPlugins"]
        return any(name.startswith("byheart@") and on for name, on in plugins.items())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False


def _with_hooks(agent: str, text: str, wanted: bool) -> str:
    missing = {}
    for theirs, ours, tool in EVENTS[agent] if wanted else ():
        command = shlex.join([script("byheart-hook"), ours, "--agent", agent])
        hook = {"type": "command", "command": command, "timeout": _TIMEOUT_SECONDS * (1000 if agent == GEMINI else 1)}
        missing[theirs] = (command, ({"matcher": tool} if tool else {}) | {"hooks": [hook]})
    stale: list[jsonc.KeyPath] = []
    for event, groups in _member(_settings(text), "hooks", dict).items():
        for i, group in enumerate(groups if isinstance(groups, list) else ()):
            for j, hook in enumerate(_member(group, "hooks", list)):
                command = str(_member(hook, "command", str))
                if event in missing and missing[event][0] == command:
                    del missing[event]
                elif "byheart-hook" in command and f"--agent {agent}" in command:
                    stale.append(("hooks", event, i, "hooks", j))
    for path in reversed(stale):
        text = _without(text, path)
    for event, (_, group) in missing.items():
        _member(_member(_settings(text), "hooks", dict), event, list)
        text = jsonc.insert(text if text.strip() else "{}\n", ("hooks", event, -1), group)
    return text


def _with_mcp(text: str, wanted: bool) -> str:
    entry = {"command": script("byheart"), "args": ["mcp"]}
    present = _member(_member(_settings(text), "mcpServers", dict), "byheart", dict)
    if present and wanted and entry.items() <= present.items():
        return text
    if present:
        text = _without(text, ("mcpServers", "byheart"))
    return jsonc.insert(text if text.strip() else "{}\n", ("mcpServers", "byheart"), entry) if wanted else text


def _codex_config(text: str, wanted: bool) -> str:
    """`notify` needs no trust, so capture works before the user has approved the hooks. A user's own is left alone."""
    document: Any = tomlkit.parse(text)
    notify = [script("byheart-hook"), "Stop", "--agent", CODEX]
    ours = "byheart-hook" in str(document.get("notify", ""))
    if wanted and (ours or "notify" not in document) and document.get("notify") != notify:
        document["notify"] = notify
    elif ours and not wanted:
        del document["notify"]
    present = _member(_member(document, "mcp_servers", dict), "byheart", dict)
    if wanted and present.get("command") != script("byheart"):
        document.setdefault("mcp_servers", tomlkit.table(True))["byheart"] = {
            "command": script("byheart"),
            "args": ["mcp"],
        }
    elif present and not wanted:
        del document["mcp_servers"]["byheart"]
        return tomlkit.dumps(document).rstrip() + "\n"
    return tomlkit.dumps(document)


def _settings(text: str) -> Any:
    return jsonc.loads(text) if text.strip() else {}


def _member(parent: object, key: str, kind: type) -> Any:
    if not isinstance(parent, dict) or not isinstance(value := parent.get(key, kind()), kind):
        raise ValueError(f"{key!r} is not where or what it should be")
    return value


def _without(text: str, path: jsonc.KeyPath) -> str:
    """Also without the containers that held nothing else."""
    while len(path) > 1:
        parent = _settings(text)
        for key in path[:-1]:
            parent = parent[key]
        if len(parent) > 1 and not (path[-1] == "hooks" and isinstance(path[-2], int)):
            break
        path = path[:-1]
    return jsonc.remove(text, path)
