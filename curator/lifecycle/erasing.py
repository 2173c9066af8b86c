"""Removing a memory's words for good, by writing the whole history anew without them."""

import shutil
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from curator.curator import Curator
from curator.language.claims import may_merge
from curator.language.parsing import named_in
from curator.lifecycle.memories import find, retired
from curator.model import Batch, Change, Entry, Memory, Passage, Recap, Receipt, Source
from curator.text import one_line

ERASED = "[erased]"
# An agent that answers "Noted: …" says it again in words of its own.
_ECHO = 0.7


def erase(curator: Curator, refs: Sequence[str]) -> list[Memory]:
    """A tombstone stays, with the ids of the turns that it came from, so that nothing is learned from them again."""
    store, now = curator.store, curator.clock()
    with store.writing():
        state, entries = store.read(), store.entries()
        targets = {memory.id: memory for ref in refs for memory in [find(state, ref)]}
        targets |= {
            m.id: m
            for m in state[Memory].values()
            if m.superseded_by in targets and may_merge(m.text, targets[m.superseded_by].text)
        }
        versions = [
            c.record
            for e in entries
            for c in e.changes
            if isinstance(c.record, Memory) and c.record.id in targets and not c.record.erased
        ]
        words = _Words(versions)
        echoes = [p for batch in store.batches() for p in batch.passages if words.are_in(p)]
        turns = tuple(Receipt("", p.speaker, p.said_at, Source(), p.turn) for p in echoes if p.turn)
        stones = {key: _tombstone(retired(memory, memory.retired_at or now), turns) for key, memory in targets.items()}

        def cleaned(change: Change) -> Change:
            if isinstance(change.record, Memory) and change.record.id in stones:
                return replace(change, record=stones[change.record.id], reason="")
            return msgspec.convert(
                words.scrubbed(msgspec.to_builtins(change), isinstance(change.record, Recap)), Change
            )

        history = [replace(entry, changes=tuple(map(cleaned, entry.changes))) for entry in entries]
        history.append(
            Entry(
                len(history) + 1, now, curator.run("erase"), tuple(Change(stone, "erased") for stone in stones.values())
            )
        )
        gone = {passage.n for passage in echoes}
        batches = (Batch(b.seq, tuple(p for p in b.passages if p.n not in gone), b.replaces) for b in store.batches())
        store.rewrite(store.create().sealing, history, batches)
        discard_plain_leftovers(curator)
    return list(stones.values())


def discard_plain_leftovers(curator: Curator) -> None:
    """Logs, and the stores that a restore or a repair set aside."""
    home = curator.home
    shutil.rmtree(home.replaced, ignore_errors=True)
    for path in (*home.logs.glob("*"), *home.root.glob("orchestrator/*/*/runs/*.log"), home.run / "outcome.json"):
        path.unlink(missing_ok=True)


class _Words:
    def __init__(self, versions: Sequence[Memory]) -> None:
        said = {
            text for m in versions for text in (m.text, m.detail, *(receipt.quote for receipt in m.receipts)) if text
        }
        self._texts = {one_line(text).lower().rstrip(".") for text in said if len(text) > 3}
        self._terms = {terms for memory in versions if len(terms := named_in(memory.text)) > 1}
        self._turns = {receipt.turn for memory in versions for receipt in memory.receipts}

    def are_in(self, passage: Passage) -> bool:
        return passage.turn in self._turns or self._holds(passage.text, loosely=True)

    def scrubbed(self, value: Any, loosely: bool) -> Any:
        if isinstance(value, dict):
            is_reflection = value.get("derived")
            return {
                key: ERASED
                if is_reflection and key == "text"
                else self.scrubbed(item, loosely or key == "prompted_by")
                if key not in _KEPT or not isinstance(item, str)
                else item
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.scrubbed(item, loosely) for item in value]
        return ERASED if isinstance(value, str) and self._holds(value, loosely=loosely) else value

    def _holds(self, text: str, *, loosely: bool) -> bool:
        lower = one_line(text).lower()
        if any(words in lower for words in self._texts):
            return True
        return loosely and any(len(terms & named_in(text)) >= _ECHO * len(terms) for terms in self._terms)


# What identifies a record, or has to be one of a few values.
_KEPT = frozenset(
    """record id project category status speaker action agent session turn path source target relation at""".split()
)


def _tombstone(memory: Memory, more: tuple[Receipt, ...]) -> Memory:
    receipts = tuple(replace(receipt, quote="", prompted_by="", origin="") for receipt in memory.receipts) + more
    stone = Memory(
        memory.id,
        memory.id,
        ERASED,
        ERASED,
        memory.category,
        memory.project,
        memory.created_at,
        memory.said_at,
        memory.status,
    )
    return replace(stone, retired_at=memory.retired_at, receipts=receipts, erased=True, shared_file=None)
