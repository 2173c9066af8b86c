"""A transcript, from its watermark on, in stretches small enough to hold in memory."""

import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import BinaryIO

from curator.errors import ByheartError
from curator.model import Source, Speaker, Watermark
from curator.model.turns import Turn
from pipelines.curate.doubts import Tally
from pipelines.readers.discovery import Transcript
from pipelines.readers.formats import open_transcript, preamble, reader_for
from pipelines.readers.kinds import Record, record_of
from pipelines.readers.lines import LONGEST_LINE, fingerprint, lines
from pipelines.readers.reader import BadTranscript, Reader, Unreadable
from pipelines.readers.speech import following

# A stretch ends before the person's next prompt once it has this many characters, and anywhere at twice as many.
STRETCH_CHARACTERS = 36_000
CONTEXT_TURNS = 16
_CONTEXT_BYTES = 2 << 20
# No more than this is gathered of a turn that is not the person's.
_SEEN_OF_A_TURN = 1200


@dataclass(frozen=True)
class Stretch:
    """`turns` before `start` are context. `watermark` is where the transcript stands once the stretch is curated.

    What is no file has no watermark, and may name its `project`. `faults` are the tracebacks of lines that
    broke a reader.
    """

    turns: tuple[Turn, ...]
    start: int
    source: Source
    begins: int = 0
    watermark: Watermark | None = None
    lines_skipped: int = 0
    warnings: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    project: str | None = None
    # The ids of earlier stretches' turns that the person has since taken back.
    withdrawn: tuple[str, ...] = ()


def stretches(transcript: Transcript, mark: Watermark | None) -> Iterator[Stretch]:
    """The last one, which may be empty, carries the file's size. Raises BadTranscript."""
    try:
        file, agent = open_transcript(transcript)
        with file:
            transcript = replace(transcript, agent=agent)
            if mark is None or fingerprint(file, mark.offset) != mark.fingerprint:
                mark = Watermark(transcript.path, transcript.agent)  # New, or it shrank or was replaced.
            yield from _Cutter(transcript, file, reader_for(transcript, transcript.agent), mark).cut()
    except OSError as error:
        raise BadTranscript(
            f"{transcript.path}: {error.strerror or error}.", "Check its path and permissions."
        ) from error
    except ByheartError as error:
        raise BadTranscript(error.cause, error.hint) from error


class _Cutter:
    def __init__(self, transcript: Transcript, file: BinaryIO, reader: Reader, mark: Watermark) -> None:
        self._transcript = transcript
        self._file = file
        self._reader = reader
        self._begins = mark.offset
        self._context = mark.context
        self._tally = Tally(mark)
        self._was_in_doubt = bool(mark.doubt)
        self._turns: list[Turn] = []
        self._places: dict[str, int] = {}
        self._start = 0
        self._skipped = 0
        self._warnings: list[str] = []
        self._faults: list[str] = []
        self._withdrawn: list[str] = []

    def cut(self) -> Iterator[Stretch]:
        resumed = offset = self._begins
        weight = 0
        for earlier in preamble(self._file, self._transcript.agent, self._context):
            self._read(earlier, 0, new=False)
        for start, offset, line in lines(self._file, self._context):  # noqa: B007  (the last offset is used)
            turns = self._read(line, start, new=start >= resumed)
            if not turns:
                continue
            if weight > STRETCH_CHARACTERS * (1 if turns[0].speaker is Speaker.PERSON else 2):
                yield self._stretch(start, finished=False)
                weight = 0
            for turn in turns:
                self._take(turn)
                size = len(turn.text) if turn.speaker is Speaker.PERSON else min(len(turn.text), _SEEN_OF_A_TURN)
                weight += size + min(len(turn.target), 100) + 20
            if start < resumed:
                self._start, self._withdrawn, weight = len(self._turns), [], 0
        yield self._stretch(max(offset, self._begins), finished=True)

    def _take(self, turn: Turn) -> None:
        place = self._places.get(turn.id, len(self._turns))
        if place >= len(self._turns) or self._turns[place].id != turn.id:
            if not turn.rewinds:
                self._places[turn.id] = len(self._turns)
                self._turns.append(following(self._turns[-1] if self._turns else None, turn))
            else:
                self._withdrawn.append(turn.id)
        elif turn.rewinds:
            self._withdrawn += [earlier.id for earlier in self._turns[place : self._start]]
            del self._turns[place:]
            self._start = min(self._start, place)
        else:
            self._turns[place] = following(self._turns[place - 1] if place else None, turn)

    def _read(self, line: bytes | None, offset: int, *, new: bool) -> list[Turn]:
        if line is None:
            if new:
                self._warnings.append(f"a line of over {LONGEST_LINE >> 20} MB at byte {offset:,} was skipped")
        else:
            try:
                turns = self._reader.turns(line, offset)
                self._tally.note(None if turns else record_of(self._transcript.agent, line), new=new)
                return turns
            except Unreadable:
                if not line.strip():
                    return []
            except Exception:  # One odd line must not stop all capture for ever.
                if new and not self._faults:
                    self._faults.append(traceback.format_exc())
        self._skipped += new
        self._tally.note(Record.UNKNOWN, new=new)
        return []

    def _stretch(self, end: int, *, finished: bool) -> Stretch:
        recent = self._turns[-CONTEXT_TURNS:]
        context = min((turn.offset for turn in recent if end - turn.offset <= _CONTEXT_BYTES), default=None)
        if context is None:
            context = self._context if end - self._context <= _CONTEXT_BYTES else end
        transcript = self._transcript
        seen = (transcript.size, transcript.modified) if finished else ()
        mark = Watermark(transcript.path, transcript.agent, end, context, fingerprint(self._file, end), *seen)
        mark = self._tally.into(mark)
        if finished and mark.doubt and not self._was_in_doubt:
            self._warnings.append(f"{mark.doubt}; its format may have changed")
        source = Source(transcript.agent, self._reader.session)
        stretch = Stretch(
            tuple(self._turns),
            self._start,
            source,
            self._begins,
            mark,
            self._skipped,
            tuple(self._warnings),
            tuple(self._faults),
            withdrawn=tuple(self._withdrawn),
        )
        self._turns = [turn for turn in recent if turn.offset >= context]
        self._start, self._begins, self._context = len(self._turns), end, context
        self._places = {turn.id: i for i, turn in enumerate(self._turns)}
        self._skipped, self._warnings, self._faults, self._withdrawn = 0, [], [], []
        return stretch
