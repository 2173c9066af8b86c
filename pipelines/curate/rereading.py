"""What has been curated, read once more: each turn under the project that it went to the first time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace as with_fields
from itertools import groupby

from msgspec.structs import replace

from curator.config import Config
from curator.language.terms import content_terms
from curator.lifecycle import privacy
from curator.model import Memory, Passage, Project, Recap, Source, Speaker, Watermark
from curator.model.turns import SHELL, Turn
from curator.store.archive import cutoff_of, is_kept
from curator.store.state import State
from curator.store.store import Store
from pipelines.curate.backlog import backlog
from pipelines.curate.earlier import turn_of, turns_in
from pipelines.curate.report import Options, Report
from pipelines.curate.sources import from_files, from_turns
from pipelines.curate.stretches import Stretch
from pipelines.readers.discovery import Transcript


class Rereading:
    """With no `archive`, only the transcripts are read.

    The receipts of the `memories` stand in where it has no turn.
    """

    def __init__(
        self,
        store: Store,
        config: Config,
        transcripts: Sequence[Transcript],
        *,
        memories: Collection[Memory],
        archive: bool,
    ) -> None:
        self._privacy = config.privacy
        self._state = state = store.read()
        self._transcripts = [transcript for transcript in transcripts if transcript.path in state[Watermark]]
        self._merged = {alias: project.name for project in state[Project].values() for alias in project.aliases}
        cutoff = cutoff_of(config.archive, store.clock())
        passages = [p for batch in store.folder.batches() for p in batch.passages if p.turn and is_kept(p, cutoff)]
        self._placed = {passage.turn: passage.project for passage in passages}
        self._placed |= {r.turn: m.project for m in state[Memory].values() if m.project for r in m.receipts}
        self._passages, self._memories = (passages, memories) if archive else ([], [])

    def stretches(self, options: Options, report: Report) -> Iterator[Stretch]:
        """Only a transcript's have a watermark."""
        read: set[str] = set()
        transcripts = backlog(State(), self._transcripts, options.since)
        for stretch in from_files(transcripts, State(), report, options, lambda: None):
            read.update(turn.id for turn in stretch.turns)
            yield from self._as_before(stretch)
        for (project, source), turns in sorted(self._left_over(read), key=lambda item: item[1][-1].at, reverse=True):
            if project and not self._is_excluded(project) and turns[-1].at >= (options.since or turns[-1].at):
                yield from from_turns(turns, source, project)

    def _as_before(self, stretch: Stretch) -> Iterator[Stretch]:
        """Its folder may be gone, or have been given to another project. What lies past the watermark is curate's."""
        end = self._state[Watermark][stretch.watermark.path].offset if stretch.watermark else 0
        recap, start = self._state[Recap].get(stretch.source.session or ""), stretch.start
        otherwise = recap.project if recap else None
        for _, group in groupby((turn for turn in stretch.turns[start:] if turn.offset < end), lambda turn: turn.cwd):
            turns = list(group)
            project = next((self._placed[t.id] for t in turns if t.id in self._placed), otherwise)
            turns_so_far = stretch.turns[: start + len(turns)]
            yield with_fields(stretch, turns=turns_so_far, start=start, project=self._named(project))
            start += len(turns)

    def _left_over(self, read: set[str]) -> Iterator[tuple[tuple[str | None, Source], list[Turn]]]:
        sessions = defaultdict[tuple[str | None, Source], list[Passage]](list)
        for passage in self._passages:
            if passage.turn not in read:
                sessions[passage.project, passage.source].append(passage)
        kept = {key: [_as_it_was(turn) for turn, _ in turns_in(passages)] for key, passages in sessions.items()}
        read = read | {turn.id for turns in kept.values() for turn in turns}
        for key, turn in self._quoted():
            if turn.id not in read:
                kept.setdefault(key, []).append(turn)
        for (project, source), turns in kept.items():
            yield (self._named(project), source), sorted(turns, key=lambda turn: turn.at)

    def _quoted(self) -> Iterable[tuple[tuple[str | None, Source], Turn]]:
        """Each turn with all that is quoted from it. A "yes" says nothing without what it answered."""
        found: dict[str, tuple[tuple[str | None, Source], Turn]] = {}
        for memory in self._memories:
            for receipt in memory.receipts:
                if receipt.speaker is Speaker.PERSON and content_terms(receipt.quote) & content_terms(memory.text):
                    key, turn = found.setdefault(receipt.turn, ((memory.project, receipt.source), turn_of(receipt)))
                    if receipt.quote not in turn.text:
                        found[receipt.turn] = key, replace(turn, text=f"{turn.text}\n{receipt.quote}")
        return found.values()

    def _named(self, project: str | None) -> str | None:
        return self._merged.get(project or "", project)

    def _is_excluded(self, name: str) -> bool:
        """The archive does not know a turn's folder, so any of the project's counts."""
        project = self._state[Project].get(name) or Project(name)
        return any(privacy.is_excluded(self._privacy, folder) for folder in (*project.paths, *project.roots))


def _as_it_was(turn: Turn) -> Turn:
    """The archive has a command as `$ command`, with its output if it failed."""
    if turn.speaker is not Speaker.TOOL:
        return turn
    command, _, output = turn.text.removeprefix("$ ").partition("\n")
    return replace(turn, text=output, tool=SHELL, target=command, failed=bool(output))
