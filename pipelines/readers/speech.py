"""Turning raw text into what a turn may hold: no wrappers, no injected text, no secrets, and a bounded length."""

import re
from datetime import UTC, datetime

from msgspec.structs import replace

from curator.clock import in_utc
from curator.language.redaction import redact, redact_answer
from curator.language.text import head_and_tail, without_escapes
from curator.model import Speaker
from curator.model.turns import Turn

# What is past these is a dump of something, not speech. Both ends are kept.
LONGEST_MESSAGE = 200_000
LONGEST_COMMAND = 1500
LONGEST_ERROR = 2400


def _block(names: str) -> str:
    return rf"<(?P<name>{names})(?:\s[^<>]{{0,500}})?>(?:(?!<(?P=name)[\s>]).)*?</(?P=name)>"


# Tags that only an agent or its host writes.
_WRAPPERS = (
    r"byheart-[\w-]+|system[-_](?:reminder|instructions?)|ide_\w+|(?:local-)?command-\w+|bash-\w+|[\w-]+-hook"
    r"|INSTRUCTIONS|task-notification|hook_context|(?:teammate|cross-session)-message|turn_aborted"
    r"|pasted[_-]content|user_shell_command|persisted-output|channel(?= source=)|skill(?=>\s*<name>)"
)
# People structure their own prompts with tags too.
_NOT_A_PERSONS = (
    r"(?!(?:coding|code|project|my|our|style|output)[_-]"
    r"|[\w-]*(?:rules|requirements|guidelines|constraints|conventions|criteria|examples?)\b)"
)
_WRAPPED = re.compile(rf"(?<!`){_block(_WRAPPERS)}|\A\s*<(?:{_WRAPPERS})>\n.*", re.S)
# Within a sentence, such a tag is being spoken of.
_SET_APART = re.compile(
    r"^[ \t]*"
    + _block(
        rf"{_NOT_A_PERSONS}\w+[-_ ](?:notification|context|instructions|delegation)|environment[-_]\w+",
    ),
    re.S | re.M,
)
_OWN_NAMES = r"byheart-[\w-]+|hook_context"
# Output may be cut off within one.
_OWN = re.compile(rf"{_block(_OWN_NAMES)}|^<(?:{_OWN_NAMES})(?:\s[^<>]{{0,500}})?>\n.*", re.S | re.M)
# A host puts its own blocks first, under names that no list can hold.
_OPENING_BLOCK = re.compile(r"\s*" + _block(r"[a-z]+(?:_[a-z]+)+|[a-z]+(?:-[a-z]+)+(?=>\n)") + r"[ \t]*(?:\n|\Z)", re.S)
_OF_A_HOST = re.compile(rf"\s*<{_NOT_A_PERSONS}")
_THEIR_WORDS = re.compile(r"<(command-args|user[_-](?:query|message|request|prompt))>(.*?)</\1>", re.S)
_MEMORY_INPUT = re.compile(r"</?user-memory-input>")
_NOTICE = re.compile(
    r"Caveat: The messages below|This session is being continued from|Stop hook feedback:|Operation stopped by hook"
    r"|Base directory for this skill:|# AGENTS\.md instructions(?: for |\s*$)|\[SYSTEM NOTIFICATION"
    r"|The user wants to clarify these|System: Please continue\.$|\{(?=.*?\"task_id\"\s*:).*\}\s*$",
    re.S,
)
_NOTICE_LINE = re.compile(
    r"^(?:\[Request interrupted[^\]\n]*\]|\[Image(?: #\d+|: source[^\]]*)\]$|</?image(?: name=[^>]*)?>"
    r"|(?:Read the output file to retrieve the result|Full transcript available at): .*)",
    re.M,
)
_SLASH_COMMAND = re.compile(r"/[\w:.-]+(?:\s+|$)")
_SHORTEST_ARGUMENTS = 12


def typed(text: str) -> str:
    """What the person typed, out of a message that an agent stored as theirs. Often nothing."""
    if "<" in text:
        if _MEMORY_INPUT.match(text):
            text = "Remember: " + _MEMORY_INPUT.sub("", text)
        text, is_marked = _THEIR_WORDS.subn(_unwrapped, text)
        text = _SET_APART.sub("", _WRAPPED.sub("", text))
        while (is_marked or _OF_A_HOST.match(text)) and (block := _OPENING_BLOCK.match(text)):
            text = text[block.end() :]
    text = _NOTICE_LINE.sub("", text.lstrip()).lstrip()
    return "" if _NOTICE.match(text) else spoken(text)


def without_slash_command(text: str) -> str:
    """Of an agent's own command only the words after it are left."""
    command = _SLASH_COMMAND.match(text)
    return _as_words(text[command.end() :]) if command else text


def command_or_path(text: str) -> str:
    """Where what follows "/name" may be said of a path or a route, the name stays."""
    words = without_slash_command(text)
    return text if words and not words[0].isupper() else words


def _unwrapped(found: re.Match[str]) -> str:
    return f"\n{_as_words(found[2]) if found[1] == 'command-args' else found[2]}\n"


def _as_words(arguments: str) -> str:
    """A model's name or an issue's number is a setting, and not speech."""
    is_speech = " " in arguments.strip() or (len(arguments.encode()) >= _SHORTEST_ARGUMENTS and not arguments.isascii())
    return arguments if is_speech else ""


def spoken(text: str, limit: int = LONGEST_MESSAGE) -> str:
    if "<byheart-" in text or "<hook_context>" in text:
        text = _OWN.sub("", text)
    # A private passage or a key may open in the part that is cut, so such a text is redacted whole.
    if len(text) > limit and not ("PRIVATE KEY" in text or "private>" in text.lower()):
        text = head_and_tail(text, limit)
    return head_and_tail(redact(without_escapes(text.replace("\r\n", "\n"))).strip(), limit + 100)


def following(before: Turn | None, turn: Turn) -> Turn:
    """The turn without a secret that only the agent's question before it gives away."""
    if before and before.speaker is Speaker.ASSISTANT and turn.speaker is Speaker.PERSON:
        return replace(turn, text=redact_answer(before.text, turn.text))
    return turn


def moment(stamp: object, fallback: datetime) -> datetime:
    try:
        if isinstance(stamp, int | float):
            return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp, UTC)
        return in_utc(datetime.fromisoformat(stamp)) if isinstance(stamp, str) else fallback
    except (ValueError, OverflowError, OSError):
        return fallback
