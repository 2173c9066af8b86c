"""Memories follow the code: anchored to what they name, stale when it goes, and bound to a branch until it merges."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from curator.code import FILE, SYMBOL, Code, names_in
from curator.model import Action, Anchor, Category, Change, Link, Memory, Run
from curator.model.making import retired
from curator.store.state import State
from curator.store.store import Store


def check_anchors(store: Store, among: Iterable[Memory], root: Path) -> None:
    memories = [m for m in among if m.live and (m.anchors or (m.anchors is None and names_in(m.text)))]
    if not memories or not (code := Code(root)).trunk:
        return
    code.look_for([name for memory in memories for kind, name in names_in(memory.text) if kind == SYMBOL], code.trunk)
    pairs = [(before, after) for before in memories if (after := _checked(before, code, code.trunk)) != before]

    def decide(state: State) -> list[Change]:
        unchanged = [(before, after) for before, after in pairs if state[Memory].get(before.id) == before]
        changes = {after.id: _change(before, after) for before, after in unchanged}
        for before, after in unchanged:
            if before.branch and not after.branch:
                changes |= {change.record.key: change for change in _outdated(before, state)}
        return list(changes.values())

    if pairs:
        store.commit(Run.new("upkeep"), decide)


def _outdated(landed: Memory, state: State) -> Iterator[Change]:
    """What it, or a memory that it replaced, had taken the place of on its branch."""
    own = {landed.id}
    for memory in reversed(state.memories_of(landed.project)):
        if memory.superseded_by in own:
            own.add(memory.id)
    for link in state[Link].values():
        older = state[Memory].get(link.target)
        if link.source in own and older and older.live and landed.branch in older.retired_on:
            yield Change(retired(older, landed.said_at, landed), Action.SUPERSEDED, f"{landed.branch} was merged")


def _change(before: Memory, after: Memory) -> Change:
    if after.stale != before.stale:
        return Change(after, Action.STALE if after.stale else Action.FRESH, after.stale or "what it names is back")
    if before.anchors is None:
        return Change(after, Action.ANCHORED, ", ".join(anchor.name for anchor in after.anchors or ()))
    return Change(after, Action.LANDED, f"{before.branch} was merged")


def _checked(memory: Memory, code: Code, trunk: str) -> Memory:
    if memory.anchors is None:
        memory = _anchored(memory, code, trunk)
    anchors = memory.anchors or ()
    if memory.branch and all(
        _has_landed(anchor, code.tip(memory.branch) or anchor.commit, code, trunk) for anchor in anchors
    ):
        memory = replace(memory, branch=None)
    if memory.branch:
        return memory
    gone = next((anchor for anchor in anchors if not code.has(anchor.kind, anchor.name, trunk)), None)
    if gone is None:
        return replace(memory, stale=None)
    new_name = code.renamed(gone.name, gone.commit, trunk) if gone.kind == FILE else None
    return replace(memory, stale=f"{gone.name} was renamed to {new_name}" if new_name else f"{gone.name} is gone")


def _anchored(memory: Memory, code: Code, trunk: str) -> Memory:
    """At today's commit, or for an old transcript at the commit of its day."""
    tip = code.tip(memory.branch) if memory.branch and memory.branch != code.trunk_name else None
    then = code.git("rev-list", "-1", f"--before={memory.said_at:%Y-%m-%dT%H}:00:00Z", trunk)
    anchors = []
    for kind, name in names_in(memory.text):
        uncommitted = tip if kind == FILE and (code.root / name).is_file() and not code.has(kind, name, trunk) else None
        if commit := next((c for c in (tip, trunk, then) if c and code.has(kind, name, c)), uncommitted):
            # "Never bring back lodash_shim" is about a thing that is meant to be gone.
            if memory.category is not Category.PREFERENCE or commit != then or commit == trunk:
                anchors.append(Anchor(kind, name, commit))
    return replace(memory, anchors=tuple(anchors), branch=memory.branch if tip and anchors else None)


def _has_landed(anchor: Anchor, tip: str, code: Code, trunk: str) -> bool:
    if not code.has(anchor.kind, anchor.name, trunk):
        return False
    blob = (
        code.git("rev-parse", "-q", "--verify", f"{tip}:{code.path_of(anchor.name, tip)}")
        if anchor.kind == FILE
        else None
    )
    if blob is None or code.git("log", "-1", "-t", "--format=%H", f"--find-object={blob}", trunk):
        return True
    # After a squash the branch is no ancestor, but merging it again would change nothing.
    return code.git("merge-tree", "--write-tree", trunk, tip) == code.git("rev-parse", f"{trunk}^{{tree}}")
