"""The order of a run: today's words first, and whatever is said meanwhile, so that neither waits for a backlog."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from curator.curator import Curator
from pipelines.curate.backlog import backlog
from pipelines.curate.report import Options, Report
from pipelines.curate.sources import from_files
from pipelines.curate.stages import Stages
from pipelines.readers.discovery import Transcript

# Up to this much is read in seconds, and a judge does best with all of it at once.
_SMALL_HISTORY = 64 << 20
_NEWEST = 5
_TODAY = timedelta(days=1)
# Seconds between looks for new words. Each look may cost a paid judge a call.
_FREE_PAUSE = 10
_PAID_PAUSE = 600


def work_through(
    curator: Curator, stages: Stages, transcripts: Sequence[Transcript], report: Report, options: Options, *, paid: bool
) -> None:
    waiting = {transcript.path for transcript in backlog(curator.store.read(), transcripts, options.since)}
    pause = _PAID_PAUSE if paid else _FREE_PAUSE
    next_look = time.monotonic() + pause

    def learn(part: Sequence[Transcript], meanwhile: Callable[[], None]) -> None:
        stages.learn(from_files(part, curator.store.read(), report, options, meanwhile), meanwhile)

    def take_news() -> None:
        nonlocal next_look
        if time.monotonic() > next_look:
            news = backlog(curator.store.read(), options.look_again(), options.since)
            if news := [t for t in news if t.path not in waiting and t.modified > begun]:
                learn(news, lambda: None)
            next_look = time.monotonic() + pause

    begun = max((transcript.modified for transcript in transcripts), default=0)
    for part in rounds(transcripts, curator.clock()):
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
