"""Where stretches come from: transcript files, text that is no file, and turns that a program made."""

import io
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from datetime import datetime

from msgspec.structs import replace

from curator.model import Source, Watermark
from curator.model.turns import Turn
from curator.store.state import State
from pipelines.curate.backlog import unread_bytes
from pipelines.curate.engines import read_each
from pipelines.curate.report import Options, Report
from pipelines.curate.stretches import CONTEXT_TURNS, STRETCH_CHARACTERS, Stretch
from pipelines.readers.discovery import Transcript
from pipelines.readers.formats import DOCUMENTS, agent_of, reader_for
from pipelines.readers.plain import plain_turns
from pipelines.readers.reader import BadTranscript, Unreadable
from pipelines.readers.speech import following

LONGEST_TEXT = 64 << 20


def from_files(
    transcripts: Sequence[Transcript], state: State, report: Report, options: Options, after: Callable[[], None]
) -> Iterator[Stretch]:
    """From their watermarks on. It goes on past a bad file, and calls `after` once each file has been taken."""
    work = [(transcript, state[Watermark].get(transcript.path)) for transcript in transcripts]
    size = sum(unread_bytes(state, transcript) for transcript in transcripts)
    total = report.bytes_read + size
    with closing(read_each(options.engine, work, size)) as files:
        for file in files:
            report.files += 1
            try:
                for stretch in file:
                    yield stretch
                    _count(stretch, report)
                    options.progress(min(total, report.bytes_read), total)
            except BadTranscript as error:
                report.errors.append(str(error))
            after()


def from_turns(turns: Sequence[Turn], source: Source, project: str | None = None) -> Iterator[Stretch]:
    start, weight = 0, 0
    for end, turn in enumerate(turns, 1):
        weight += len(turn.quotable)
        if weight > STRETCH_CHARACTERS or end == len(turns):
            first = max(0, start - CONTEXT_TURNS)
            yield Stretch(tuple(turns[first:end]), start - first, source, project=project)
            start, weight = end, 0


def parse_text(text: str, folder: str, now: datetime) -> tuple[list[Turn], Source, int]:
    """A transcript, a labelled conversation, or a note. The number is of lines that could not be read."""
    text = re.sub(r"\r\n?", "\n", text)
    if not text.lstrip().startswith("{"):
        return plain_turns(text, now, folder), Source("stdin"), 0
    data = text.encode()
    agent = agent_of(io.BytesIO(data), "")
    if agent in DOCUMENTS:
        with suppress(Unreadable):  # It is in lines already, or its lines are counted as skipped.
            data = DOCUMENTS[agent](data)
    reader = reader_for(Transcript("/stdin", agent, 0, time.time_ns()), agent)
    turns, skipped = dict[str, Turn](), 0
    for line in filter(bytes.strip, data.split(b"\n")):
        try:
            for turn in reader.turns(line, 0):
                _take(turns, replace(turn, cwd=turn.cwd or folder))
        except Unreadable:
            skipped += 1
    return list(turns.values()), Source(agent, reader.session), skipped


def _take(turns: dict[str, Turn], turn: Turn) -> None:
    if not turn.rewinds:
        turns[turn.id] = following(next(reversed(turns.values()), None), turn)
    while turn.rewinds and turn.id in turns:
        turns.popitem()


def _count(stretch: Stretch, report: Report) -> None:
    if mark := stretch.watermark:
        report.bytes_read += mark.offset - stretch.begins
        report.lines_skipped += stretch.lines_skipped
        report.warnings += [f"{mark.path}: {warning}." for warning in stretch.warnings]
