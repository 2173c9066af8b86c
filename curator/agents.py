"""The coding agents, and where each keeps its settings."""

import os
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


def agent_home(agent: str) -> Path:
    """Where it keeps its settings."""
    variable, default, below = _HOMES[agent]
    return Path(os.environ.get(variable) or default).expanduser() / below
