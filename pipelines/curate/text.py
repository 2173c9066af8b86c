"""Learning from text that is no file: standard input, or turns that a program made."""

import io
import time
from collections.abc import Sequence

from msgspec.structs import replace

from curator.curator import Curator
from curator.errors import CapReached, JudgeFailed, JudgeUnavailable
from curator.model import Source
from curator.redact import redact
from curator.turns import Turn
from pipelines.curate.curate import curating
from pipelines.curate.excerpts import Excerpts
from pipelines.curate.learner import Learner
from pipelines.curate.report import Options, Report
from pipelines.curate.stretches import CONTEXT_TURNS, STRETCH_CHARACTERS
from pipelines.readers.discovery import Transcript
from pipelines.readers.formats import agent_of, reader_for
from pipelines.readers.plain import plain_turns
from pipelines.readers.reader import Unreadable

LIMIT = 64 << 20


def curate_text(curator: Curator, text: str, folder: str, options: Options, payer: Curator | None = None) -> Report:
    """The text is a transcript in JSON lines, a labelled conversation, or a note."""
    turns, source, skipped = [], Source("stdin"), 0
    if text.lstrip().startswith("{"):
        agent = agent_of(io.BytesIO(text[:4096].encode()), "")
        reader = reader_for(Transcript("/stdin", agent, 0, time.time_ns()), agent)
        for line in filter(str.strip, text.split("\n")):
            try:
                turns += [replace(turn, cwd=turn.cwd or folder) for turn in reader.turns(line.encode(), 0)]
            except Unreadable:
                skipped += 1
        source = Source(agent, reader.session)
    else:
        turns = plain_turns(text, curator.clock(), folder)
    report = curate_turns(curator, [turn for turn in turns if not turn.rewinds], source, "", options, payer)
    report.bytes_read, report.lines_skipped = len(text.encode()), skipped
    return report


def curate_turns(
    curator: Curator, turns: Sequence[Turn], source: Source, origin: str, options: Options, payer: Curator | None = None
) -> Report:
    """The turns must be redacted. Giving the same ones again adds nothing and costs nothing."""
    run = curator.run(f"curate:{curator.config.judge.name}")
    report = Report(run.id)
    with curating(curator, run, report):
        excerpts = Excerpts(curator, run, options.project)
        learner = Learner(curator, run, report, options, payer=payer)
        try:
            for first, start, end in _spans(turns):
                for excerpt in excerpts.of(tuple(turns[first:end]), start - first, source, origin):
                    learner.learn(excerpt)
        except (CapReached, JudgeFailed, JudgeUnavailable) as error:
            report.errors.append(f"{redact(error.cause)} This text has no watermark: give it again later.")
        learner.flush()
    return report


def _spans(turns: Sequence[Turn]) -> list[tuple[int, int, int]]:
    spans, start, weight = [], 0, 0
    for end, turn in enumerate(turns, 1):
        weight += len(turn.quotable)
        if weight > STRETCH_CHARACTERS or end == len(turns):
            spans.append((max(0, start - CONTEXT_TURNS), start, end))
            start, weight = end, 0
    return spans
