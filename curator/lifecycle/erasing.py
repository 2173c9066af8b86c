"""Removing words for good, by writing the whole history anew without them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from curator.files import write_atomically
from curator.home import Home
from curator.language.parsing import named_in
from curator.language.text import digest
from curator.lifecycle.fact_line import mended
from curator.lifecycle.traces import Target, Traces, trace, without_copies, without_derivations
from curator.lifecycle.words import ERASED, Words
from curator.model import Action, Batch, Change, Memory, Passage, Run, Setting
from curator.model.making import retired
from curator.model.setting import ERASED_SOURCE, OFF_RECORD
from curator.store.archive import standing
from curator.store.journal import Contents
from curator.store.state import State
from curator.store.store import Store


def traces_of(store: Store, target: Target) -> Traces:
    """What erasing would reach. Nothing is changed."""
    state, history = store.read(), (change.record for entry in store.entries() for change in entry.changes)
    archive = store.folder.patiently(lambda: standing(store.folder.batches()))
    return trace(target, state, history=history, archive=archive)


def erase(store: Store, target: Target, *, copies: bool) -> list[Memory]:
    """A tombstone stays for each memory, and the ids of the turns, so that nothing is learned from them again."""
    stones: dict[str, Memory] = {}

    def without_them(contents: Contents, state: State) -> Contents:
        traces = traces_of(store, target)
        stones.update((m.id, _tombstone(retired(m, m.retired_at or store.clock()))) for m in traces.memories)
        gone = [*traces.passages, *(traces.echoes if copies else ())]
        cut = [copy for copy in traces.copies if copies and isinstance(copy, Passage)]
        own = _own_words(traces.memories, state)

        def cleaned(changes: Iterable[Change]) -> Iterator[Change]:
            for change in changes:
                record = without_copies(change.record, traces.words) if copies else change.record
                if isinstance(record, Memory) and record.id in stones:
                    yield replace(change, record=stones[record.id], reason="")
                elif not (isinstance(record, Memory) and record.derived and named_in(record.text) & own):
                    yield without_derivations(replace(change, record=record), traces.words, target.session)

        history = [replace(entry, changes=tuple(cleaned(entry.changes))) for entry in contents.entries]
        sources = sorted({key for passage in (*gone, *cut) for key in (passage.id, passage.turn) if key})
        last = [Change(stone, Action.ERASED) for stone in stones.values()]
        last += [Change(m, Action.FRESH) for m in _holding_on(traces.memories, state, store) if m.id not in stones]
        last += [Change(Setting(ERASED_SOURCE + key, ""), Action.ERASED) for key in sources]
        if target.session:
            last.append(Change(Setting(OFF_RECORD + target.session, "")))
        history.append(store.entry(len(history) + 1, Run.new("erase"), last))
        cut_from_logs(store.home, traces.words.cut_from)  # First, since after the swap nothing knows the words.
        return Contents(
            contents.sealing, history, _without(contents.batches, gone, {p.n: _cut(p, traces.words) for p in cut})
        )

    store.rewrite(without_them)
    return list(stones.values())


def _holding_on(erased: Sequence[Memory], state: State, store: Store) -> Iterator[Memory]:
    """The facts that one of these was yet to close."""
    for memory in erased:
        yield from mended(memory, retired(memory, store.clock()), state, store.clock())[1:]


def _own_words(memories: Sequence[Memory], state: State) -> set[str]:
    """Those that no other memory has.

    A derived note that names one is dropped, and the next `evolve` writes a new one.
    """
    ids = {memory.id for memory in memories}
    own = {term for memory in memories for term in named_in(memory.text)}
    others = (memory for memory in state[Memory].values() if memory.id not in ids and not memory.derived)
    return own.difference(*(named_in(memory.text) for memory in others))


def _without(batches: Iterable[Batch], gone: Sequence[Passage], cut: Mapping[int, Passage]) -> Iterator[Batch]:
    """Also without what a later batch replaced, which nothing shows any more."""
    rows = list(batches)
    kept = {passage.n for passage in standing(rows)} - {passage.n for passage in gone}
    return (replace(batch, passages=tuple(cut.get(p.n, p) for p in batch.passages if p.n in kept)) for batch in rows)


def _cut(passage: Passage, words: Words) -> Passage:
    """Under an id of its own, since the one that it had is marked as erased."""
    return replace(passage, id=digest(passage.id, ERASED), text=words.cut_from(passage.text), turn="")


def cut_from_logs(home: Home, cut: Callable[[str], str]) -> None:
    for path in home.plain_notes():
        text = path.read_text(errors="replace")
        if (shorter := cut(text)) != text:
            write_atomically(path, shorter.encode())


def _tombstone(memory: Memory) -> Memory:
    return Memory(
        id=memory.id,
        slug=memory.id,
        name=ERASED,
        text=ERASED,
        category=memory.category,
        project=memory.project,
        created_at=memory.created_at,
        said_at=memory.said_at,
        status=memory.status,
        retired_at=memory.retired_at,
        receipts=tuple(replace(receipt, quote="", prompted_by="", origin="") for receipt in memory.receipts),
        erased=True,
    )
