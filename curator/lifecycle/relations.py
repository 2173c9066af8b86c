"""One memory replacing another, or bearing on it."""

from curator.errors import BadUsage
from curator.language.redaction import redact
from curator.model import Action, Change, Link, Memory, Relation, Run
from curator.model.making import retired
from curator.store.finding import find
from curator.store.state import State
from curator.store.store import Store

RELATIONS = tuple(relation.value for relation in Relation if relation is not Relation.DISTINCT)


def supersede(store: Store, old: str, new: str) -> Memory:
    """Returns the old memory as it now stands."""

    def decide(state: State) -> list[Change]:
        before, after = _pair(state, old, new)
        if not after.live:
            raise BadUsage(
                f"{after.id[:8]} is {after.status}, so it cannot replace anything.", "Name an active memory as --new."
            )
        if before.superseded_by == after.id:
            return []
        return [Change(retired(before, store.clock(), after), Action.SUPERSEDED, "by hand")]

    store.commit(Run.new("supersede"), decide)
    return find(store.read(), old)


def relate(store: Store, source: str, target: str, *, relation: Relation, reason: str, weight: float = 1.0) -> Link:
    if not 0 <= weight <= 1:
        raise BadUsage(f"A weight of {weight} is out of range.", "Give a number from 0 to 1.")
    first, second = _pair(store.read(), source, target)
    link = Link(first.id, second.id, relation, redact(reason)[:1000], weight)
    store.commit(
        Run.new("relate"), lambda state: [Change(link, Action.LINKED)] if state[Link].get(link.key) != link else []
    )
    return link


def _pair(state: State, first: str, second: str) -> tuple[Memory, Memory]:
    pair = find(state, first), find(state, second)
    if pair[0].id == pair[1].id:
        raise BadUsage("Both references name the same memory.", "Name two different ones.")
    return pair
