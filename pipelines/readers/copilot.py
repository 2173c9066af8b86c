"""Copilot CLI's event logs. `content` is what the person typed; what the model was sent is in another field."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Raw, Struct

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, QUESTION, SHELL, Turn
from pipelines.readers.actions import answered, called, refused, targets_of
from pipelines.readers.reader import LineDecoder
from pipelines.readers.speech import moment, spoken, typed


class _Event(Struct, gc=False):
    type: str = ""
    id: str | None = None
    timestamp: str | float | None = None
    agentId: str | None = None
    data: Raw = Raw(b"{}")


class _Place(Struct, gc=False):
    cwd: str | None = None
    branch: str | None = None


class _Session(_Place, gc=False):
    sessionId: str | None = None
    context: _Place | None = None
    upToEventId: str | None = None


class _Message(Struct, gc=False):
    content: str | None
    source: str | None = None
    isAutopilotContinuation: bool | None = None


class _Output(Struct, gc=False):
    content: str | None = None
    text_result_for_llm: str | None = None
    message: str | None = None


class _Shell(Struct, gc=False):
    exitCode: int | None = None


class _Execution(Struct, gc=False):
    toolCallId: str
    toolName: str = ""
    arguments: Any = None
    success: bool | None = None
    result: _Output | str | None = None
    error: _Output | str | None = None
    shellExecution: _Shell | None = None


class _Call(NamedTuple):
    tool: str
    targets: list[str]
    offset: int


_decode_event = LineDecoder(_Event)
_decode_session = LineDecoder(_Session)
_decode_message = LineDecoder(_Message)
_decode_execution = LineDecoder(_Execution)

_PLACES = ("session.start", "session.resume", "session.context_changed")
_TOOLS = {"bash": SHELL, "powershell": SHELL, "ask_user": QUESTION}
_TOOLS |= dict.fromkeys(("create", "edit", "str_replace", "str_replace_editor", "insert", "apply_patch"), EDIT)
# A command that fails is a call that succeeds. What hooks add comes after this line.
_EXIT = re.compile(r"^<[^<>\n]*with exit code (-?\d+)>$", re.M)
_REFUSED = "The user rejected this tool call"
_ANSWER = re.compile(r"User (?:responded|selected):\s*(.*)", re.S)


class CopilotReader:
    def __init__(self, session: str, since: datetime) -> None:
        self.session = session
        self._at = since
        self._cwd = ""
        self._branch = ""
        self._calls: dict[str, _Call] = {}

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        event = _decode_event(line)
        self._at = moment(event.timestamp, self._at)
        if event.type in ("user.message", "assistant.message"):
            return self._message(event, offset)
        if event.type == "tool.execution_complete":
            return self._result(_decode_execution(event.data), event, offset)
        if event.type == "tool.execution_start":
            self._begin(_decode_execution(event.data), offset)
        elif event.type == "session.snapshot_rewind":
            return [Turn(_decode_session(event.data).upToEventId or "", Speaker.INJECTED, "", self._at, rewinds=True)]
        elif event.type in _PLACES and not event.agentId:
            data = _decode_session(event.data)
            place = data.context or data
            self.session = data.sessionId or self.session
            self._cwd, self._branch = place.cwd or self._cwd, place.branch or ""
        return []

    def _message(self, event: _Event, offset: int) -> list[Turn]:
        message = _decode_message(event.data)
        if event.type == "assistant.message":
            speaker, text = Speaker.ASSISTANT, spoken(message.content or "")
        elif event.agentId or message.source not in (None, "user") or message.isAutopilotContinuation:
            return []  # A subagent's task, a skill's text, or a nudge from the program.
        else:
            speaker, text = Speaker.PERSON, typed(message.content or "")
        key = event.id or digest(self._at, text)
        return [Turn(key, speaker, text, self._at, self._cwd, self._branch, offset=offset)] if text else []

    def _begin(self, execution: _Execution, offset: int) -> None:
        tool, given = _TOOLS.get(execution.toolName, "other"), execution.arguments
        named = given if isinstance(given, dict) else {}
        if tool == EDIT and named.get("command") == "view":
            tool = "other"
        question = str(named.get("question") or named.get("message") or "")
        targets = [question] if tool == QUESTION else targets_of(tool, given)
        self._calls[execution.toolCallId] = _Call(tool, targets, offset)

    def _result(self, execution: _Execution, event: _Event, offset: int) -> list[Turn]:
        tool, targets, start = self._calls.pop(execution.toolCallId, _Call("other", [""], offset))
        key = event.id or digest(self._at, execution.toolCallId)
        call = Turn(key, Speaker.TOOL, "", self._at, self._cwd, self._branch, tool, offset=start)
        output = _text(execution.error) or _text(execution.result)
        if execution.success is False and output.startswith(_REFUSED):
            return refused(call, targets, output.partition("User feedback:")[2])
        if tool == QUESTION:
            answer = _ANSWER.match(output)
            return answered(call, targets[0], answer[1]) if answer else []
        failed = execution.success is False or bool(execution.shellExecution and execution.shellExecution.exitCode)
        if tool == SHELL and (exits := list(_EXIT.finditer(output))):
            failed, output = failed or int(exits[-1][1]) != 0, output[: exits[-1].start()]
        return called(call, targets, output if failed else None)


def _text(output: _Output | str | None) -> str:
    if isinstance(output, _Output):
        return output.content or output.text_result_for_llm or output.message or ""
    return output or ""
