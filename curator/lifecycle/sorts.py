"""The sorts of memory that a person goes through when cleaning up."""

from collections.abc import Callable
from typing import Literal

from curator.lifecycle.decay import is_at_risk
from curator.model import Memory
from curator.store.store import Store
from curator.store.uses import uses

Sort = Literal["", "pinned", "stale", "repeated", "global", "own", "secondhand", "shared", "at_risk", "derived"]


def of_sort(store: Store, memories: list[Memory], sort: Sort) -> list[Memory]:
    """With no sort, all but the derived notes, which no agent is given and no person wrote."""
    used, now = uses(store.home) if sort == "at_risk" else {}, store.clock()
    tests: dict[Sort, Callable[[Memory], object]] = {
        "": lambda m: not m.derived,
        "pinned": lambda m: m.pinned,
        "stale": lambda m: m.stale,
        "repeated": lambda m: m.times_said > 1,
        "global": lambda m: m.project is None and not m.derived,
        "own": lambda m: m.project and not m.derived,
        "secondhand": lambda m: m.secondhand,
        "shared": lambda m: m.in_group or m.shared_file,
        "at_risk": lambda m: is_at_risk(m, used, now),
        "derived": lambda m: m.derived,
    }
    return list(filter(tests[sort], memories))
