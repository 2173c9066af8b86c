"""The coding agents, and where each keeps its settings."""

import os
from collections.abc import Mapping
from pathlib import Path

CLAUDE, CODEX, GEMINI = "claude-code", "codex", "gemini"
OPENCODE, COPILOT, CURSOR = "opencode", "copilot", "cursor"
# The variable that moves it, its default, and the folder below either.
_HOMES = {
    CLAUDE: ("CLAUDE_CONFIG_DIR", "~/.claude", ""),
    CODEX: ("CODEX_HOME", "~/.codex", ""),
    GEMINI: ("GEMINI_CLI_HOME", "~", ".gemini"),
    OPENCODE: ("XDG_CONFIG_HOME", "~/.config", "opencode"),
    COPILOT: ("COPILOT_HOME", "~/.copilot", ""),
    CURSOR: ("HOME", "~", ".cursor"),
}


def agent_home(agent: str, environment: Mapping[str, str] = os.environ) -> Path:
    """Where it keeps its settings."""
    variable, default, below = _HOMES[agent]
    return expanded(environment.get(variable) or default, environment) / below


def expanded(path: str, environment: Mapping[str, str]) -> Path:
    first, _, rest = path.partition("/")
    return Path(environment["HOME"], rest) if first == "~" and environment.get("HOME") else Path(path).expanduser()
