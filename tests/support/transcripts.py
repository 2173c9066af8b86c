"""Writing Claude Code transcripts."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


class Conversation:
    """Appends to one transcript. Each method returns the conversation, so calls chain."""

    def __init__(self, path, cwd, start=None, branch="main"):
        self.path = Path(path)
        self.cwd = str(cwd)
        self.at = start or datetime.now(UTC) - timedelta(hours=1)
        self.session = self.path.stem
        self.branch = branch
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()

    def line(self, kind, **fields):
        self.at += timedelta(seconds=5)
        common = {"uuid": str(uuid.uuid4()), "timestamp": self.at.isoformat(), "sessionId": self.session}
        return self.raw(
            json.dumps({"type": kind, **common, "cwd": self.cwd, "gitBranch": self.branch, **fields}) + "\n"
        )

    def raw(self, data):
        with self.path.open("ab") as file:
            file.write(data.encode() if isinstance(data, str) else data)
        return self

    def user(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, text):
        return self.line("assistant", message={"role": "assistant", "content": [{"type": "text", "text": text}]})

    def tool(self, name, given, output, failed=False):
        call = f"toolu_{uuid.uuid4().hex}"
        self.line("assistant", message={"content": [{"type": "tool_use", "id": call, "name": name, "input": given}]})
        return self.user([{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}])

    def run(self, command, output="ok", failed=False):
        return self.tool("Bash", {"command": command}, output, failed)

    def edit(self, path):
        return self.tool("Edit", {"file_path": f"{self.cwd}/{path}"}, "The file has been updated.")
