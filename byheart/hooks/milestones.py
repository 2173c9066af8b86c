"""What a hook leaves to be curated: a small file for each start, stop and end. Standard library only."""

import json
import os
import time
from collections.abc import Mapping

from byheart.server import wire

# They say where the transcripts are and who judges them. None is a secret, so they are written into the milestone.
_VARIABLES = """HOME CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME COPILOT_HOME XDG_CONFIG_HOME XDG_DATA_HOME OPENCODE_DB
    BYHEART_JUDGE""".split()
_SERVER_SECONDS = 0.3


def note(root: str, event: str, agent: str, payload: bytes, *, is_milestone: bool) -> bool:
    """Says whether it left a milestone."""
    given = json.loads(payload.decode("utf-8-sig", "replace"))
    if not isinstance(given, dict):
        raise ValueError("the input is not a JSON object")
    session = str(given.get("session_id") or given.get("thread-id") or "")
    if session and wire.enabled("BYHEART_OTR"):
        # The same mark as parts.privacy makes.
        with open(os.path.join(wire.prepare(root, "off-record"), session.encode(errors="replace").hex()[:200]), "w"):
            return False
    if is_milestone:
        fields = {"cwd": given.get("cwd"), "transcript": given.get("transcript_path")}
        record = {name: value for name, value in fields.items() if isinstance(value, str)}
        leave(root, record | {"event": event, "agent": agent, "session": session}, os.environ)
    return is_milestone


def leave(root: str, record: Mapping[str, str], environment: Mapping[str, str]) -> None:
    path = os.path.join(wire.prepare(root, "run", "milestones"), f"{time.time_ns()}-{os.getpid()}")
    with open(path + ".tmp", "w", encoding="utf-8", errors="replace") as file:
        json.dump({**record, "variables": variables_of(environment)}, file, ensure_ascii=False)
    os.replace(path + ".tmp", path + ".json")


def announce(root: str) -> None:
    """Tell the server, and give it the environment that a worker would need. That is never written down.

    A server that is started from here has it already. With none to be had, a worker is started instead.
    """
    if not wire.enabled("BYHEART_NO_SERVER"):
        try:
            if wire.exchange(root, "milestone", json.dumps(dict(os.environ)).encode(), _SERVER_SECONDS)[0] == wire.OK:
                return
        except OSError:
            if wire.start_server(root):
                return
    wire.start_once(root, "worker", wire.WORKER)


def variables_of(environment: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, environment[name]) for name in _VARIABLES if name in environment)


def environment_with(variables: tuple[tuple[str, str], ...] | None) -> dict[str, str]:
    """This process's, with a milestone's variables in place of its own. An older byheart's milestone has none."""
    if variables is None:
        return dict(os.environ)
    return {name: value for name, value in os.environ.items() if name not in _VARIABLES} | dict(variables)
