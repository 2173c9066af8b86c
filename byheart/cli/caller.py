"""Whether a command was run by an agent, in its shell. It is for a label: an agent could unset these."""

import os

from byheart.cli.options import is_interactive

_SET_BY_AGENTS = ("CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "COPILOT_CLI", "CURSOR_AGENT")


def is_an_agent() -> bool:
    # An editor's own terminal may have Claude Code's variable, and Claude Code's shell has no terminal.
    return any(map(os.environ.get, _SET_BY_AGENTS)) or (bool(os.environ.get("CLAUDECODE")) and not is_interactive())
