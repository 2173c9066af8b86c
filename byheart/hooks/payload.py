"""What an agent sends to a hook."""

import math
import shlex
from typing import Any, NamedTuple

import msgspec

from curator.errors import BadUsage
from curator.model.requests import Scope
from curator.model.turns import EDIT
from pipelines.readers.actions import targets_of
from pipelines.readers.reader import LineDecoder, Unreadable

_SHELLS = ("Bash", "PowerShell", "run_shell_command", "shell", "exec_command")
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace")
_LONGEST_COMMAND = 200_000


class Payload(msgspec.Struct):
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    hook_event_name: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_response: Any = None
    error: Any = None

    @property
    def command(self) -> str:
        """Empty for any tool but a shell."""
        given = self.tool_input if self.tool_name in _SHELLS and isinstance(self.tool_input, dict) else {}
        command = given.get("command") or ""
        return (shlex.join(map(str, command)) if isinstance(command, list) else str(command))[:_LONGEST_COMMAND]

    @property
    def edited(self) -> list[str]:
        return targets_of(EDIT, self.tool_input) if self.tool_name in _EDITORS else []


_decode = LineDecoder(Payload)


class Hook(NamedTuple):
    """Past the `deadline` nobody listens, so nothing counts as given."""

    event: str
    agent: str
    payload: bytes
    deadline: float = math.inf

    def read(self) -> Payload:
        try:
            return _decode(self.payload)
        except Unreadable:
            raise BadUsage("The hook's input is not the JSON that an agent sends.", "") from None

    def scope(self, given: Payload) -> Scope:
        return Scope(
            given.cwd or "/", reader=self.agent, is_a_subagent=self.listener(given) != (given.session_id or "")
        )

    def listener(self, given: Payload) -> str:
        """A subagent has a context of its own, so what it is given is counted apart."""
        session = given.session_id or ""
        return f"{session}/{given.agent_id or ''}" if given.agent_id or self.event == "SubagentStart" else session
