"""Cutting text into passages."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from curator.language.commands import only_looks
from curator.language.text import digest, head_and_tail
from curator.model import Passage, Source, Speaker
from curator.model.turns import SHELL, Excerpt, Turn

SIZE = 800
OVERLAP = 100
# "ok" and "thanks" are not worth finding.
_SHORTEST = 8
_LONGEST_ASIDE = 240
# More than this of one message is a pasted file.
_LONGEST_MESSAGE = 16_000


def pieces(text: str) -> Iterator[str]:
    """Of up to SIZE characters, cut at the best break near the end, each starting a little before the last
    one's end.
    """
    start = 0
    while len(text) - start > SIZE:
        breaks = (text.rfind(mark, start + SIZE // 2, start + SIZE) for mark in ("\n\n", "\n", ". ", "。", " "))
        end = next((at + 1 for at in breaks if at >= 0), start + SIZE)
        yield text[start:end].strip()
        start = text.find(" ", end - OVERLAP, end) + 1 or end - OVERLAP
    yield text[start:].strip()


def passage(
    text: str, project: str | None, at: datetime, source: Source, speaker: Speaker, turn: str = "", origin: str = ""
) -> Passage:
    """The same words in one project are one passage.

    A document's are its own, so that replacing it takes no other's.
    """
    return Passage(digest(project, speaker, text, origin), text, project, at, source, speaker, turn, origin)


def passages_of(excerpt: Excerpt) -> list[Passage]:
    """Prose, commands and errors. A passage never spans two turns."""
    found, turns = [], excerpt.turns
    for i in range(excerpt.start, len(turns)):
        turn, goes_on = turns[i], i + 1 < len(turns) and turns[i + 1].speaker is Speaker.TOOL
        is_aside = turn.speaker is Speaker.ASSISTANT and goes_on and len(turn.text) < _LONGEST_ASIDE
        for piece in pieces(_worth_keeping(turn)):
            if len(piece.encode()) >= _SHORTEST:
                kept = passage(piece, excerpt.project, turn.at, excerpt.source, turn.speaker, turn.id)
                found.append(replace(kept, words_only=is_aside or turn.speaker is Speaker.TOOL))
    return found


def _worth_keeping(turn: Turn) -> str:
    if turn.speaker is not Speaker.TOOL:
        parts = turn.text.split("```")
        parts[1::2] = [head_and_tail(code, SIZE) for code in parts[1::2]]
        return head_and_tail("```".join(parts), _LONGEST_MESSAGE)
    if turn.tool != SHELL or (not turn.failed and only_looks(turn.target)):
        return ""
    return f"$ {head_and_tail(turn.target, SIZE // 3)}\n{head_and_tail(turn.text, SIZE + SIZE // 2)}".strip()
