"""What stands between an agent's work and a push: the diff is checked, committed, and gated in a clean checkout."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from orchestrator import flags, merging
from orchestrator.changes import Change, changes_between
from orchestrator.endings import Unfit
from orchestrator.gating import Failure, Gating
from orchestrator.git import GitFailed
from orchestrator.leaks import Leak, known_secrets, leaks_in
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.worktree import Worktree


@dataclass(frozen=True)
class Passed:
    head: str
    flags: Sequence[str]
    gate_changed: bool


class GateFailed(Unfit):
    """The gate itself, as opposed to the agent or the checks before it."""


class Checks:
    def __init__(
        self, workspace: LocalWorkspace, tree: Worktree, gating: Gating, *, message: str, has_pull: bool
    ) -> None:
        self.gate = gating.gate
        self._workspace = workspace
        self._tree = tree
        self._gating = gating
        self._message = message
        self._has_pull = has_pull
        self._was_sent_back = False

    def run(self, summary: str, *, may_send_back: bool) -> Passed:
        """Raises Unfit, in words for the agent and for its maintainers alike."""
        tree = self._tree
        self._relock()
        own = self._changes(tree.start)
        doubts = self._screen(own)
        head = tree.commit(self._message)
        whole = self._changes(self._workspace.bare.git("merge-base", tree.base, head))
        if not ((own or tree.merged) if self._has_pull else whole):
            nothing = (
                "Nothing that the agent wrote can be committed." if tree.left_out else "The agent changed nothing."
            )
            raise Unfit(" ".join([nothing, *flags.left_out(tree.left_out)]), summary)
        if failure := self._gating.of_commit(head):
            kind = Unfit if failure.in_setup else GateFailed
            raise kind(" ".join([failure.sentence, *flags.left_out(tree.left_out)]), failure.log)
        altered = flags.gate_changes(whole, self.gate.files)
        found = [*self._of_the_gate(head, altered, own, may_send_back), *flags.flags_of(whole), *doubts]
        return Passed(head, [*found, *flags.left_out(tree.left_out)], gate_changed=bool(altered))

    def unfinished(self) -> str:
        """The work as it is, if there is any and it may be seen."""
        with suppress(Unfit):
            if own := self._changes(self._tree.start):
                self._screen(own)
                return self._tree.commit(self._message)
        return ""

    def _changes(self, since: str) -> list[Change]:
        return changes_between(self._workspace.bare.folder, self._workspace.env, since, self._tree.work)

    def _relock(self) -> None:
        """For an agent that has no shell or no network. If it fails, so will the set-up, which says why."""
        tree = self._tree
        for chain in self.gate.toolchains:
            if chain.relock and chain.manifest in tree.changed(tree.start, tree.work):
                self._gating.install(chain.relock, tree.path, tree.scratch)
                tree.keep(including=[chain.lock])

    def _screen(self, own: Sequence[Change]) -> list[str]:
        """Raises Unfit for what must not be pushed, and gives flags for what is in doubt."""
        tree = self._tree
        marked = set(tree.conflicts.marked) - {change.path for change in own}
        marked |= {c.path for c in own if merging.leaves_markers(c, had_conflict=c.path in tree.conflicts.marked)}
        if marked:
            raise Unfit("Conflict markers are left in these files.", "\n".join(sorted(marked)))
        copied = [path.read_text(errors="replace") for path in self._gating.copies.values()]
        known = known_secrets(os.environ, copied) | self._workspace.private_values()
        leaks = [leak for change in own for leak in leaks_in(change, known) if not self._is_public(leak)]
        if sure := dict.fromkeys(leak.place for leak in leaks if leak.sure):
            [where] = flags.naming("The change holds a secret or a private memory, so it is not pushed", sure)
            raise Unfit(f"{where} Take it out. A made-up value can say so, with `example` or `dummy` in it.")
        return list(
            flags.naming("A test or a sample holds what looks like a secret", dict.fromkeys(x.place for x in leaks))
        )

    def _is_public(self, leak: Leak) -> bool:
        """As a key that the repository's tests have always had."""
        longest = max(leak.value.replace("\0", "\n").splitlines(), key=len)
        with suppress(GitFailed):
            return bool(self._workspace.bare.git("grep", "-lF", "-f", "-", self._tree.base, stdin=longest))
        return False

    def _of_the_gate(self, head: str, altered: Sequence[str], own: Sequence[Change], may_send_back: bool) -> list[str]:
        """A gate may be changed, but it is also run as it was, and the agent is asked once whether it meant to."""
        if not altered:
            return []
        [changed] = flags.naming("The gate itself was changed, in", altered)
        failure: Failure | None = self._gating.of_commit(head, with_base_files=altered)
        if not failure:
            return [f"{changed} It also passes with these files as the base branch has them."]
        if may_send_back and not self._was_sent_back and flags.gate_changes(own, self.gate.files):
            self._was_sent_back = True
            raise Unfit(
                f"{changed} Without that change, {failure.what}. If the task calls for the change, leave it and say"
                " why. Otherwise undo it and fix the code.",
                failure.log,
            )
        return [f"{changed} It passes ONLY with that change: as the base branch has them, {failure.what}."]
