"""Which transcripts have something new. It is light, so that a run with nothing to do is quick."""

from collections.abc import Iterable
from datetime import datetime

from curator.model import Watermark
from curator.store.state import State
from pipelines.readers.discovery import Transcript


def backlog(state: State, transcripts: Iterable[Transcript], since: datetime | None = None) -> list[Transcript]:
    """Newest first."""
    marks, earliest = state[Watermark], since.timestamp() * 1e9 if since else float("-inf")
    changed = {t.path: t for t in transcripts if t.modified >= earliest and _is_behind(marks.get(t.path), t)}
    return sorted(changed.values(), key=lambda transcript: (transcript.modified, transcript.path), reverse=True)


def unread_bytes(state: State, transcript: Transcript) -> int:
    mark = state[Watermark].get(transcript.path)
    return transcript.size - (mark.offset if mark and mark.offset <= transcript.size else 0)


def _is_behind(mark: Watermark | None, transcript: Transcript) -> bool:
    return mark is None or (mark.size, mark.modified) != (transcript.size, transcript.modified)
