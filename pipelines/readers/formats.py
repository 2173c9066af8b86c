"""Opening a transcript: its bytes as JSON lines, and the reader for them."""

import io
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import zstandard

from curator.errors import ByheartError
from curator.files import check_size
from pipelines.readers import gemini, remote
from pipelines.readers.claude import ClaudeReader
from pipelines.readers.codex import CodexReader
from pipelines.readers.discovery import CLAUDE, CODEX, GEMINI, Transcript
from pipelines.readers.gemini_folder import folder_of
from pipelines.readers.lines import LONGEST_LINE, as_utf8
from pipelines.readers.reader import Reader, Unreadable

_CODEX_START = re.compile(rb'"type":\s*"(?:session_meta|event_msg|response_item|turn_context)"')
_LARGEST_UNPACKED = 8 << 30


def open_transcript(transcript: Transcript) -> BinaryIO:
    """Offsets count in what this gives, which for a compressed or an older Gemini file is not what is on disk."""
    path = transcript.path
    file: BinaryIO = remote.download(path) if path.startswith(remote.PREFIX) else open(path, "rb", buffering=1 << 20)  # noqa: SIM115
    if path.endswith(".zst"):
        return _unpacked(file, path)
    file = as_utf8(file, path)
    if not path.endswith(".json") or agent_of(file, transcript.agent) != GEMINI:
        return file
    with file:
        document = file.read(4 * LONGEST_LINE + 1)
    check_size(len(document), 4 * LONGEST_LINE, path)
    try:
        return io.BytesIO(gemini.as_lines(document))
    except Unreadable:
        raise ByheartError(
            f"{path} is not a whole JSON document.", "If Gemini CLI is writing it, the next run reads it."
        ) from None


def agent_of(file: BinaryIO, known: str) -> str:
    """For a file that was not found in an agent's own folder, its first bytes tell."""
    if known:
        return known
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    if _CODEX_START.search(start.partition(b"\n")[0]):
        return CODEX
    return GEMINI if b'"projectHash"' in start or re.match(rb'\{"sessionId":"[^"]*","kind"', start) else CLAUDE


def reader_for(transcript: Transcript, agent: str) -> Reader:
    path = Path(transcript.path)
    written = datetime.fromtimestamp(transcript.modified / 1e9, UTC)
    if agent == CODEX:
        return CodexReader(path.name.partition(".")[0][-36:], written)
    if agent == GEMINI:
        return gemini.GeminiReader(path.stem, written, folder_of(path))
    return ClaudeReader(path.stem, written, delegated="subagents" in path.parts[-4:-1])


def _unpacked(packed: BinaryIO, path: str) -> BinaryIO:
    scratch = tempfile.TemporaryFile()  # noqa: SIM115  (the caller closes it)
    try:
        with (
            packed,
            zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as stream,
        ):
            while chunk := stream.read(1 << 20):
                scratch.write(chunk)
                check_size(scratch.tell(), _LARGEST_UNPACKED, f"{path}, unpacked,")
    except zstandard.ZstdError as error:
        raise ByheartError(f"{path} cannot be unpacked: {error}.", "Restore or remove the file.") from None
    return scratch
