"""Which memories a better judge may take back: those that an older one made and that nobody has touched."""

from collections.abc import Iterable

from curator.model import BY_HAND, Entry, Link, Memory, Setting, Status
from curator.store.state import State

# A Setting of this name and a judge's version says that the judge has read everything again.
REJUDGED = "rejudged:"
_JUDGES = ("curate", "rejudge")
_UNATTENDED = (*_JUDGES, "upkeep", "evolve", "hook", "repair", "project")


def outdated(entries: Iterable[Entry], state: State, version: str, *, of_models: bool) -> dict[str, Memory]:
    """In any status, since an older judge may also have retired what it should not have."""
    curated, touched, rejudgings = set[str](), set[str](), set[str]()
    for entry in entries:
        for change in entry.changes:
            run = change.made.run if change.made else entry.run
            actor = run.actor.partition(":")[0]
            if actor == "rejudge":
                rejudgings.add(f"run {run.id}")
            if isinstance(change.record, Link) and actor not in _UNATTENDED and change.reason not in rejudgings:
                touched.update((change.record.source, change.record.target))
            elif isinstance(change.record, Memory) and actor in _JUDGES:
                curated.add(change.record.id)
            elif isinstance(change.record, Memory) and actor not in _UNATTENDED and change.reason not in rejudgings:
                touched.add(change.record.id)
    curated -= touched
    found = (memory for key, memory in state[Memory].items() if key in curated and _is_open(memory, version))
    return {memory.id: memory for memory in found if of_models or memory.judge.partition("/")[0] in ("", "local")}


def worth_rejudging(state: State, version: str, *, paid: bool) -> int:
    """The active memories of an older or a weaker judge.

    It does not read the journal, so some may have been touched.
    """
    if REJUDGED + version in state[Setting]:
        return 0
    name = version.partition("/")[0]
    return sum(
        memory.status is Status.ACTIVE
        and _is_open(memory, version)
        and (memory.judge.partition("/")[0] in ("", name) or (paid and memory.judge.startswith("local/")))
        for memory in state[Memory].values()
    )


def _is_open(memory: Memory, version: str) -> bool:
    by_another = memory.judge not in (version, BY_HAND)
    return by_another and bool(memory.receipts) and not (memory.protected or memory.erased or memory.dismissed)
