"""The order of a run: today's words first, and whatever is said meanwhile, so that neither waits for a backlog."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from curator.errors import CapReached, JudgeUnavailable
from curator.language.redaction import redact
from curator.model import Source, Submission
from curator.model.turns import Turn
from curator.store.state import State
from pipelines.curate.backlog import backlog
from pipelines.curate.sources import from_files, from_turns
from pipelines.curate.stages import Stages
from pipelines.readers.discovery import Transcript

# Up to this much is read in seconds, and a judge does best with all of it at once.
_SMALL_HISTORY = 64 << 20
_NEWEST = 5
_TODAY = timedelta(days=1)
# Seconds between looks for new words. Each look may cost a paid judge a call.
_FREE_PAUSE = 10
_PAID_PAUSE = 600


def learn_from_files(stages: Stages, transcripts: Sequence[Transcript]) -> CapReached | None:
    """Returns the cap that stopped it, if one did."""
    capped, report = None, stages.report
    transcripts = ready(stages, transcripts)
    try:
        _work_through(stages, transcripts)
    except CapReached as error:
        capped = error
        report.warnings.append(str(error))
    except JudgeUnavailable as error:
        report.errors.append(redact(str(error)))
    report.pending = len(backlog(stages.store.read(), transcripts))
    return capped


def learn_from_turns(stages: Stages, turns: Sequence[Turn], source: Source) -> None:
    report = stages.report
    try:
        stages.learn(from_turns(turns, source))
    except (CapReached, JudgeUnavailable) as error:
        report.errors.append(redact(error.cause))
    report.errors = [f"{error} This text has no watermark: give it again later." for error in report.errors]


def ready(stages: Stages, transcripts: Sequence[Transcript]) -> Sequence[Transcript]:
    """Without those that a batch is answering, which have been paid for. For a reset, their watermarks are put back."""
    if stages.judge.paid:
        sent = {path for submission in stages.store.read()[Submission].values() for path in submission.paths}
        transcripts = [transcript for transcript in transcripts if transcript.path not in sent]
    if stages.options.reset:
        stages.rewind({transcript.path for transcript in backlog(State(), transcripts, stages.options.since)})
    return transcripts


def _work_through(stages: Stages, transcripts: Sequence[Transcript]) -> None:
    store, report, options = stages.store, stages.report, stages.options
    waiting = {transcript.path for transcript in backlog(store.read(), transcripts, options.since)}
    pause = _PAID_PAUSE if stages.judge.paid else _FREE_PAUSE
    next_look = time.monotonic() + pause

    def learn(part: Sequence[Transcript], meanwhile: Callable[[], None]) -> None:
        stages.learn(from_files(part, store.read(), report, options, meanwhile), meanwhile)

    def take_news() -> None:
        nonlocal next_look
        if time.monotonic() > next_look:
            news = backlog(store.read(), options.look_again(), options.since)
            if news := [t for t in news if t.path not in waiting and t.modified > begun]:
                learn(news, lambda: None)
            next_look = time.monotonic() + pause

    begun = max((transcript.modified for transcript in transcripts), default=0)
    for part in rounds(transcripts, store.clock()):
        if part := [transcript for transcript in part if transcript.path in waiting]:
            learn(part, take_news)
            waiting.difference_update(transcript.path for transcript in part)


def rounds(transcripts: Sequence[Transcript], now: datetime) -> list[list[Transcript]]:
    """Each is judged and committed before the next is read. They do not depend on how far an earlier run got."""
    newest_first = sorted({t.path: t for t in transcripts}.values(), key=lambda t: (t.modified, t.path), reverse=True)
    if sum(transcript.size for transcript in newest_first) <= _SMALL_HISTORY:
        return [newest_first]
    todays = sum(transcript.modified >= (now - _TODAY).timestamp() * 1e9 for transcript in newest_first)
    first = min(_NEWEST, max(1, todays))
    return [newest_first[:1], newest_first[1:first], newest_first[first:todays], newest_first[max(first, todays) :]]
