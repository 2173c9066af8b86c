"""What an agent may do to memories through MCP. Its words are labelled, and the person's come first."""

from typing import NamedTuple

from curator.errors import BadUsage
from curator.language.claims import Likeness
from curator.language.lookalikes import Lookalikes
from curator.lifecycle import correcting, saving
from curator.model import Action, Category, Change, Link, Memory, Relation, Run, Source
from curator.model.making import new_memory
from curator.model.memory import MCP
from curator.model.requests import Scope
from curator.recall.scope import Visibility
from curator.store.finding import LINKS_BY_END, find, twin_of
from curator.store.store import Store

# As many as a judge's new memory is compared with.
_RIVALS = 3
_OTHERWISE = "an agent noted otherwise"


class Written(NamedTuple):
    memory: Memory
    # The person's memories that seem to say otherwise.
    opposed: list[Memory]


def save(store: Store, text: str, category: Category | None, scope: Scope, *, everywhere: bool) -> Written:
    """Where the person has said the same already, theirs stays as it is."""
    visible = Visibility.of(state := store.read(), scope)
    for owner in (None,) if everywhere else (visible.project, None):
        twin = twin_of(new_memory(text, Category.ENTITY, owner, store.clock()), state)
        if twin and twin.recallable and not twin.secondhand:
            return Written(twin, [])
    note = saving.Note(text, category, source=Source(MCP), by_an_agent=True)
    return _with_conflicts(store, saving.save(store, note, None if everywhere else scope, MCP), visible)


def reword(store: Store, ref: str, text: str, scope: Scope) -> Written:
    memory = correcting.edit(store, _open_to_agents(store, ref).id, saving.Note(text, by_an_agent=True), actor=MCP)
    return _with_conflicts(store, memory, Visibility.of(store.read(), scope))


def forget(store: Store, ref: str) -> Memory:
    return correcting.forget(store, [_open_to_agents(store, ref).id], MCP)[0]


def _open_to_agents(store: Store, ref: str) -> Memory:
    if (memory := find(store.read(), ref)).protected:
        kind = "a rule" if memory.rule else "pinned" if memory.pinned else "shared with the team"
        key = memory.id[:8]
        raise BadUsage(
            f"{key} is {kind}, so only the user changes it. Nothing was changed.",
            f"Tell them that they can run `byheart edit {key}` or `byheart forget {key}`.",
        )
    return memory


def _with_conflicts(store: Store, memory: Memory, visible: Visibility) -> Written:
    """Each goes to review, unless the person has ruled on that pair already."""
    from curator.judge.comparing import compare
    from curator.judge.encoder import shipped_encoder

    if not (memory.recallable and memory.by_an_agent):
        return Written(memory, [])
    state = store.read()
    links = state.find(LINKS_BY_END, memory.id)
    settled = {key for link in links if link.relation is Relation.DISTINCT for key in (link.source, link.target)}
    own = [other for other in visible.recalled(state) if not (other.secondhand or other.id in settled)]
    alike = (own[i] for i in Lookalikes(other.text for other in own).like(memory.text, _RIVALS))
    at_odds = (Likeness.REPLACES, Likeness.CONFLICT)
    opposed = [other for other in alike if compare(shipped_encoder(), other.text, memory.text) in at_odds]
    found = [Link(memory.id, other.id, Relation.CONTRADICTS, _OTHERWISE) for other in opposed]
    changes = [Change(link, Action.CONFLICT) for link in found if link not in links]
    changes += [Change(link, removed=True) for link in links if link.reason == _OTHERWISE and link not in found]
    if changes:
        store.commit(Run.new("upkeep"), lambda _: changes)
    return Written(memory, opposed)
