"""Applying one change to several memories in one run, with what follows from it for others."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from curator.lifecycle.fact_line import mended
from curator.model import Action, Change, Link, Memory, Relation, Run
from curator.store.finding import LINKS_BY_END, find, with_free_slug
from curator.store.state import State
from curator.store.store import Store

# A memory as it is to be. It is pure, and raises to refuse the whole run.
Revision = Callable[[Memory, State], Memory]


def revise(store: Store, refs: Sequence[str], action: Action, revision: Revision, actor: str = "") -> list[Memory]:
    """Returns them as they then stand."""
    state, run, now = store.read(), Run.new(actor or action.value), store.clock()
    ids = dict.fromkeys(find(state, ref).id for ref in refs)

    def decide(state: State) -> list[Change]:
        changes: list[Change] = []
        namesakes: dict[str, dict[str, Memory]] = defaultdict(dict)
        for key in ids:
            before = find(state, key)
            after, *neighbours = mended(before, revision(before, state), state, now)
            if after == before:
                continue
            if after.uri != before.uri:  # Two that are moved together may be namesakes.
                after = with_free_slug(after, state, namesakes[after.slug])
                namesakes[after.slug][after.id] = after
            step = [Change(after, action), *_kept_apart(before, after)]
            step += [Change(m, Action.FRESH if m.live else Action.SUPERSEDED, "a fact beside it") for m in neighbours]
            step += [Change(older, Action.FRESH) for older in _freed_by(after, state) if older.id not in ids]
            changes += step
            if after.fact:  # The next may be of the same line.
                state = state.supposing(run, step, now)
        return changes

    store.commit(run, decide)
    state = store.read()
    return [find(state, key) for key in ids]


def _freed_by(memory: Memory, state: State) -> Iterator[Memory]:
    """What a branch's fact had taken the place of there holds again once that is forgotten."""
    for link in state.find(LINKS_BY_END, memory.id) if memory.branch and not memory.live else ():
        older = state[Memory].get(link.target)
        if link.source == memory.id and older and memory.branch in older.retired_on:
            yield replace(older, retired_on=tuple(branch for branch in older.retired_on if branch != memory.branch))


def _kept_apart(before: Memory, after: Memory) -> Iterator[Change]:
    """Or consolidation would replace it again."""
    if before.superseded_by and after.live and not after.fact:
        yield Change(Link(before.superseded_by, after.id, Relation.DISTINCT, "both hold", 0), Action.LINKED)
