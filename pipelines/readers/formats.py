"""Opening a transcript: its bytes as JSON lines, and the reader for them."""

import io
import re
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import zstandard

from curator.agents import CLAUDE, CODEX, COPILOT, CURSOR, GEMINI, OPENCODE
from curator.errors import ByheartError
from curator.files import check_size
from pipelines.readers import gemini, opencode, opencode_database, remote
from pipelines.readers.claude import ClaudeReader
from pipelines.readers.codex import CodexReader
from pipelines.readers.copilot import CopilotReader
from pipelines.readers.cursor import CursorReader
from pipelines.readers.cursor_workspace import workspace_of
from pipelines.readers.discovery import Transcript
from pipelines.readers.gemini_folder import folder_of
from pipelines.readers.kinds import outline
from pipelines.readers.lines import LONGEST_LINE, as_utf8, lines, with_line_feeds
from pipelines.readers.reader import Reader, Unreadable

_CODEX_START = re.compile(rb'"type":\s*"(?:session_meta|event_msg|response_item|turn_context)"')
_OPENCODE_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"info":\s*\{')
_LARGEST_UNPACKED = 8 << 30
# The formats that are one JSON document, and how each becomes lines.
DOCUMENTS = {GEMINI: gemini.as_lines, OPENCODE: opencode.export_as_lines}
# A line that holds this says where or when the turns after it were said.
_SETTINGS = {COPILOT: b'"cwd"', CURSOR: b"<timestamp>"}


def open_transcript(transcript: Transcript) -> tuple[BinaryIO, str]:
    """Its lines, and whose they are.

    Offsets count in the lines, which for a compressed file, a JSON document or a database are not what is on disk.
    """
    path = transcript.path
    if transcript.agent == OPENCODE:
        return _from_database(path), OPENCODE
    file: BinaryIO = remote.download(path) if path.startswith(remote.PREFIX) else open(path, "rb", buffering=1 << 20)  # noqa: SIM115
    file = with_line_feeds(_unpacked(file, path) if path.lower().endswith(".zst") else as_utf8(file, path))
    agent = agent_of(file, transcript.agent)
    if agent != OPENCODE and not (agent == GEMINI and path.lower().endswith(".json")):
        return file, agent
    with file:
        document = file.read(4 * LONGEST_LINE + 1)
    check_size(len(document), 4 * LONGEST_LINE, path)
    try:
        return io.BytesIO(DOCUMENTS[agent](document)), agent
    except Unreadable:
        raise ByheartError(
            f"{path} is not a whole JSON document.", "If the agent is still writing it, the next run reads it."
        ) from None


def agent_of(file: BinaryIO, known: str) -> str:
    """For a file that was not found in an agent's own folder, its first bytes tell."""
    if known:
        return known
    file.seek(0)
    start = file.read(4096)
    first = outline(next((line for _, _, line in lines(file, 0) if line and line.strip()), b""))
    file.seek(0)
    if _OPENCODE_START.match(start):
        return OPENCODE
    if first.data and "." in first.type:
        return COPILOT
    if first.type == "turn_ended" or (first.role and first.message and not first.type):
        return CURSOR
    if _CODEX_START.search(start.partition(b"\n")[0]):
        return CODEX
    return GEMINI if b'"projectHash"' in start or re.match(rb'\{"sessionId":"[^"]*","kind"', start) else CLAUDE


def reader_for(transcript: Transcript, agent: str) -> Reader:
    path = Path(transcript.path)
    written = datetime.fromtimestamp(transcript.modified / 1e9, UTC)
    if agent == OPENCODE:
        return opencode.OpenCodeReader(path.stem, written)
    if agent == COPILOT:
        return CopilotReader(path.parent.name if path.stem == "events" else path.stem, written)
    if agent == CURSOR:
        delegated = path.parent.name == "subagents"
        session = path.parent.parent.name if delegated else path.stem
        return CursorReader(session, written, workspace_of(path), delegated=delegated)
    if agent == CODEX:
        return CodexReader(path.name.partition(".")[0][-36:], written)
    if agent == GEMINI:
        return gemini.GeminiReader(path.stem, written, folder_of(path))
    return ClaudeReader(path.stem, written, delegated="subagents" in path.parts[-4:-1])


def preamble(file: BinaryIO, agent: str, until: int) -> Iterator[bytes]:
    """The earlier lines that a reader needs to go on from there: whose session it is, and where it has moved to."""
    if not until or agent == CLAUDE:
        return
    for start, _, line in lines(file, 0):
        if start >= until or (start and agent not in _SETTINGS):
            return
        if line and (not start or _SETTINGS[agent] in line):
            yield line


def _from_database(address: str) -> BinaryIO:
    if not opencode_database.database_of(address):
        opencode_database.sessions(address)  # It could not be listed, and this says why.
        return io.BytesIO()
    with opencode_database.session(address) as (described, messages):
        return io.BytesIO(b"".join(opencode.as_lines(described, messages)))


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
