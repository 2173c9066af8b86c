"""Gemini CLI's chat files. A message is written again under the same id each time it grows."""

import re
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, SHELL, Turn
from pipelines.readers.reader import LineDecoder
from pipelines.readers.speech import LONGEST_COMMAND, LONGEST_ERROR, command_or_path, moment, spoken, typed


class _Part(Struct, gc=False):
    text: str | None = None
    thought: Any = None


class _Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: dict[str, Any] | None = None
    status: str = ""
    result: Any = None


class _Update(Struct, gc=False):
    messages: "list[_Record] | None" = None


class _Record(Struct, gc=False):
    id: str | None = None
    type: str = ""
    timestamp: str | float | None = None
    content: str | list[_Part | str] | _Part | None = None
    toolCalls: list[_Call] | None = None
    sessionId: str | None = None
    kind: str | None = None
    rewind_to: str | None = field(name="$rewindTo", default=None)
    update: _Update | None = field(name="$set", default=None)


class _Document(Struct):
    sessionId: str = ""
    kind: str = ""
    messages: list[Raw] = []


_decode = LineDecoder(_Record)
_decode_document = LineDecoder(_Document)
_TOOLS = {"run_shell_command": SHELL, "write_file": EDIT, "replace": EDIT}
_EXIT = re.compile(r"^Exit Code: (\d+)", re.M)
_TRAILER = re.compile(
    r"</?untrusted_context>|^(?:Output: |(?:Exit Code|Process Group PGID|Command|Directory|Signal): .*)", re.M
)
_ATTACHED = "--- Content from referenced files ---"


class GeminiReader:
    def __init__(self, session: str, since: datetime, cwd: str) -> None:
        self.session = session
        self._at = since
        self._cwd = cwd
        self._delegated = False

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        """A turn that comes again under its id takes the earlier one's place."""
        record = _decode(line)
        if record.sessionId:
            self.session, self._delegated = record.sessionId, record.kind == "subagent"
        if record.rewind_to:
            return [Turn(record.rewind_to, Speaker.INJECTED, "", self._at, rewinds=True)]
        # After a compression the whole list is written anew. What it leaves out was said all the same.
        messages = record.update.messages or () if record.update else (record,)
        return [turn for message in messages for turn in self._message(message, offset)]

    def _message(self, record: _Record, offset: int) -> list[Turn]:
        self._at = moment(record.timestamp, self._at)
        parts = record.content if isinstance(record.content, list) else [record.content]
        text = "\n".join(p if isinstance(p, str) else "" if p.thought else p.text or "" for p in parts if p)
        key = record.id or digest(self._at, text)
        if record.type == "user":
            text = "" if self._delegated else command_or_path(typed(text.partition(_ATTACHED)[0]))
            return [Turn(key, Speaker.PERSON, text, self._at, self._cwd, offset=offset)] if text else []
        if record.type != "gemini":
            return []
        said = (
            [Turn(key, Speaker.ASSISTANT, text, self._at, self._cwd, offset=offset)] if (text := spoken(text)) else []
        )
        return said + [
            self._tool(key, call, offset) for call in record.toolCalls or () if call.status in ("success", "error")
        ]

    def _tool(self, message: str, call: _Call, offset: int) -> Turn:
        tool, given, output = _TOOLS.get(call.name, "other"), call.args or {}, _output(call.result)
        target = str(given.get("command") or given.get("file_path") or "") if tool != "other" else ""
        failed = call.status == "error" or (tool == SHELL and any(map(int, _EXIT.findall(output)[-1:])))
        text = spoken(_TRAILER.sub("", output), LONGEST_ERROR) if failed else ""
        key = digest(message, call.id)
        return Turn(
            key, Speaker.TOOL, text, self._at, self._cwd, "", tool, spoken(target, LONGEST_COMMAND), failed, offset
        )


def as_lines(document: bytes) -> bytes:
    """The older form, one JSON document that is rewritten whole, as the lines of the newer. Raises Unreadable."""
    parsed = _decode_document(document)
    header = msgspec.json.encode({"sessionId": parsed.sessionId, "kind": parsed.kind})
    return b"\n".join([header, *(bytes(m).replace(b"\r", b"").replace(b"\n", b"") for m in parsed.messages), b""])


def _output(result: object) -> str:
    match result:
        case [{"functionResponse": {"response": dict(response)}}, *_]:
            return str(response.get("output") or response.get("error") or "")
    return result if isinstance(result, str) else ""
