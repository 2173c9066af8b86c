"""Codex's rollout files. Each message is stored twice; only the event says what the person really typed."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, SHELL, Turn
from pipelines.readers.reader import LineDecoder, Unreadable
from pipelines.readers.speech import LONGEST_COMMAND, LONGEST_ERROR, moment, spoken, typed


class _Line(Struct, gc=False):
    type: str = ""
    timestamp: str | float | None = None
    payload: Raw = Raw()


class _Text(Struct, gc=False):
    text: str | None = None


class _Item(Struct, gc=False):
    type: str = ""
    id: str | None = None
    content: Raw = Raw()
    command: str | list[str] | None = None
    aggregated_output: Raw = Raw()
    exit_code: int | None = None
    status: str | None = None
    changes: dict[str, Raw] | list[Any] | None = None


class _Git(Struct, gc=False):
    branch: str | None = None


class _Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    cwd: str | None = None
    git: _Git | None = None
    source: Any = None
    history_mode: str | None = None
    message: Any = None
    item: _Item | None = None
    name: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    output: Any = None


class _Arguments(Struct, gc=False):
    command: str | list[str] | None = None
    cmd: str | None = None


_decode_line = LineDecoder(_Line)
_decode_payload = LineDecoder(_Payload)
_decode_arguments = LineDecoder(_Arguments)
_decode_texts: LineDecoder[list[_Text] | str | None] = LineDecoder(list[_Text] | str | None)  # type: ignore[arg-type]
_EXIT = re.compile(r"(?:Exit code:|exited with code|\"exit_code\":) ?(-?\d+)")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.M)
_REQUEST = "## My request for Codex:"


class CodexReader:
    def __init__(self, session: str, since: datetime) -> None:
        self.session = session
        self._at = since
        self._cwd = ""
        self._branch = ""
        self._described = self._delegated = self._has_items = False
        self._calls: dict[str | None, tuple[str, list[str], int]] = {}
        self._last: tuple[Speaker, str] | None = None

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        parsed = _decode_line(line)
        if parsed.type not in ("session_meta", "turn_context", "event_msg", "response_item") or not parsed.payload:
            return []
        if parsed.type == "response_item" and self._has_items:
            return []
        payload = _decode_payload(parsed.payload)
        self._at = moment(parsed.timestamp, self._at)
        if parsed.type == "event_msg":
            return self._event(payload, offset)
        if parsed.type == "response_item":
            return self._legacy_tool(payload, offset)
        self._cwd = payload.cwd or self._cwd
        if parsed.type == "session_meta" and not self._described:  # A fork goes on to copy its parent's.
            self._described = True
            self.session = payload.id or self.session
            self._branch = (payload.git and payload.git.branch) or ""
            self._delegated = "subagent" in str(payload.source).lower()
            self._has_items = payload.history_mode == "paginated"
        return []

    def _event(self, payload: _Payload, offset: int) -> list[Turn]:
        if payload.type in ("user_message", "agent_message") and isinstance(payload.message, str):
            return self._message(payload.type == "user_message", payload.message, None, offset)
        if payload.type != "item_completed" or not (item := payload.item):
            return []
        if item.type in ("UserMessage", "AgentMessage"):
            return self._message(item.type == "UserMessage", _text(item.content), item.id, offset)
        self._calls.pop(item.id, None)
        failed = item.status in ("failed", "declined") or bool(item.exit_code)
        if item.type == "CommandExecution":
            output = _text(item.aggregated_output) if failed else ""
            return self._tools(item.id, SHELL, [_command(item.command)], output, failed, offset)
        if item.type == "FileChange" and isinstance(item.changes, dict):
            return self._tools(item.id, EDIT, list(item.changes), "", failed, offset)
        return []

    def _message(self, from_person: bool, text: str, key: str | None, offset: int) -> list[Turn]:
        speaker = Speaker.PERSON if from_person else Speaker.ASSISTANT
        text = typed(text.rpartition(_REQUEST)[2]) if from_person else spoken(text)
        if not text or (from_person and self._delegated) or self._last == (speaker, text):
            return []
        self._last = (speaker, text)
        key = key if key and len(key) > 16 else digest(self._at, text)  # Early versions number items from 1.
        return [Turn(key, speaker, text, self._at, self._cwd, self._branch, offset=offset)]

    def _legacy_tool(self, payload: _Payload, offset: int) -> list[Turn]:
        if payload.type == "custom_tool_call" and payload.name == "apply_patch":
            self._calls[payload.call_id] = (EDIT, _PATCHED.findall(str(payload.input)), offset)
        elif payload.type == "function_call" and payload.name in ("shell", "shell_command", "exec_command"):
            with suppress(Unreadable):
                given = _decode_arguments(str(payload.arguments).encode())
                self._calls[payload.call_id] = (SHELL, [_command(given.cmd or given.command)], offset)
        elif payload.type.endswith("call_output") and payload.call_id in self._calls:
            tool, targets, start = self._calls.pop(payload.call_id)
            output = str(payload.output)
            failed = bool((status := _EXIT.search(output)) and int(status[1]))
            if failed and output.startswith('{"output"'):
                output = str(_decode_payload(output.encode()).output)
            error = output.split("Output:\n", 1)[-1] if failed else ""
            return self._tools(payload.call_id, tool, targets, error, failed, start)
        return []

    def _tools(
        self, key: str | None, tool: str, targets: list[str], output: str, failed: bool, offset: int
    ) -> list[Turn]:
        self._last = None
        text, where = spoken(output, LONGEST_ERROR), (self._cwd, self._branch)
        return [
            Turn(
                digest(key or self._at, target),
                Speaker.TOOL,
                text,
                self._at,
                *where,
                tool,
                spoken(target, LONGEST_COMMAND),
                failed,
                offset,
            )
            for target in targets
        ]


def _command(command: str | list[str] | None) -> str:
    if isinstance(command, list):
        return command[2] if len(command) == 3 and command[1] in ("-lc", "-c") else " ".join(command)
    return command or ""


def _text(content: Raw) -> str:
    parts = _decode_texts(content) if content else None
    return parts if isinstance(parts, str) else "\n".join(part.text or "" for part in parts or ())
