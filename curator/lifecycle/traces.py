"""Where the words that are to be erased came from, and where else they stand. All pure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from curator.language.claims import may_merge
from curator.language.parsing import named_in
from curator.language.sentences import sentences
from curator.model import Change, FailedStretch, Handoff, Link, Memory, Passage, Recap, Record, Session, Speaker, Status
from curator.store.state import State

ERASED = "[erased]"
# An agent that answers "Noted: …" says it again in words of its own, with at least this share of the telling ones.
_ECHO = 0.7
# So many words in a row are no coincidence, and longer patterns only cost time.
_LONGEST_PHRASE = 80
# Letters. A shorter sentence of a summary could be from any turn.
_SHORTEST_SENTENCE = 16
_WORD = re.compile(r"[^\W_]+")
_KEY_LIKE = re.compile(r"(?<![a-z0-9])(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{8,}")


class Words:
    """Those of some memories, in all their versions, and of some passages."""

    def __init__(self, versions: Sequence[Memory], passages: Sequence[Passage], named: Sequence[Passage]) -> None:
        receipts = [receipt for memory in versions for receipt in memory.receipts]
        texts = {text for memory in versions for text in (memory.text, memory.detail) if text}
        texts |= {receipt.quote for receipt in receipts} | {passage.text for passage in named}
        phrases = sorted({_phrase(text) for text in texts if _is_distinctive(text)}, key=len, reverse=True)
        self._phrases = re.compile("|".join(phrases) or "(?!)", re.I)
        self._keys = {key for text in texts for key in _KEY_LIKE.findall(text.lower())}
        self._gists = {gist for memory in versions if len(gist := named_in(memory.text)) > 1}
        sources = [memory.source for memory in versions] + [r.source for r in receipts] + [p.source for p in passages]
        self._sessions = {source.session for source in sources if source.session}
        self._letters = "\n".join(_letters(passage.text) for passage in passages)

    def stand_in(self, text: str) -> bool:
        return bool(self._phrases.search(text))

    def may_stand_in(self, text: str) -> bool:
        """Also if it only has the same key, hash or the like."""
        return self.stand_in(text) or not self._keys.isdisjoint(_KEY_LIKE.findall(text.lower()))

    def are_echoed_by(self, text: str, session: str | None) -> bool:
        return session in self._sessions and any(len(g & named_in(text)) >= _ECHO * len(g) for g in self._gists)

    def went_into(self, summary: str, session: str | None) -> bool:
        parts = (letters for part in sentences(summary) if len(letters := _letters(part)) >= _SHORTEST_SENTENCE)
        is_cut_from_them = session in self._sessions and any(part in self._letters for part in parts)
        return is_cut_from_them or self.may_stand_in(summary) or self.are_echoed_by(summary, session)

    def cut_from(self, text: str) -> str:
        return self._phrases.sub(ERASED, text)


@dataclass(frozen=True)
class Traces:
    """The `memories` go, with the `passages` that they came from or that were named.

    `copies` repeat the words, and go only with the person's consent. `others` may hold them, and are only listed.
    """

    memories: list[Memory]
    passages: list[Passage]
    copies: list[Passage | Handoff | Session]
    others: list[Memory | Passage]
    words: Words


def trace(
    memories: Sequence[Memory],
    named: Sequence[Passage],
    state: State,
    *,
    history: Iterable[Record],
    archive: list[Passage],
) -> Traces:
    """`history` is every version of every record."""
    targets = {memory.id: memory for memory in memories}
    targets |= {m.id: m for m in state[Memory].values() if _was_merged(m, targets.get(m.superseded_by or ""))}
    named_turns = {passage.turn for passage in named}
    targets |= {m.id: m for m in state[Memory].values() if _goes_with(m, named_turns)}
    records = list(history)
    versions = [r for r in records if isinstance(r, Memory) and r.id in targets and not r.erased]
    turns = {receipt.turn for memory in versions for receipt in memory.receipts} | named_turns
    ids = {passage.id for passage in named}
    sources = [passage for passage in archive if passage.id in ids or (passage.turn and passage.turn in turns)]
    words, gone = Words(versions, sources, named), {passage.id for passage in sources}

    echoes = [passage for passage in archive if passage.id not in gone and _repeats(passage, words)]
    gone |= {passage.id for passage in echoes}
    notes = {r.key: r for r in records if isinstance(r, Handoff | Session) and without_copies(r, words) != r}
    others: list[Memory | Passage] = [*_holding(state, words, named_turns, targets)]
    others += [passage for passage in archive if passage.id not in gone and words.may_stand_in(passage.text)]
    return Traces(list(targets.values()), sources, [*echoes, *notes.values()], others, words)


def without_derivations(change: Change, words: Words) -> Change:
    """What byheart itself wrote down from the words: summaries, reasons, and what led up to another memory."""
    record = change.record
    if isinstance(record, Recap):
        parts = {name: getattr(record, name) for name in ("goal", "last_prompt", "outcome", "left")}
        record = replace(record, **{name: ERASED for name, text in parts.items() if words.went_into(text, record.key)})
    elif isinstance(record, Memory) and record.receipts:
        receipts = (
            replace(receipt, prompted_by="")
            if words.went_into(receipt.prompted_by, receipt.source.session)
            else receipt
            for receipt in record.receipts
        )
        record = replace(record, receipts=tuple(receipts))
    elif isinstance(record, Link):
        record = replace(record, reason=words.cut_from(record.reason))
    elif isinstance(record, FailedStretch):
        record = replace(record, cause=words.cut_from(record.cause))
    return replace(change, record=record, reason=words.cut_from(change.reason))


def without_copies(record: Record, words: Words) -> Record:
    """What a person or an agent wrote keeps all but the words themselves."""
    if isinstance(record, Handoff):
        return replace(record, sections={name: words.cut_from(text) for name, text in record.sections.items()})
    if isinstance(record, Session):
        names = ("intent", "summary", "working_state")
        return replace(record, **{name: words.cut_from(getattr(record, name)) for name in names})
    return record


def _was_merged(memory: Memory, into: Memory | None) -> bool:
    return into is not None and may_merge(memory.text, into.text)


def _goes_with(memory: Memory, turns: set[str]) -> bool:
    """It has no other source, and either nobody relies on it or it quotes something like a key."""
    is_from_them = bool(memory.receipts) and all(receipt.turn in turns for receipt in memory.receipts)
    has_a_key = any(_KEY_LIKE.search(receipt.quote.lower()) for receipt in memory.receipts)
    return (
        is_from_them and (memory.status is not Status.ACTIVE or has_a_key) and not (memory.erased or memory.protected)
    )


def _repeats(passage: Passage, words: Words) -> bool:
    is_a_reply = passage.speaker is Speaker.ASSISTANT
    return words.stand_in(passage.text) or (is_a_reply and words.are_echoed_by(passage.text, passage.source.session))


def _holding(state: State, words: Words, turns: set[str], targets: dict[str, Memory]) -> Iterator[Memory]:
    for memory in state[Memory].values():
        texts = (memory.text, memory.detail or "", *(receipt.quote for receipt in memory.receipts))
        came_from_them = any(receipt.turn in turns for receipt in memory.receipts)
        if memory.id not in targets and not memory.erased and (came_from_them or any(map(words.may_stand_in, texts))):
            yield memory


def _is_distinctive(text: str) -> bool:
    """A bare "sure" or "use pnpm" stands in many places that have nothing to do with it."""
    return len(named_in(text)) > 1 or bool(_KEY_LIKE.search(text.lower()))


def _phrase(text: str) -> str:
    """Whole words, whatever their case and the marks between them."""
    return r"(?<![a-z0-9])" + r"[\W_]+".join(_WORD.findall(text)[:_LONGEST_PHRASE]) + r"(?![a-z0-9])"


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower()))
