"""What a hook leaves for the background worker: a small file for each start, stop and end. Standard library only."""

import json
import os
import time

from byheart.server import wire


def note(root: str, event: str, agent: str, payload: bytes, *, is_milestone: bool) -> None:
    given = json.loads(payload.decode("utf-8-sig", "replace"))
    if not isinstance(given, dict):
        raise ValueError("the input is not a JSON object")
    session = str(given.get("session_id") or given.get("thread-id") or "")
    if session and wire.enabled("BYHEART_OTR"):
        # The same mark as parts.privacy makes.
        with open(os.path.join(wire.prepare(root, "off-record"), session.encode(errors="replace").hex()[:200]), "w"):
            return
    if not is_milestone:
        return
    fields = {"cwd": given.get("cwd"), "transcript": given.get("transcript_path")}
    record = {name: value for name, value in fields.items() if isinstance(value, str)}
    record |= {"event": event, "agent": agent, "session": session}
    path = os.path.join(wire.prepare(root, "run", "milestones"), f"{time.time_ns()}-{os.getpid()}")
    with open(path + ".tmp", "w", encoding="utf-8", errors="replace") as file:
        json.dump(record, file, ensure_ascii=False)
    os.replace(path + ".tmp", path + ".json")
    wire.start_once(root, "worker", "byheart.hooks.worker")
