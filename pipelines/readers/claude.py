"""Claude Code's JSONL transcripts."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from curator.language.text import digest, well_formed
from curator.model import Speaker
from curator.model.turns import EDIT, QUESTION, SHELL, Turn
from pipelines.readers.actions import answered, failed_quietly
from pipelines.readers.reader import LineDecoder, Unreadable
from pipelines.readers.speech import (
    LONGEST_COMMAND,
    LONGEST_ERROR,
    command_or_path,
    moment,
    spoken,
    typed,
    without_slash_command,
)


class _Input(Struct, gc=False):
    command: Any = None
    file_path: Any = None
    notebook_path: Any = None


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    input: _Input | str | list[Any] | None = None
    tool_use_id: str | None = None
    content: Raw = Raw()
    is_error: bool | None = None


_Content = str | list[_Block | str] | _Block | None


class _Message(Struct, gc=False):
    content: _Content = None
    model: str | None = None


class _Origin(Struct, gc=False):
    kind: str | None = None


class _Attachment(Struct, gc=False):
    type: str = ""
    prompt: Raw = Raw()
    commandMode: str | None = None
    origin: _Origin | str | None = None
    isMeta: bool | None = None


class _Line(Struct, gc=False):
    type: str = ""
    uuid: str | None = None
    timestamp: str | float | None = None
    sessionId: str | None = None
    cwd: str | None = None
    gitBranch: str | None = None
    isMeta: bool | None = None
    isSidechain: bool | None = None
    isCompactSummary: bool | None = None
    isApiErrorMessage: bool | None = None
    origin: _Origin | str | None = None
    message: _Message | str | None = None
    attachment: _Attachment | None = None
    operation: str | None = None
    content: Raw = Raw()


class _Kind(Struct):
    type: str = ""


_decode_line = LineDecoder(_Line)
_decode_kind = LineDecoder(_Kind)
_decode_content: LineDecoder[_Content] = LineDecoder(_Content)  # type: ignore[arg-type]

_TOOLS = {"Bash": SHELL, "PowerShell": SHELL, "AskUserQuestion": QUESTION, "ExitPlanMode": "plan"}
_TOOLS |= dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), EDIT)
_REJECTED = ("The user doesn't want to", "Permission for this tool use was denied", "[Request interrupted")
_REASON = re.compile(r"(?:reason for the rejection|the user said):\s*(.+?)(?:\n\nNote: |\Z)", re.S)
_ANSWER = re.compile(r'"([^"]{1,500})"="(.{1,2000}?)"(?=, "|\.(?: |$)| user notes| selected|$)', re.S)
# A pipe into tail hides the exit status, so the output has to tell.
_SMALL_OUTPUT = 4000


class ClaudeReader:
    def __init__(self, session: str, since: datetime, *, delegated: bool = False) -> None:
        """In a `delegated` transcript the prompts were written by another agent."""
        self.session = session
        self._delegated = delegated
        self._at = since
        self._cwd = ""
        self._branch = ""
        self._calls: dict[str | None, tuple[str, str, int]] = {}
        self._queued: Counter[str] = Counter()

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        try:
            parsed = _decode_line(line)
        except Unreadable:
            if _decode_kind(line).type in ("user", "assistant"):
                raise
            return []  # An unknown kind of line may use a known field in its own way.
        self._cwd = parsed.cwd or self._cwd
        self._branch = parsed.gitBranch or self._branch
        self.session = parsed.sessionId or self.session
        message = parsed.message
        content = message.content if isinstance(message, _Message) else message
        if parsed.type == "assistant":
            synthetic = parsed.isApiErrorMessage or (isinstance(message, _Message) and message.model == "<synthetic>")
            return [] if synthetic else self._assistant(parsed, _blocks(content), offset)
        if parsed.type == "user":
            return self._user(parsed, _blocks(content), offset)
        if parsed.type == "queue-operation" and parsed.operation == "enqueue" and parsed.content:
            return self._person(parsed, _blocks(_decode_content(parsed.content)), offset, queued=True)
        attachment = parsed.attachment
        if attachment and attachment.type == "queued_command" and attachment.prompt:
            if attachment.commandMode in (None, "prompt") and _is_human(attachment.origin) and not attachment.isMeta:
                return self._person(parsed, _blocks(_decode_content(attachment.prompt)), offset)
        return []

    def _assistant(self, line: _Line, blocks: list[_Block], offset: int) -> list[Turn]:
        said = []
        for block in blocks:
            if block.type == "text" and block.text:
                said.append(block.text)
            elif block.type == "tool_use":
                given, tool = block.input, _TOOLS.get(block.name or "", "other")
                target = (given.command or given.file_path or given.notebook_path) if isinstance(given, _Input) else ""
                self._calls[block.id] = (tool, target if isinstance(target, str) and tool != "other" else "", offset)
        text = spoken("\n".join(said)) if said else ""
        return [self._turn(line, Speaker.ASSISTANT, text, offset)] if text else []

    def _user(self, line: _Line, blocks: list[_Block], offset: int) -> list[Turn]:
        results = [block for block in blocks if block.type == "tool_result"]
        turns = [turn for block in results for turn in self._result(line, block, offset)]
        if len(results) < len(blocks) and not (line.isMeta or line.isCompactSummary) and _is_human(line.origin):
            turns += self._person(line, blocks, offset)
        return turns

    def _person(self, line: _Line, blocks: list[_Block], offset: int, *, queued: bool = False) -> list[Turn]:
        if line.isSidechain or self._delegated:
            return []
        text = "\n".join(filter(None, (typed(block.text or "") for block in blocks if block.type == "text")))
        words = without_slash_command(text)
        if not words:
            return []
        # What was typed while the agent worked is stored again when it is delivered.
        if queued:
            self._queued[words] += 1
            text = command_or_path(text)
        elif self._queued[words]:
            self._queued[words] -= 1
            return []
        return [self._turn(line, Speaker.PERSON, text, offset)]

    def _result(self, line: _Line, block: _Block, offset: int) -> list[Turn]:
        tool, target, start = self._calls.pop(block.tool_use_id, ("other", "", offset))
        target = spoken(target, LONGEST_COMMAND) if target else ""
        failed = bool(block.is_error)
        if tool == SHELL and not failed and "|" in target and len(block.content) < _SMALL_OUTPUT:
            failed = failed_quietly(target, bytes(block.content).decode(errors="replace"))
        output = _text(block.content) if block.content and (failed or tool == QUESTION) else ""
        key = block.tool_use_id or ""
        if block.is_error and output.startswith(_REJECTED):
            reason = _REASON.search(output)
            words = typed(reason[1]) if reason else ""
            if not words:
                return []
            return [replace(self._turn(line, Speaker.PERSON, words, start, key), tool=tool, target=target)]
        if tool == QUESTION:
            return [
                turn for asked, answer in _ANSWER.findall(output) for turn in self._answer(line, asked, answer, start)
            ]
        turn = self._turn(
            line, Speaker.TOOL, spoken(output, LONGEST_ERROR) if output else "", start, key, tool, target, failed
        )
        return [turn]

    def _answer(self, line: _Line, question: str, answer: str, offset: int) -> list[Turn]:
        asked = self._turn(line, Speaker.ASSISTANT, spoken(question), offset, digest("asked", spoken(question)))
        said = self._turn(line, Speaker.PERSON, typed(answer), offset, digest(asked.text))
        return answered(asked, question, answer, (asked.id, said.id))

    def _turn(
        self,
        line: _Line,
        speaker: Speaker,
        text: str,
        offset: int,
        part: str = "",
        tool: str = "",
        target: str = "",
        failed: bool = False,
    ) -> Turn:
        self._at = moment(line.timestamp, self._at)
        key = (line.uuid or digest(line.timestamp or (self.session, offset), text)) + part[-8:]
        return Turn(key, speaker, text, self._at, self._cwd, self._branch, tool, target, failed, offset)


def _is_human(origin: _Origin | str | None) -> bool:
    return (origin.kind if isinstance(origin, _Origin) else origin) in (None, "human")


def _blocks(content: _Content) -> list[_Block]:
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [_Block("text", item) if isinstance(item, str) else item for item in items]


def _text(content: Raw) -> str:
    try:
        return well_formed("\n".join(block.text or "" for block in _blocks(_decode_content(content))))
    except Unreadable:
        return ""
