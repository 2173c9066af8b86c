"""Curating a backlog: read, cut into excerpts, learn, and move the watermark."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress

from msgspec.structs import replace

from curator.curator import Curator
from curator.errors import ByheartError, CapReached, Conflict, Deferred, JudgeFailed, JudgeUnavailable
from curator.judge.judge import Signal
from curator.model import Change, Memory, Recap, Run, Setback, Speaker, Watermark
from curator.recall.onnx_embedder import OnnxEmbedder
from curator.redact import redact
from curator.text import plural
from curator.turns import Excerpt
from pipelines.curate.backlog import backlog, unread_bytes
from pipelines.curate.engines import WORTH_SPREADING, Prepared, prepared
from pipelines.curate.excerpts import Excerpts
from pipelines.curate.learner import Learner
from pipelines.curate.outcome import record_outcome
from pipelines.curate.recaps import recapped
from pipelines.curate.report import Options, Report
from pipelines.curate.stretches import Stretch
from pipelines.readers.discovery import Transcript
from pipelines.readers.reader import BadTranscript

# Runs in a row that may fail on one excerpt before it is set aside.
MOST_ATTEMPTS = 3
_FILL = 2000


class Job:
    def __init__(self, curator: Curator, run: Run, report: Report, options: Options) -> None:
        self._curator = curator
        self._report = report
        self._options = options
        self._excerpts = Excerpts(curator, run, options.project)
        self._learner = Learner(curator, run, report, options)
        self._recaps: dict[str, Recap] = {}
        self._total = 0

    def work_through(self, transcripts: Sequence[Transcript]) -> None:
        curator, report, state = self._curator, self._report, self._curator.store.read()
        self._total = sum(unread_bytes(state, transcript) for transcript in transcripts)
        # Oldest first replays history as it happened. Under a cap, the newest matters most.
        ordered = transcripts if curator.config.judge.name == "local" else transcripts[::-1]
        capped = None
        try:
            work, embedder = [(t, state[Watermark].get(t.path)) for t in ordered], self._embedder()
            with closing(prepared(self._engine(len(work)), work, embedder.name if embedder else None)) as results:
                for parts in results:
                    self._curate(parts)
        except CapReached as error:
            capped = error
            report.warnings.append(str(error))
        except JudgeUnavailable as error:
            report.errors.append(redact(str(error)))
        self._learner.flush()
        report.pending = len(backlog(curator.store.read(), transcripts))
        if skipped := self._learner.skipped_calls:
            report.warnings.append(f"A dry run calls no model. {plural(skipped, 'excerpt')} would go to the judge.")
        if not curator.rehearsal:
            record_outcome(curator, report, capped)
            self._prepare_search()

    def _engine(self, files: int) -> str:
        if self._options.engine != "auto":
            return self._options.engine
        is_large = self._total > WORTH_SPREADING and files > 1 and self._curator.config.judge.name == "local"
        return "processes" if is_large and (os.cpu_count() or 1) > 1 else "single"

    def _embedder(self) -> OnnxEmbedder | None:
        embedder = self._curator.judging_embedder if self._curator.config.judge.name == "local" else None
        return embedder if isinstance(embedder, OnnxEmbedder) else None

    def _curate(self, parts: Iterable[Prepared]) -> None:
        report = self._report
        report.files += 1
        try:
            for part in parts:
                if embedder := self._embedder():
                    embedder.known = part.vectors
                if not self._learn(stretch := part.stretch, part.signals):
                    return
                report.bytes_read += stretch.watermark.offset - stretch.begins
                report.lines_skipped += stretch.lines_skipped
                report.warnings += [f"{stretch.watermark.path}: {warning}." for warning in stretch.warnings]
                self._options.progress(report.bytes_read, self._total)
        except BadTranscript as error:
            report.errors.append(str(error))

    def _learn(self, stretch: Stretch, signals: list[Signal] | None) -> bool:
        """Says whether the watermark may move past the stretch."""
        path = stretch.watermark.path
        bookkeeping = [Change(replace(stretch.watermark, read_at=self._curator.clock()))]
        setback = self._curator.store.read()[Setback].get(f"{path}:{stretch.begins}")
        cleared = [Change(setback, removed=True)] if setback and not setback.set_aside else []
        excerpts = list(self._excerpts.of(stretch.turns, stretch.start, stretch.source, self._options.origin or path))
        bookkeeping += self._recap(stretch, excerpts)
        try:
            for excerpt in excerpts:
                whole = (excerpt.start, len(excerpt.turns)) == (stretch.start, len(stretch.turns))
                self._learner.learn(
                    excerpt, signals if whole else None, bookkeeping + cleared if excerpt is excerpts[-1] else ()
                )
        except Deferred:
            return False
        except (JudgeFailed, Conflict) as error:
            attempts, cause = setback.attempts + 1 if setback else 1, redact(error.cause)
            setback = Setback(path, stretch.begins, cause, self._curator.clock(), attempts, attempts >= MOST_ATTEMPTS)
            outcome = "The excerpt is set aside; see `byheart status`." if setback.set_aside else error.hint
            self._report.errors.append(f"{path}: {cause} {outcome}")
            self._learner.note([Change(setback), *(bookkeeping if setback.set_aside else ())])
            return setback.set_aside
        if not excerpts:
            self._learner.note(bookkeeping)
        return True

    def _recap(self, stretch: Stretch, excerpts: Sequence[Excerpt]) -> list[Change]:
        key = stretch.source.session or ""
        recap = (self._recaps.get(key) or self._curator.store.read()[Recap].get(key)) if stretch.begins else None
        if recap is None and not any(turn.speaker is Speaker.PERSON for turn in stretch.turns):
            return []
        if "/subagents/" in stretch.watermark.path:
            return []  # It carries its parent's session id.
        for excerpt in excerpts:
            recap = self._recaps[key] = recapped(recap, excerpt)
        return [Change(recap)] if recap and excerpts else []

    def _prepare_search(self) -> None:
        curator = self._curator
        state = curator.store.read()
        with suppress(ByheartError):  # The next search does it instead.
            curator.vectors.fill([state[Memory][view.id] for view in self._report.memories], _FILL)
            if self._report.memories:
                curator.index.sync(state)
            curator.archive.sync()
            curator.archive.expire(curator.clock())
