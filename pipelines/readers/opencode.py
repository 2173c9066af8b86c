"""OpenCode's sessions, from its database or from `opencode export`.

Either is first written out as lines, one for each part of a message. A line holds only what will not change once the
message is finished, so a session grows at its end as a file does.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, QUESTION, SHELL, Turn
from pipelines.readers.actions import answered, called, refused, targets_of
from pipelines.readers.opencode_database import Stored
from pipelines.readers.reader import LineDecoder, Unreadable
from pipelines.readers.speech import moment, spoken, typed


class _Session(Struct, gc=False):
    id: str = ""
    parentID: str | None = None
    directory: str = ""


class _Time(Struct, omit_defaults=True, gc=False):
    created: float | None = None
    completed: float | None = None


class _Place(Struct, gc=False):
    cwd: str = ""


class _Info(Struct, gc=False):
    role: str
    time: _Time
    path: _Place | None = None
    summary: Raw = Raw()


class _Metadata(Struct, omit_defaults=True, gc=False):
    exit: Any = None
    answers: Any = None
    # Our plugin notes here what was typed after a slash command, whose template is stored as the person's text.
    byheartTyped: str | None = None


class _State(Struct, omit_defaults=True, gc=False):
    status: str = ""
    input: Any = None
    output: str | None = None
    error: str | None = None
    metadata: _Metadata | None = None


class _Part(Struct, omit_defaults=True, gc=False):
    type: str
    text: str | None = None
    synthetic: bool | None = None
    ignored: bool | None = None
    metadata: _Metadata | None = None
    tool: str = ""
    state: _State | None = None


class _Line(Struct, omit_defaults=True, gc=False):
    type: str
    session: _Session | None = None
    role: str = ""
    created: float | None = None
    place: int = 0
    part: _Part | None = None


class _Exported(Struct):
    info: Raw = Raw()
    parts: list[Raw] = []


class _Export(Struct):
    info: Raw
    messages: list[_Exported]


_decode_session = LineDecoder(_Session)
_decode_info = LineDecoder(_Info)
_decode_part = LineDecoder(_Part)
_decode_line = LineDecoder(_Line)
_decode_export = LineDecoder(_Export)

_TOOLS = {"bash": SHELL, "shell": SHELL, "question": QUESTION}
_TOOLS |= dict.fromkeys(("write", "edit", "multiedit", "patch", "apply_patch"), EDIT)
_BOOKKEEPING = "step-start step-finish reasoning snapshot patch file agent subtask retry compaction".split()
_UNREADABLE = b"null\n"
_REFUSED = "The user rejected permission"
# `opencode run` puts an argument that has a space between quotes.
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.S)


class OpenCodeReader:
    def __init__(self, session: str, since: datetime) -> None:
        self.session = session
        self._at = since
        self._cwd = ""
        self._delegated = False

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        parsed = _decode_line(line)
        if session := parsed.session:
            self.session = session.parentID or session.id or self.session
            self._cwd, self._delegated = session.directory, bool(session.parentID)
        if not (part := parsed.part):
            return []
        self._at = moment(parsed.created, self._at)
        # A fork gives its copies new ids, and keeps their times.
        key = digest(parsed.created, parsed.role, parsed.place, part.text)
        turn = Turn(key, Speaker.TOOL, "", self._at, self._cwd, offset=offset)
        if part.state:
            return _tool(replace(turn, tool=_TOOLS.get(part.tool, "other")), part.state)
        if parsed.role == "assistant":
            turn = replace(turn, speaker=Speaker.ASSISTANT, text=spoken(part.text or ""))
        elif parsed.role == "user" and not self._delegated:
            turn = replace(turn, speaker=Speaker.PERSON, text=_typed(part))
        return [turn] if turn.text else []


def export_as_lines(document: bytes) -> bytes:
    """Raises Unreadable."""
    export = _decode_export(document)
    messages = (Stored(bytes(message.info), list(map(bytes, message.parts))) for message in export.messages)
    return b"".join(as_lines(bytes(export.info), messages))


def as_lines(described: bytes, messages: Iterable[Stored]) -> Iterator[bytes]:
    """A reply that is still being written is left out, unless a later reply shows that it was broken off."""
    session, lines = _decode_session(described), list[bytes]()
    unfinished = slice(0, 0)
    for message in messages:
        try:
            info = _decode_info(message.info)
        except Unreadable:
            lines.append(_UNREADABLE)
            continue
        start = len(lines)
        if bytes(info.summary) != b"true":  # What a compaction wrote was never said.
            lines += [line for place, part in enumerate(message.parts) if (line := _line(info, place, part))]
        if info.role == "assistant":
            unfinished = slice(0, 0) if info.time.completed else slice(start, len(lines))
            session.directory = session.directory or (info.path.cwd if info.path else "")
    del lines[unfinished]
    yield msgspec.json.encode(_Line("session", session)) + b"\n"
    yield from lines


def _line(info: _Info, place: int, stored: bytes) -> bytes:
    try:
        part = _decode_part(stored)
    except Unreadable:
        return _UNREADABLE
    if part.type in _BOOKKEEPING or part.synthetic or part.ignored:
        return b""
    if state := part.state:
        if state.status in ("pending", "running"):
            return b""
        tool = _TOOLS.get(part.tool, "other")
        state.input = state.input if tool == QUESTION else targets_of(tool, state.input)
        state.output = state.output if state.metadata and state.metadata.exit else None
    known = part if part.type in ("text", "tool") else None
    return msgspec.json.encode(_Line(part.type, None, info.role, info.time.created, place, known)) + b"\n"


def _typed(part: _Part) -> str:
    noted = part.metadata.byheartTyped if part.metadata else None
    text = (part.text or "") if noted is None else noted
    if quoted := _QUOTED.fullmatch(text.strip()):
        text = quoted[1].replace('\\"', '"')
    return typed(text)


def _tool(call: Turn, state: _State) -> list[Turn]:
    metadata, error = state.metadata or _Metadata(), state.error or ""
    if call.tool == QUESTION:
        return _answers(call, state.input, metadata.answers)
    if error.removeprefix("Error: ").startswith(_REFUSED):
        return refused(call, state.input, error.partition("feedback:")[2])
    failed = state.status == "error" or bool(metadata.exit)
    return called(call, state.input, (error or state.output or "") if failed else None)


def _answers(call: Turn, given: object, answers: object) -> list[Turn]:
    questions = given.get("questions") if isinstance(given, dict) else None
    if not (isinstance(questions, list) and isinstance(answers, list)):
        return []
    turns = []
    for asked, chosen in zip(questions, answers, strict=False):
        if isinstance(asked, dict) and isinstance(chosen, list):
            turns += answered(call, str(asked.get("question") or ""), ", ".join(map(str, chosen)))
    return turns
