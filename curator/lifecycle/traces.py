"""Where the words that are to be erased came from, and where else they stand. All pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from curator.language.claims import may_merge
from curator.lifecycle.words import ERASED, KEY_LIKE, Words
from curator.model import Change, FailedStretch, Handoff, Link, Memory, Passage, Recap, Record, Session, Speaker, Status
from curator.store.finding import find
from curator.store.state import State

_SUMMARY = ("goal", "last_prompt", "outcome", "left")


@dataclass(frozen=True)
class Target:
    """What the person named. Of a `session` nothing is left, and nothing more is kept."""

    memories: Sequence[str] = ()
    passages: Sequence[Passage] = ()
    session: str | None = None


@dataclass(frozen=True)
class Traces:
    """The `memories` go, with the `passages` that they came from or that were named.

    With the person's consent the `echoes`, an agent's replies that say it again, go too, and the words are cut out of
    the `copies`. The `others` may hold them, and are only listed.
    """

    memories: list[Memory]
    passages: list[Passage]
    echoes: list[Passage]
    copies: list[Passage | Handoff | Session | Recap]
    others: list[Memory | Passage | Recap]
    words: Words


def trace(target: Target, state: State, *, history: Iterable[Record], archive: list[Passage]) -> Traces:
    """`history` is every version of every record."""
    memories, named = [find(state, key) for key in target.memories], target.passages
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

    rest = [passage for passage in archive if passage.id not in gone]
    echoes = [p for p in rest if p.speaker is Speaker.ASSISTANT and words.are_echoed_by(p.text, p.source.session)]
    gone |= {passage.id for passage in echoes}
    rest = [passage for passage in rest if passage.id not in gone]
    elsewhere = words.sessions | {target.session}
    notes = (
        r for r in records if isinstance(r, Handoff | Session) or (isinstance(r, Recap) and r.key not in elsewhere)
    )
    copies: list[Passage | Handoff | Session | Recap] = [passage for passage in rest if words.stand_in(passage.text)]
    copies += {(type(note), note.key): note for note in notes if without_copies(note, words) != note}.values()
    others: list[Memory | Passage | Recap] = [*_holding(state, words, named_turns, targets)]
    others += [p for p in rest if words.may_stand_in(words.cut_from(p.text)) or _sums_up(p, state, target.session)]
    for recap in state[Recap].values():
        if recap.key not in elsewhere and any(words.may_stand_in(words.cut_from(getattr(recap, n))) for n in _SUMMARY):
            others.append(recap)
    return Traces(list(targets.values()), sources, echoes, copies, others, words)


def _sums_up(passage: Passage, state: State, session: str | None) -> bool:
    """The same words in two sessions are one passage, which is the first one's."""
    recap = state[Recap].get(session or "")
    return recap is not None and passage.text in (recap.goal, recap.last_prompt)


def without_derivations(change: Change, words: Words, session: str | None) -> Change:
    """What byheart itself wrote down from the words: summaries, reasons, and what led up to another memory."""
    record = change.record
    if isinstance(record, Recap):
        blank = (
            n
            for n in _SUMMARY
            if getattr(record, n) and (record.key == session or words.went_into(getattr(record, n), record.key))
        )
        record = replace(record, **dict.fromkeys(blank, ERASED))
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
    if isinstance(record, Session | Recap):
        names = _SUMMARY if isinstance(record, Recap) else ("intent", "summary", "working_state")
        return replace(record, **{name: words.cut_from(getattr(record, name)) for name in names})
    return record


def _was_merged(memory: Memory, into: Memory | None) -> bool:
    return into is not None and may_merge(memory.text, into.text)


def _goes_with(memory: Memory, turns: set[str]) -> bool:
    """It has no other source, and either nobody relies on it or it quotes something like a key."""
    is_from_them = bool(memory.receipts) and all(receipt.turn in turns for receipt in memory.receipts)
    has_a_key = any(KEY_LIKE.search(receipt.quote.lower()) for receipt in memory.receipts)
    return (
        is_from_them and (memory.status is not Status.ACTIVE or has_a_key) and not (memory.erased or memory.protected)
    )


def _holding(state: State, words: Words, turns: set[str], targets: dict[str, Memory]) -> Iterator[Memory]:
    for memory in state[Memory].values():
        texts = (memory.text, memory.detail or "", *(receipt.quote for receipt in memory.receipts))
        came_from_them = any(receipt.turn in turns for receipt in memory.receipts)
        if memory.id not in targets and not memory.erased and (came_from_them or any(map(words.may_stand_in, texts))):
            yield memory
