"""What each agent's settings must hold for byheart to work in it."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from byheart.setup import codex_settings
from byheart.setup.json_settings import HookEntry, inserted, parsed, with_hooks, with_server
from curator import jsonc
from curator.agents import CLAUDE, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE, agent_home

NAMES = "Claude Code, Codex, Gemini CLI, OpenCode, Copilot CLI or Cursor"
# Cursor does not start a user's MCP server in the workspace, so it is told where that is.
FOLDER_VARIABLE = "BYHEART_MCP_FOLDER"
# Above the hook's own longest deadline.
_TIMEOUT_SECONDS = 10
# Codex allows SessionEnd no more, and warns at each start about a hook that asks for it.
_CODEX_SESSION_END_SECONDS = 3
_COMMON = ("SessionStart", "UserPromptSubmit", "SubagentStart", "Stop", "PreCompact", "SessionEnd")
# The agent's name for an event, ours, and the tool that it is limited to.
EVENTS: dict[str, list[tuple[str, str, str]]] = {
    CLAUDE: [(e, e, "") for e in _COMMON]
    + [(e, e, "Bash") for e in ("PreToolUse", "PostToolUseFailure")]
    + [("PostToolUse", "PostToolUseFailure", "Bash")],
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
    OPENCODE: [],  # It has a plugin instead.
    COPILOT: [(e, e, "") for e in _COMMON if e != "SubagentStart"]
    + [
        ("subagentStart", "SubagentStart", ""),
        ("PreToolUse", "PreToolUse", "Bash"),
        ("PostToolUse", "PostToolUseFailure", "Bash"),
    ],
    CURSOR: [
        ("sessionStart", "SessionStart", ""),
        ("beforeSubmitPrompt", "UserPromptSubmit", ""),
        ("preToolUse", "PreToolUse", "Shell"),
        ("postToolUse", "PostToolUseFailure", "Shell"),
        ("postToolUseFailure", "PostToolUseFailure", "Shell"),
        ("stop", "Stop", ""),
        ("preCompact", "PreCompact", ""),
        ("sessionEnd", "SessionEnd", ""),
    ],
}
# The same for the tools that edit files. Their hook's command ends in --edits, by which it is told from the shell's.
_EDITS = {
    CLAUDE: [("PreToolUse", "PreToolUse", "Edit|Write|MultiEdit|NotebookEdit")],
    CODEX: [("PreToolUse", "PreToolUse", "apply_patch")],
    GEMINI: [("AfterTool", "PostToolUseFailure", "^(write_file|replace)$")],
    COPILOT: [("PreToolUse", "PreToolUse", "Edit|Write")],
}
_PROGRAMS = {
    CLAUDE: "claude",
    CODEX: "codex",
    GEMINI: "gemini",
    OPENCODE: "opencode",
    COPILOT: "copilot",
    CURSOR: "cursor cursor-agent",
}


@dataclass(frozen=True)
class SettingsFile:
    """`rewrite` takes the file's text and whether byheart should be in it. It raises ValueError on a bad file.

    A file whose text it takes away is removed.
    """

    agent: str
    path: Path
    rewrite: Callable[[str, bool], str]


def script(name: str) -> str:
    """By its full path, since an agent's PATH is often not the shell's."""
    beside = Path(sys.executable).with_name(name)
    return str(beside) if beside.exists() else shutil.which(name) or name


def found_agents() -> list[str]:
    return [
        agent
        for agent, programs in _PROGRAMS.items()
        if agent_home(agent).exists() or any(map(shutil.which, programs.split()))
    ]


def settings_files(agent: str) -> list[SettingsFile]:
    folder, hooks, mcp = agent_home(agent), partial(_with_hooks, agent), partial(_with_mcp, agent)
    files: dict[Path, Callable[[str, bool], str]]
    if agent == CODEX:
        in_config = codex_settings.hooks_belong_in_config(folder)
        files = {
            folder / "hooks.json": lambda text, wanted: hooks(text, wanted and not in_config),
            folder / "config.toml": partial(_codex_config, in_config),
        }
    elif agent == GEMINI:
        files = {folder / "settings.json": lambda text, wanted: mcp(hooks(text, wanted), wanted)}
    elif agent == OPENCODE:
        # It merges this file with opencode.jsonc, so a user's own can stay as it is.
        files = {folder / "plugins/byheart.js": partial(_own_file, _opencode_plugin()), folder / "opencode.json": mcp}
    elif agent == COPILOT:
        files = {folder / "hooks/byheart.json": partial(_own_file, _copilot_hooks()), folder / "mcp-config.json": mcp}
    elif agent == CURSOR:
        files = {folder / "hooks.json": _cursor_hooks, folder / "mcp.json": mcp}
    else:
        state = (folder if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"
        files = {
            folder / "settings.json": hooks,
            state: lambda text, wanted: mcp(text, wanted and not plugin_enabled()),
        }
    return [SettingsFile(agent, path, rewrite) for path, rewrite in files.items()]


def plugin_enabled() -> bool:
    try:
        plugins = jsonc.loads((agent_home(CLAUDE) / "settings.json").read_text("utf-8-sig"))["enabledPlugins"]
        return any(name.startswith("byheart@") and on for name, on in plugins.items())
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return False


def _hooks(agent: str) -> list[HookEntry]:
    entries = []
    for theirs, ours, tool in (*EVENTS[agent], *_EDITS.get(agent, ())):
        command = shlex.join([script("byheart-hook"), ours, "--agent", agent])
        if (theirs, ours, tool) not in EVENTS[agent]:
            command += " --edits"
        if agent == COPILOT:
            command += " || true"  # It denies a tool whose hook fails, as ours would once byheart is uninstalled.
        longest = _CODEX_SESSION_END_SECONDS if (agent, theirs) == (CODEX, "SessionEnd") else None
        timeout = longest or _TIMEOUT_SECONDS * (1000 if agent == GEMINI else 1)
        hook: dict[str, object] = {"type": "command", "command": command, "timeout": timeout}
        limit: dict[str, object] = {"matcher": tool} if tool else {}
        item = limit | (hook if agent in (COPILOT, CURSOR) else {"hooks": [hook]})
        entries.append(HookEntry(theirs, command, item, longest_timeout=longest))
    return entries


def _with_hooks(agent: str, text: str, wanted: bool) -> str:
    return with_hooks(text, agent, _hooks(agent) if wanted else [])


def _with_mcp(agent: str, text: str, wanted: bool) -> str:
    entry: dict[str, object] = {"command": script("byheart"), "args": ["mcp"]}
    if agent == OPENCODE:
        entry = {"type": "local", "command": [script("byheart"), "mcp"]}
    elif agent == COPILOT:
        entry |= {"type": "local", "tools": ["*"]}
    elif agent == CURSOR:
        entry["env"] = {FOLDER_VARIABLE: "${workspaceFolder}"}
    return with_server(text, "mcp" if agent == OPENCODE else "mcpServers", entry if wanted else None)


def _cursor_hooks(text: str, wanted: bool) -> str:
    """Cursor wants a version in the file, so one that has nothing else is removed."""
    after = _with_hooks(CURSOR, text, wanted)
    if wanted:
        return after if "version" in parsed(after) else inserted(after, ("version",), 1)
    return "" if after != text and "".join(after.split()) == '{"version":1}' else after


def _copilot_hooks() -> str:
    hooks: dict[str, list[object]] = {}
    for hook in _hooks(COPILOT):
        hooks.setdefault(hook.event, []).append(hook.item)
    return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"


def _opencode_plugin() -> str:
    plugin = Path(__file__).with_name("opencode_plugin.js").read_text("utf-8")
    return plugin.replace('"byheart-hook"', json.dumps(script("byheart-hook")))


def _own_file(content: str, text: str, wanted: bool) -> str:
    """A file that holds nothing but byheart's."""
    if not text.strip() or "byheart-hook" in text:
        return content if wanted else ""
    if wanted:
        raise ValueError("byheart did not write it")
    return text


def _codex_config(holds_hooks: bool, text: str, wanted: bool) -> str:
    if not wanted:
        return codex_settings.with_entries(text, notify=None, server=None, hooks=[])
    notify, hooks = [script("byheart-hook"), "Stop", "--agent", CODEX], _hooks(CODEX) if holds_hooks else []
    return codex_settings.with_entries(text, notify=notify, server=script("byheart"), hooks=hooks)
