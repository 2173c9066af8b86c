"""What was said in a project before: read back from the archive and from the memories' receipts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec.structs import replace

from curator.index.archive import Archive
from curator.index.memory_texts import MemoryTexts
from curator.judge.judge import Gathered
from curator.judge.remarks import Remark
from curator.language.query import Query
from curator.language.terms import content_terms
from curator.language.vocabulary import kin_of, rivals_of
from curator.model import Judged, Memory, Passage, Project, Receipt, Speaker
from curator.model.turns import Excerpt, Turn
from curator.store.finding import BY_TURN
from curator.store.state import BY_PROJECT, State
from curator.store.table import Index
from pipelines.curate.gather import gather

# Of a project's messages. A habit that is still alive has been said within so many.
_LATEST = 5000
_MOST_MEMORIES = 1000
# In memories that a judge could have been handed instead.
_COST_OF_A_SEARCH = 100
_LATEST_MEMORIES = 300
_ALIKE = 40
_REPEATED = Index(Memory, lambda memory: [memory.project] if len(memory.receipts) > 1 else ())


class Earlier:
    def __init__(self, archive: Archive | None, texts: MemoryTexts, state: State) -> None:
        self._archive = archive
        self._texts = texts
        self._judged = {key for record in state[Judged].values() if not record.set_aside for key in record.signals}
        self._known: dict[str | None, dict[str, Remark]] = {}

    def around(self, remarks: Sequence[Remark], state: State) -> Gathered:
        """The remarks, which are of one project, with all that a judge should hold them against."""
        project, new = remarks[0].project, {remark.id for remark in remarks}
        memories = [m for m in self._memories(remarks, state) if not (m.derived or m.erased or m.dismissed)]
        quoted = (r for memory in memories if memory.live and memory.project for r in remarks_behind(memory))
        said = {remark.id: remark for remark in quoted} | self._of(project, state)
        earlier = [remark for remark in said.values() if remark.id not in new and not _is_spent(remark, state)]
        return Gathered(project, remarks, sorted(earlier, key=lambda r: (r.turn.at, r.id))[-_LATEST:], memories)

    def add(self, remarks: Sequence[Remark], state: State) -> None:
        """They have been judged."""
        said = {remark.id: remark for remark in remarks if remark.turn.speaker is Speaker.PERSON}
        self._of(remarks[0].project, state).update(said)

    def _memories(self, remarks: Sequence[Remark], state: State) -> list[Memory]:
        """The global ones and the project's. Of very many: the latest, the repeated, and those like the remarks."""
        owners = list(dict.fromkeys((None, remarks[0].project)))
        groups = [state.groups(BY_PROJECT).get(owner, ()) for owner in owners]
        if sum(map(len, groups)) <= _MOST_MEMORIES + _COST_OF_A_SEARCH * len(remarks):
            return [state[Memory][key] for keys in groups for key in keys]
        found = [state[Memory][key] for keys in groups for key in keys[-_LATEST_MEMORIES:]]
        found += [memory for owner in owners for memory in state.find(_REPEATED, owner)[-_LATEST_MEMORIES:]]
        for remark in remarks:
            words = content_terms(f"{remark.turn.quotable[:2000]} {remark.lead}")
            related = {other for word in words for other in kin_of(word) | rivals_of(word)}
            query = Query.of_words(sorted(words | related))
            found += [memory for memory, _ in self._texts.match(state, query, owners, lambda _: True, _ALIKE)]
            found += [memory for turn in (remark.turn.id, remark.follows) for memory in state.find(BY_TURN, turn)]
        return sorted({m.id: m for m in found if m.project in owners}.values(), key=lambda memory: memory.created_at)

    def _of(self, project: str | None, state: State) -> dict[str, Remark]:
        if project not in self._known:
            passages = self._passages(project, state) if self._judged else []
            remarks = (remark for turn, first in turns_in(passages) for remark in _as_remarks(turn, first, project))
            self._known[project] = {remark.id: remark for remark in remarks if remark.id in self._judged}
        return self._known[project]

    def _passages(self, project: str | None, state: State) -> list[Passage]:
        if self._archive is None or project not in state[Project]:
            return []
        names = [project, *state[Project][project or ""].aliases]
        found = self._archive.where(lambda col, lit: col("project").isin(names) & (col("speaker") == lit("person")))
        return sorted(found, key=lambda passage: (passage.said_at, passage.n))[-_LATEST:]


def _is_spent(remark: Remark, state: State) -> bool:
    """What went into a memory that has since been retired must not help to bring it back."""
    return any(not (memory.live or memory.erased or memory.dismissed) for memory in state.find(BY_TURN, remark.turn.id))


def turns_in(passages: Iterable[Passage]) -> Iterator[tuple[Turn, Passage]]:
    """Each turn put together from its overlapping passages, with the first of them."""
    for key, group in groupby(passages, lambda passage: passage.turn):
        first, *rest = group
        text = first.text
        for passage in rest:
            at = text.rfind(passage.text[:30], max(0, len(text) - 150))
            text = text[:at] + passage.text if at >= 0 else f"{text}\n{passage.text}"
        yield Turn(key, first.speaker, text, first.said_at), first


def remarks_behind(memory: Memory) -> list[Remark]:
    """As far as its receipts show them."""
    return [
        remark
        for receipt in memory.receipts
        if receipt.speaker is Speaker.PERSON
        for remark in _as_remarks(turn_of(receipt), receipt, memory.project)
    ]


def turn_of(receipt: Receipt) -> Turn:
    return Turn(receipt.turn, receipt.speaker, receipt.quote, receipt.said_at, undated=receipt.undated)


@lru_cache(maxsize=2 * _LATEST)  # The server goes through the same ones for every reply.
def _as_remarks(turn: Turn, kept: Passage | Receipt, project: str | None) -> tuple[Remark, ...]:
    excerpt = Excerpt((turn,), 0, project, kept.source)
    return tuple(replace(remark, origin=kept.origin) for remark in gather(excerpt))
