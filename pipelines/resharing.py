"""A shared memory's file follows what is done to the memory, in one checkout, for the person to commit."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from curator.errors import ByheartError
from curator.language.text import digest
from curator.model import REPOSITORY, Change, Memory, Run
from curator.repository import SHARED
from curator.store.state import State
from curator.store.store import Store
from pipelines import front_matter, shared_files
from pipelines.shared_files import Lineage, body_of, fields_of

# Each store has its own of these for a teammate's memory.
_FIXED = ("id", "date")


def pass_on(store: Store, earlier: State, ids: Iterable[str], notify: Callable[[str], None]) -> None:
    """For those memories, which have changed since that state. A file that cannot follow fails no command."""
    state, changes = store.read(), list[Change]()
    for key in dict.fromkeys(ids):
        before, after = earlier[Memory].get(key), state[Memory].get(key)
        if not (before and after and (file := _File.of(state, before, after))):
            continue
        try:
            told = file.follow(before, after)
        except (OSError, ByheartError) as error:
            told = f"The shared file of {key[:8]} is as it was: {error}"
        changes.append(file.lineage.change)
        if told:
            notify(told)
    if changes:
        store.commit(Run.new("upkeep"), lambda _: changes)


def _is_shared(memory: Memory) -> bool:
    return bool(memory.shared_file) and memory.live


class _File:
    def __init__(self, state: State, memory: Memory) -> None:
        """Of several checkouts that hold it only one is touched, since a changed file there would stop a merge."""
        self._name = f"memory/{Path(memory.shared_file or '').name}"
        self.lineage = Lineage.of(state, memory.project, self._name)
        if memory.shared_digest not in self.lineage.versions:
            self.lineage = self.lineage.then(memory.shared_digest)
        checkouts = shared_files.checkouts(state, memory.project or "", _current_folder())
        emptied = [checkout for checkout in checkouts if str(checkout) == self.lineage.deleted_in]
        holders = (checkout for checkout in checkouts if shared_files.read(checkout, self._name))
        self._checkout = emptied[0] if emptied else next(holders, None)

    @classmethod
    def of(cls, state: State, before: Memory, after: Memory) -> "_File | None":
        """None if the change means nothing to a file."""
        if _is_shared(after):
            is_same = _is_shared(before) and (fields_of(before), body_of(before)) == (fields_of(after), body_of(after))
            return None if is_same else cls(state, after)
        return cls(state, before) if _is_shared(before) or (before.shared_file and after.erased) else None

    def follow(self, before: Memory, after: Memory) -> str:
        """Returns what to tell the person."""
        key = after.id[:8]
        if self._checkout is None:
            hint = f"On its branch, run `byheart share {key}`." if _is_shared(after) else "Another branch may."
            return f"No checkout holds the shared file of {key}. {hint}"
        path, text = self._checkout / SHARED / self._name, shared_files.read(self._checkout, self._name)
        if text and not self.lineage.holds(text):
            return f"{path} has changed since byheart read it, so it was left alone."
        if _is_shared(after):
            return self._rewrite(self._checkout, text, before, after)
        if text is None:
            return ""
        if before.source.agent == REPOSITORY:  # Its rule was not read, so an undo could not write it again.
            return f"{path} stays, since the repository is not trusted. Delete it to take it from the team too."
        path.unlink()
        self.lineage = replace(self.lineage, deleted_in=str(self._checkout))
        if after.erased:
            return f"Deleted {path}. What was committed of it stays in git."
        successor = f" `byheart share {after.superseded_by[:8]}` shares its successor." if after.superseded_by else ""
        return f"Deleted {path}. Commit that for your team.{successor}"

    def _rewrite(self, checkout: Path, text: str | None, before: Memory, after: Memory) -> str:
        """What the file says and this store did not take in, such as an untrusted rule's pattern, stays."""
        fields = fields_of(after)
        if text:
            written, old = front_matter.split(text)[0], fields_of(before)
            is_whole = after.source.agent != REPOSITORY
            changed = {name for name in fields if fields[name] != old[name] or (is_whole and name not in _FIXED)}
            fields = {name: fields[name] if name in changed else written.get(name) for name in (*fields, *written)}
        fresh = front_matter.join(fields, body_of(after))
        path = shared_files.write(checkout, self._name, fresh) if fresh != text else None
        self.lineage = replace(self.lineage.then(digest(fresh)), deleted_in="")
        return f"Wrote {path}. Commit it for your team." if path else ""


def _current_folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None
