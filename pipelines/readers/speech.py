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

_WRAPPERS = (
    r"byheart-[\w-]+|system-reminder|ide_\w+|command-\w+|local-command-\w+|bash-\w+|task-notification|teammate-message"
    r"|user-prompt-submit-hook|[\w-]+-hook|hook_context|session_context|environment_context|user_instructions"
    r"|turn_aborted"
    r"|pasted[_-]content|user_shell_command|persisted-output|agent-notification|cross-session-message|channel"
    r"|skill|INSTRUCTIONS"
)
_WRAPPED = re.compile(rf"<({_WRAPPERS})(?:\s[^<>]{{0,500}})?>.*?(?:</\1>|\Z)", re.S)
_OWN = re.compile(r"<(byheart-[\w-]+)>.*?(?:</\1>|\Z)", re.S)
_NOTICE = re.compile(
    r"\[Request interrupted|Caveat: The messages below|This session is being continued from|Stop hook feedback"
    r"|\[Image(?: #\d+|: source[^\]]*)\]$|Base directory for this skill|# AGENTS\.md instructions|\[SYSTEM NOTIFICATION"
)
_MEMORY_INPUT = re.compile(r"</?user-memory-input>")


def typed(text: str) -> str:
    """What the person typed, out of a message that an agent stored as theirs. Often nothing."""
    if "<" in text:
        if _MEMORY_INPUT.match(text):
            text = "Remember: " + _MEMORY_INPUT.sub("", text)
        text = _WRAPPED.sub("", text)
    return "" if _NOTICE.match(text.lstrip()) else spoken(text)


def spoken(text: str, limit: int = LONGEST_MESSAGE) -> str:
    if "<byheart-" in text:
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
