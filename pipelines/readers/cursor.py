"""Cursor's agent transcripts. They have no ids and no results of tools, and only a prompt may have a time."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from msgspec import Struct

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import EDIT, SHELL, Turn
from pipelines.readers.actions import called, targets_of
from pipelines.readers.reader import LineDecoder
from pipelines.readers.speech import spoken, typed


class _Block(Struct, gc=False):
    type: str = ""
    text: str | None = None
    name: str | None = None
    input: Any = None


class _Message(Struct, gc=False):
    content: str | list[_Block]


class _Line(Struct, gc=False):
    role: str = ""
    message: _Message | None = None


_decode = LineDecoder(_Line)
_TOOLS = {"Shell": SHELL}
_TOOLS |= dict.fromkeys(("Write", "StrReplace", "Edit", "MultiEdit", "Delete", "EditNotebook", "ApplyPatch"), EDIT)
# Attached files come first and may hold the tag themselves, so the last one that begins a line counts.
_QUERY_START = re.compile(r"(?:^|(?<=>))<user_query>", re.M)
_STAMP = re.compile(r"<timestamp>\w+, (\w{3})\w* (\d+, \d{4}, \d+:\d\d)\s([AP])M \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)")
# What Cursor sends in the person's name when a button is pressed or a background task ends.
_CANNED = re.compile(
    r"^Implement the plan as specified, it is attached|\ABriefly inform the user about the task result"
    r"|\APerform any necessary follow-up actions",
    re.M,
)
# It stands where the model's reasoning was.
_WITHHELD = re.compile(r"^\[REDACTED\]$", re.M)


class CursorReader:
    def __init__(self, session: str, since: datetime, cwd: str, *, delegated: bool = False) -> None:
        """In a `delegated` transcript the prompts were written by another agent."""
        self.session = session
        self._at = since
        self._cwd = cwd
        self._delegated = delegated
        self._before = ""

    def turns(self, line: bytes, offset: int) -> list[Turn]:
        parsed = _decode(line)
        if parsed.message is None or parsed.role not in ("user", "assistant"):
            return []
        content = parsed.message.content
        blocks = [_Block("text", content)] if isinstance(content, str) else content
        text = "\n".join(block.text for block in blocks if block.type == "text" and block.text)
        # Cursor writes the file anew, so offsets may move. A line is known by itself and the one before it.
        before, self._before = self._before, digest(line.strip())
        key = digest(self.session, before, self._before)
        if parsed.role == "user":
            return self._person(text, key, offset)
        said = spoken(_WITHHELD.sub("", text))
        turns = [Turn(key, Speaker.ASSISTANT, said, self._at, self._cwd, offset=offset)] if said else []
        for place, block in enumerate(blocks):
            if block.type == "tool_use":
                tool = _TOOLS.get(block.name or "", "other")
                call = Turn(digest(key, place), Speaker.TOOL, "", self._at, self._cwd, tool=tool, offset=offset)
                turns += called(call, targets_of(tool, block.input), None)
        return turns

    def _person(self, message: str, key: str, offset: int) -> list[Turn]:
        stamped = _stamped(message)
        self._at = stamped or self._at
        text = "" if self._delegated else typed(_query(message))
        if not text or _CANNED.search(text):
            return []
        # With its time, a prompt is the same one in a copy of the chat, and after a summary has replaced the rest.
        key = digest(stamped, text) if stamped else key
        return [Turn(key, Speaker.PERSON, text, self._at, self._cwd, offset=offset)]


def _query(message: str) -> str:
    """Without the tag, a message that begins with another tag or a bracket is context that Cursor put in."""
    *attached, query = _QUERY_START.split(message)
    if attached:
        return query.rsplit("</user_query>", 1)[0]
    return "" if message.lstrip().startswith(("<", "[")) else message


def _stamped(message: str) -> datetime | None:
    if not (found := _STAMP.search(message)):
        return None
    month, rest, half, sign, hours, minutes = found.groups()
    ahead = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    with suppress(ValueError, OverflowError):
        local = datetime.strptime(f"{month} {rest} {half}M", "%b %d, %Y, %I:%M %p")
        return local.replace(tzinfo=timezone(-ahead if sign == "-" else ahead)).astimezone(UTC)
    return None
