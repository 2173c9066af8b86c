"""Turning raw text into what a turn may hold: no wrappers, no injected text, no secrets, and a bounded length."""

import re
from datetime import UTC, datetime

from curator.clock import in_utc
from curator.language.redaction import redact
from curator.language.text import head_and_tail, without_escapes

# What is past these is a dump of something, not speech. Both ends are kept.
LONGEST_MESSAGE = 200_000
LONGEST_COMMAND = 1500
LONGEST_ERROR = 2400


def _blocks_of(names: str) -> re.Pattern[str]:
    """A closed one, or one that was cut off and starts a line of its own. A tag that is spoken of is neither."""
    opening = rf"<({names})(?:\s[^<>]{{0,500}})?>"
    return re.compile(rf"{opening}(?:(?!<\1[\s>]).)*?</\1>|^{opening}\n.*", re.S | re.M)


# Tags that only an agent or its host writes.
_WRAPPERS = (
    r"byheart-[\w-]+|system[-_](?:reminder|instructions?)|ide_\w+|(?:local-)?command-\w+|bash-\w+|[\w-]+-hook"
    r"|INSTRUCTIONS"
    r"|\w+[-_](?:notification|context|instructions|delegation)|(?:teammate|cross-session)-message|turn_aborted"
    r"|pasted[_-]content|user_shell_command|persisted-output|channel(?= source=)|skill(?=>\s*<name>)"
)
_WRAPPED = _blocks_of(_WRAPPERS)
_OWN = _blocks_of(r"byheart-[\w-]+|hook_context")
# A host puts its own blocks first, under names that no list can hold.
_OPENING_BLOCK = re.compile(
    (r"\s*<([a-z]+(?:_[a-z]+)+|[a-z]+(?:-[a-z]+)+(?=>\n))(?:\s[^<>]{0,500})?>.*?</\1>[ \t]*(?:\n|\Z)"), re.S
)
_THEIR_WORDS = re.compile(r"<(command-args|user[_-](?:query|message|request|prompt))>(.*?)</\1>", re.S)
_MEMORY_INPUT = re.compile(r"</?user-memory-input>")
_NOTICE = re.compile(
    r"Caveat: The messages below|This session is being continued from|Stop hook feedback|Operation stopped by hook"
    r"|Base directory for this skill|# AGENTS\.md instructions|\[SYSTEM NOTIFICATION|The user wants to clarify these"
    r"|\{\s*\"task_id\"\s*:"
)
_NOTICE_LINE = re.compile(
    r"^(?:\[Request interrupted[^\]\n]*\]|\[Image(?: #\d+|: source[^\]]*)\]$|</?image(?: name=[^>]*)?>"
    r"|(?:Read the output file to retrieve the result|Full transcript available at): .*)",
    re.M,
)
# A path or a route is followed by what is said of it.
_SLASH_COMMAND = re.compile(
    r"/[\w:.-]+(?:\s+|$)(?!\s|(?:is|are|was|has|must|should|needs?|can|gets?|returns?|and|or)\b)"
)
_SHORTEST_ARGUMENTS = 12


def typed(text: str) -> str:
    """What the person typed, out of a message that an agent stored as theirs. Often nothing."""
    if "<" in text:
        if _MEMORY_INPUT.match(text):
            text = "Remember: " + _MEMORY_INPUT.sub("", text)
        text = _WRAPPED.sub("", _THEIR_WORDS.sub(_unwrapped, text))
        while block := _OPENING_BLOCK.match(text):
            text = text[block.end() :]
    text = _NOTICE_LINE.sub("", text.lstrip()).lstrip()
    return "" if _NOTICE.match(text) else spoken(text)


def without_slash_command(text: str) -> str:
    """Of an agent's own command only the words after it are left."""
    command = _SLASH_COMMAND.match(text)
    return _as_words(text[command.end() :]) if command else text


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


def moment(stamp: object, fallback: datetime) -> datetime:
    try:
        if isinstance(stamp, int | float):
            return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp, UTC)
        return in_utc(datetime.fromisoformat(stamp)) if isinstance(stamp, str) else fallback
    except (ValueError, OverflowError, OSError):
        return fallback
