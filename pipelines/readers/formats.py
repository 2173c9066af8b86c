"""The reader for each agent."""

from datetime import UTC, datetime
from pathlib import Path

from pipelines.readers.claude import ClaudeReader
from pipelines.readers.discovery import Transcript
from pipelines.readers.reader import Reader


def reader_for(transcript: Transcript) -> Reader:
    path = Path(transcript.path)
    written = datetime.fromtimestamp(transcript.modified / 1e9, UTC)
    return ClaudeReader(path.stem, written, delegated="subagents" in path.parts[-4:-1])
