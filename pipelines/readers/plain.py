"""Plain text: a note, or a conversation with its speakers named."""

import re
from datetime import datetime

from curator.language.text import digest
from curator.model import Speaker
from curator.model.turns import Turn
from pipelines.readers.speech import following, spoken, typed

_LABEL = re.compile(
    r"^[\[*# ]{0,4}(user|human|me|assistant|claude|codex|gemini|agent|ai)(?:\]:?|\**:\**)[ \n]", re.I | re.M
)
_PERSON = ("user", "human", "me")
# Text with no speakers is taken a few sentences at a time, as if each part were a message.
_PART = re.compile(r"(?:.{1,1500}(?:\n|\Z|(?<=[.!?]) )|.{1,1500})", re.S)


def plain_turns(text: str, now: datetime, cwd: str) -> list[Turn]:
    parts = _LABEL.split(spoken(text, len(text)))
    turns: list[Turn] = []
    for label, body in zip(["user", *parts[1::2]], parts[::2], strict=True):
        person = label.lower() in _PERSON
        body = typed(body) if person and len(body) < 100_000 else body.strip()
        for part in _PART.findall(body) if person and "```" not in body else [body]:
            if part := part.strip():
                speaker = Speaker.PERSON if person else Speaker.ASSISTANT
                turn = Turn(digest(turns[-1].id if turns else "", part), speaker, part, now, cwd)
                turns.append(following(turns[-1] if turns else None, turn))
    return turns
