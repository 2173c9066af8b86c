"""An issue's worktree, in a clone of the orchestrator's own. The user's checkout is never used."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from curator.store.locks import locked
from orchestrator.git import BareClone, GitFailed, git
from orchestrator.model import branch_of

AGENT_SETTINGS = (".claude", ".codex", ".gemini", ".mcp.json")
_NEVER_COMMITTED = ".agents/worktrees/\n.venv/\nnode_modules/\n__pycache__/\n*.egg-info/\n.pytest_cache/\n"
# GitHub rejects a push without a name on its commits, and a fresh machine has none.
_AUTHOR = ("-c", "user.name=byheart", "-c", "user.email=byheart@localhost")


def prepare_clone(clone: Path, url: str, env: Mapping[str, str]) -> None:
    """Its remote only tells byheart which project this is. Nothing is fetched from it or pushed to it."""
    clone.mkdir(parents=True, exist_ok=True)
    with locked(clone.parent / "clone.lock", -1):
        if not (clone / ".git/info/byheart").exists():
            git(clone, env, "init", "-q")
            git(clone, env, "config", "remote.origin.url", url)
            git(clone, env, "config", "remote.origin.pushurl", "/dev/null/byheart-pushes-for-you")
            (clone / ".git/info").mkdir(exist_ok=True)
            (clone / ".git/info/exclude").write_text(_NEVER_COMMITTED)
            (clone / ".git/info/byheart").touch()


class Worktree:
    def __init__(self, clone: Path, bare: BareClone, number: int, env: Mapping[str, str]) -> None:
        self.path = clone / ".agents/worktrees" / f"issue-{number}"
        self.base = ""
        self.published = ""
        self._clone = clone
        self._bare = bare
        self._branch = branch_of(number)
        self._env = env
        self._records = clone / ".git/worktrees" / self.path.name
        self._gating = clone.parent / f"gating-{number}"

    def open(self, default_branch: str) -> None:
        """Go on with what an earlier run left here or on the remote, or else start from the fresh default branch."""
        bare = self._bare
        bare.fetch(bare.url, f"+refs/heads/{default_branch}:refs/base", "+refs/heads/byheart/*:refs/heads/byheart/*")
        self.base = bare.commit_of("refs/base") or ""
        self.published = bare.commit_of(f"refs/heads/{self._branch}") or ""
        with self._exclusive():
            git(self._clone, self._env, "fetch", "-q", "--no-tags", str(bare.folder), "+refs/*:refs/bare/*")
            for stale in (*self._records.glob("*.lock"), self._clone / f".git/refs/heads/{self._branch}.lock"):
                stale.unlink(missing_ok=True)
            if not (self._records / "ready").exists() or not (self.path / ".git").exists():
                self._delete()
                git(
                    self._clone,
                    self._env,
                    "worktree",
                    "add",
                    "-q",
                    "-B",
                    self._branch,
                    str(self.path),
                    self.published or self.base,
                )
                (self._records / "ready").touch()
        if self._gating.exists():
            self._discard_changes()
        self.commit("Keep the work of an interrupted run")
        if self.published:
            self.merge(self.published)

    def git(self, *arguments: str, stdin: str = "") -> str:
        return git(self.path, self._env, *arguments, stdin=stdin)

    def merge(self, commit: str) -> list[str]:
        """The files that conflict. They are committed with their markers, for the agent to resolve."""
        try:
            self.git(*self._author(), "merge", "-q", "--no-edit", commit)
        except GitFailed:
            if not (conflicts := self.git("diff", "--name-only", "--diff-filter=U").splitlines()):
                raise
            self.commit("Merge, with conflicts still to resolve")
            return conflicts
        return []

    def commit(self, message: str) -> None:
        """Everything but changes to the agents' settings."""
        self.git("add", "-A")
        self._take_from(self._fork_point(), AGENT_SETTINGS)
        if self.git("status", "--porcelain") or (self._records / "MERGE_HEAD").exists():
            self.git(*self._author(), "commit", "-q", "--no-verify", "--allow-empty", "-F", "-", stdin=message)

    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def changed_since(self, commit: str) -> list[str]:
        return self.git("diff", "--name-only", f"{commit}...HEAD").splitlines()

    def unresolved(self) -> list[str]:
        return self.git("diff", "--name-only", "-G", "^<<<<<<< ", f"{self.base}...HEAD").splitlines()

    def ignore_untracked(self) -> None:
        """What a set-up step made is not the agent's work."""
        made = self.git("ls-files", "--others", "--exclude-standard", "--directory").splitlines()
        with (self._clone / ".git/info/exclude").open("a") as file:
            file.writelines(f"/{path}\n" for path in made)

    def reset_settings(self) -> None:
        """Ignored files too, since an agent reads its local settings whether git tracks them or not."""
        self.git("clean", "-qfdx", "--", *AGENT_SETTINGS)

    @contextmanager
    def with_base_files(self, paths: Sequence[str]) -> Iterator[None]:
        """For a while, these files as the base branch has them. Whatever else the block changes is undone too."""
        self._gating.touch()
        try:
            self._take_from(self._fork_point(), paths)
            yield
        finally:
            self._discard_changes()

    def export(self) -> str:
        """Copy the head commit to the bare, from where it can be pushed."""
        head = self.head()
        self.git("update-ref", f"refs/export/{self._branch}", head)
        self._bare.fetch(str(self._clone), f"+refs/export/{self._branch}:refs/work/{self._branch}")
        return head

    def remove(self) -> None:
        with self._exclusive():
            self._delete()

    def _take_from(self, commit: str, paths: Sequence[str]) -> None:
        changed = (
            self.git("diff", "--cached", "--no-renames", "--name-only", "-z", commit, "--", *paths) if paths else ""
        )
        if changed:
            self.git(
                "--literal-pathspecs",
                "restore",
                f"--source={commit}",
                "--staged",
                "--worktree",
                "--",
                *filter(None, changed.split("\0")),
            )

    def _fork_point(self) -> str:
        merging = ["MERGE_HEAD"] if (self._records / "MERGE_HEAD").exists() else []
        return self.git("merge-base", self.base, "HEAD", *merging)

    def _discard_changes(self) -> None:
        self.git("reset", "-q", "--hard")
        self.git("clean", "-qfd")
        self._gating.unlink(missing_ok=True)

    def _author(self) -> tuple[str, ...]:
        with suppress(GitFailed):
            if self.git("config", "user.email") and self.git("config", "user.name"):
                return ()
        return _AUTHOR

    def _delete(self) -> None:
        for folder in (self._records, self.path):
            shutil.rmtree(folder, ignore_errors=True)
        self._gating.unlink(missing_ok=True)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with locked(self._clone.parent / "clone.lock", -1):
            yield
