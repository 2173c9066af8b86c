"""One memory replacing another, or bearing on it."""

from curator.curator import Curator
from curator.errors import BadUsage
from curator.lifecycle.memories import find, retired
from curator.model import Change, Link, Memory
from curator.redact import redact
from curator.store.state import State

RELATIONS = ("related", "depends_on", "derived_from", "supersedes", "contradicts")


def supersede(curator: Curator, old: str, new: str) -> Memory:
    """Returns the old memory as it now stands."""

    def decide(state: State) -> list[Change]:
        before, after = _pair(state, old, new)
        if not after.live:
            raise BadUsage(
                f"{after.id[:8]} is {after.status}, so it cannot replace anything.", "Name an active memory as --new."
            )
        if before.superseded_by == after.id:
            return []
        return [Change(retired(before, curator.clock(), after), "superseded", "by hand")]

    curator.store.commit(curator.run("supersede"), decide)
    return find(curator.store.read(), old)


def relate(curator: Curator, source: str, target: str, relation: str, reason: str, weight: float = 1.0) -> Link:
    if not 0 <= weight <= 1:
        raise BadUsage(f"A weight of {weight} is out of range.", "Give a number from 0 to 1.")
    first, second = _pair(curator.store.read(), source, target)
    link = Link(first.id, second.id, relation, redact(reason)[:1000], weight)
    curator.store.commit(
        curator.run("relate"), lambda state: [Change(link, "linked")] * (state[Link].get(link.key) != link)
    )
    return link


def _pair(state: State, first: str, second: str) -> tuple[Memory, Memory]:
    pair = find(state, first), find(state, second)
    if pair[0].id == pair[1].id:
        raise BadUsage("Both references name the same memory.", "Name two different ones.")
    return pair
