"""An issue's worktree, and the work that is kept of it in the bare clone. The user's checkout is never used.

A round's work is one change on top of where the round started, whatever the agent commits or undoes on the way. So
only that change is carried over when people move the branch, and no abandoned attempt is ever in a pushed history.
Once anything has run in the worktree, git reads its files and never runs on its `.git`.
"""

import hashlib
import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from curator.store.locks import locked
from orchestrator import merging
from orchestrator.checkout import NEVER_COMMITTED, check_out, remove_folder, set_origin
from orchestrator.git import BareClone, GitFailed, git, names
from orchestrator.litter import AGENT_SETTINGS, BY_PRODUCTS, Litter
from orchestrator.model import branch_of

_SUBMODULE = "160000"
_EXCLUDED = ("--exclude-standard", *(f"--exclude={pattern}" for pattern in NEVER_COMMITTED))


def prepare_clone(clone: Path, url: str, env: Mapping[str, str]) -> None:
    """An empty repository around the worktrees. Its remote tells byheart which project they belong to."""
    clone.mkdir(parents=True, exist_ok=True)
    with locked(clone.parent / "clone.lock", -1):
        if not (clone / ".git/info/byheart").exists():
            git(clone, env, "init", "-q")
            set_origin(clone, env, url)
            (clone / ".git/info").mkdir(exist_ok=True)
            (clone / ".git/info/byheart").touch()


class _Kept(msgspec.Struct):
    """The message of the commit that keeps the work. That commit's parent is `start`."""

    start: str
    built_on: str
    afresh: bool = False
    # Whether the files on disk are the agent's, and so newer than the commit.
    is_live: bool = False
    largest_mb: float = 1.0
    # What the set-up wrote, by digest, and what stays out whatever happens to it.
    made: dict[bytes, str] = {}
    barred: list[bytes] = []
    # The commit that was handed over for a push.
    offered: str = ""
    # With the reasons: of the files on disk, and of earlier checkouts, whose files are gone.
    left_out: dict[bytes, str] = {}
    left_out_before: dict[bytes, str] = {}


class Worktree:
    """`base` and `published` are the remote's heads, and `head` is the commit that the round starts from.

    `start` and `work` are git trees: the files before and after the agent.
    """

    def __init__(self, clone: Path, bare: BareClone, number: int, env: Mapping[str, str], branch: str = "") -> None:
        self.path = clone / ".agents/worktrees" / f"issue-{number}"
        self.scratch = bare.folder.parent / "scratch" / str(number)
        self.branch = branch or branch_of(number)
        self.base = self.published = self.head = self.start = self.work = ""
        self.merged = False
        self.conflicts = merging.Clashes()
        self.lost = merging.Clashes()
        self._bare = bare
        self._env = env
        self.kept_ref = f"refs/kept/{number}"
        self._kept = _Kept("", "")
        self._parents: list[str] = []

    @property
    def left_out(self) -> dict[str, str]:
        """What the agent wrote and `work` lacks, with the reasons."""
        return {os.fsdecode(name): reason for name, reason in self._kept.left_out.items()}

    @property
    def has_left_out_work(self) -> bool:
        """In this checkout, and more than what running the tests leaves behind."""
        kept = self._kept
        return any(
            reason not in BY_PRODUCTS and (name not in kept.left_out_before or (self.path / os.fsdecode(name)).exists())
            for name, reason in kept.left_out.items()
        )

    def fetch(self, base_ref: str) -> None:
        bare = self._bare
        # The pattern lets a branch be absent, or deleted.
        branches = "+refs/heads/byheart/*:refs/heads/byheart/*"
        bare.fetch(bare.url, f"+{base_ref}:refs/base", branches, "+refs/tags/*:refs/tags/*")
        self.base = bare.commit_of("refs/base") or ""
        self.published = bare.commit_of(f"refs/heads/{self.branch}") or ""

    def is_overtaken(self) -> bool:
        return self._remote_head() != self.published

    def open(self, origin: str, *, afresh: bool, with_base: bool) -> None:
        """A new checkout of the branch as it was fetched, with the work that was never pushed laid over it."""
        earlier, commit = self._salvage()
        if earlier and ((afresh and not earlier.afresh) or self._is_settled(earlier)):
            earlier = None
        afresh = afresh or bool(earlier and earlier.afresh)
        tip = self.base if afresh else self.published or self.base
        if earlier:
            earlier.is_live = False
            self._store(earlier, f"{commit}^{{tree}}")
        else:
            self._bare.git("update-ref", "-d", self.kept_ref)
        remove_folder(self.scratch)
        self.scratch.mkdir(parents=True)
        check_out(self._bare, self._env, self.path, commit=tip, branch=self.branch, origin=origin)
        self.conflicts = merging.Clashes()
        if with_base and tip != self.base:
            self.conflicts = merging.merge_base(self._in_new_checkout, self.path, self.base)
        start, self.start = self._in_new_checkout("rev-parse", "HEAD", "HEAD^{tree}").split()
        self.head, self.merged = start, start != tip
        # A commit with conflict markers stays out of the history: the work itself becomes the merge.
        self._parents = [tip, self.base] if self.conflicts.marked else [start]
        shutil.copy2(self.path / ".git/index", self.scratch / "index")
        self.work, self.lost = self.start, merging.Clashes()
        if earlier:
            self.lost = merging.carry_over(self._in_new_checkout, commit)
            self.work = self._in_new_checkout("write-tree")
            submodules = _submodules(self._in_new_checkout("ls-files", "-s", "-z"))
            self._in_new_checkout("reset", "-q")
            for name, moved_to in submodules.items():  # The set-up checks out what is staged.
                self._in_new_checkout("update-index", "--add", "--cacheinfo", _SUBMODULE, moved_to, name)
        gone = earlier.left_out if earlier else {}
        self._kept = _Kept(start, self.published, afresh, left_out=gone, left_out_before=gone)
        self._store(self._kept, self.work)

    def hand_over(self, *, copied: Collection[str], largest_mb: float) -> None:
        """After the set-up: what has been written so far is not the agent's work, unless the agent changes it."""
        kept, carried = self._kept, set(self.changed(self.start, self.work))
        kept.made = {os.fsencode(name): _digest(self.path / name) for name in self._touched() if name not in carried}
        kept.barred = [os.fsencode(name) for name in (*copied, *self.conflicts.deleted, *self.lost.deleted)]
        kept.is_live, kept.largest_mb = True, largest_mb
        (self.scratch / "handed-over").touch()
        self._store(kept, self.work)

    def keep(self, including: Collection[str] = ()) -> None:
        """Make the files on disk the `work`, but for those that are `left_out`."""
        for name in including:
            self._kept.made.pop(os.fsencode(name), None)
        self.work = self._snapshot(self._kept)
        self._store(self._kept, self.work)

    def commit(self, message: str) -> str:
        if self.work == self.start and not self.conflicts.marked:
            return self._kept.start
        parents = [word for parent in self._parents for word in ("-p", parent)]
        return git(self._bare.folder, self._signed, "commit-tree", *parents, self.work, stdin=message)

    def offer(self, commit: str) -> None:
        """It is about to be pushed. Once it has been, it is people's to drop, and is not brought back."""
        self._kept.offered = commit
        self._store(self._kept, self.work)

    def changed(self, before: str, after: str) -> list[str]:
        return names(self._bare.git("diff-tree", "-r", "-z", "--name-only", before, after))

    def reset_settings(self) -> None:
        """Ignored files too, since an agent reads its local settings whether git tracks them or not."""
        self._on_files("clean", "-qffdx", "--", *AGENT_SETTINGS)
        if tracked := self._on_files("ls-files", "-z", "--", *AGENT_SETTINGS):
            self._on_files("checkout-index", "-f", "-z", "--stdin", stdin=tracked)

    def remove(self) -> None:
        """Work that has not reached the remote is kept."""
        kept, commit = self._salvage()
        if kept and self._has_arrived(kept.offered):
            return self.forget()
        if kept:
            kept.is_live = False
            self._store(kept, f"{commit}^{{tree}}")
        return self._delete()

    def has_kept_work(self) -> bool:
        return bool(self._bare.commit_of(self.kept_ref) and self.changed(f"{self.kept_ref}^", self.kept_ref))

    def forget(self) -> None:
        self._bare.git("update-ref", "-d", self.kept_ref)
        self._delete()

    def _delete(self) -> None:
        remove_folder(self.path)
        remove_folder(self.scratch)

    def _is_settled(self, kept: _Kept) -> bool:
        """Whether the work was probably pushed, or people have deleted the branch that it was for."""
        if self.published == kept.built_on:
            return False
        return bool(kept.offered) or not (self.published or kept.afresh)

    def _has_arrived(self, commit: str) -> bool:
        with suppress(GitFailed):
            return bool(commit and self._bare.url) and commit == self._remote_head()
        return False

    def _remote_head(self) -> str:
        return self._bare.git("ls-remote", "--", self._bare.url, f"refs/heads/{self.branch}").partition("\t")[0]

    def _salvage(self) -> tuple[_Kept | None, str]:
        """What an earlier run left, with the edits of one that was cut off."""
        (self._bare.folder / f"{self.kept_ref}.lock").unlink(missing_ok=True)
        commit, _, message = self._bare.git("for-each-ref", "--format=%(objectname) %(body)", self.kept_ref).partition(
            " "
        )
        kept = msgspec.json.decode(message, type=_Kept) if commit else self._of_an_earlier_release()
        if kept and kept.is_live and self.path.is_dir() and (self.scratch / "index").exists():
            commit = self._store(kept, self._snapshot(kept))
        return kept, commit

    def _of_an_earlier_release(self) -> _Kept | None:
        """Those made linked worktrees of the clone, and committed in them."""
        if not (self.path / ".git").is_file():
            return None
        clone, branch = self.path.parents[2], f"refs/heads/{self.branch}"
        try:
            published = git(
                clone, self._env, "for-each-ref", "--format=%(objectname)", f"refs/bare/heads/{self.branch}"
            )
            start = git(clone, self._env, "merge-base", branch, published or "refs/bare/base")
        except GitFailed:
            return None
        self.scratch.mkdir(parents=True, exist_ok=True)
        self._on_files("read-tree", start)
        return _Kept(start, published, is_live=True)

    def _snapshot(self, kept: _Kept) -> str:
        listed = (entry.partition("\t") for entry in names(self._bare.git("ls-tree", "-r", "-l", "-z", kept.start)))
        sizes = {name: int(fields.split()[3].replace("-", "0")) for fields, _, name in listed}
        touched, taken = self._touched(), dict[str, bool]()
        gone = {sizes[name] for name, is_gone in touched.items() if is_gone}
        litter, left_out = Litter(self.path, sizes, gone, kept.largest_mb), dict[str, str]()
        for name, is_gone in touched.items():
            if (made := kept.made.get(os.fsencode(name))) is not None and made == _digest(self.path / name):
                continue
            if os.fsencode(name) in kept.barred:
                left_out[name] = "deleted by people, or copied in"
            elif reasons := litter.left_out(name, sizes.get(name)):
                left_out |= reasons
            else:
                taken[name] = is_gone
        (self.scratch / "staged.lock").unlink(missing_ok=True)
        shutil.copy2(self.scratch / "index", self.scratch / "staged")
        for options, wanted in ((("--force-remove",), True), (("--add", "--remove", "--replace"), False)):
            if paths := "".join(f"{name}\0" for name, is_gone in taken.items() if is_gone is wanted):
                self._on_files("update-index", *options, "-z", "--stdin", stdin=paths, index="staged")
        submodules = _submodules(self._on_files("ls-files", "-s", "-z"))
        unmoved = {name: commit for name, commit in submodules.items() if name not in touched}
        self._take_staged(unmoved)
        left_out |= self._unseen_by_git(litter, unmoved)
        before = {name: reason for name, reason in kept.left_out_before.items() if os.fsdecode(name) not in taken}
        kept.left_out = before | {os.fsencode(name): reason for name, reason in left_out.items()}
        return self._on_files("write-tree", index="staged")

    def _take_staged(self, submodules: Mapping[str, str]) -> None:
        """A submodule can be moved in the agent's index alone. That file is only read."""
        if submodules and (index := self.path / ".git/index").is_file():
            with suppress(GitFailed):
                for name, commit in _submodules(self._on_files("ls-files", "-s", "-z", index=str(index))).items():
                    if commit != submodules.get(name, commit):
                        self._on_files("update-index", "--cacheinfo", _SUBMODULE, commit, name, index="staged")

    def _unseen_by_git(self, litter: Litter, submodules: Collection[str]) -> dict[str, str]:
        """What the agent wrote in ignored places and within submodules."""
        if not (mark := self.scratch / "handed-over").exists():
            return {}
        since = mark.stat().st_ctime_ns
        found = {str(path): "within a submodule" for name in submodules for path in litter.written(name, since)}
        for entry in names(self._on_files("ls-files", "-z", "--others", "--ignored", "--directory", *_EXCLUDED)):
            found |= litter.ignored(entry, since)
        return found

    def _touched(self) -> dict[str, bool]:
        """Each path that differs from the start, and whether it is gone."""
        (self.scratch / "index.lock").unlink(missing_ok=True)
        self._on_files("update-index", "-q", "--ignore-submodules", "--refresh")
        listed = names(self._on_files("diff-files", "-z", "--name-status", "--ignore-submodules=dirty"))
        new = names(self._on_files("ls-files", "-z", "--others", *_EXCLUDED))
        changed = {name: status == "D" for status, name in zip(listed[::2], listed[1::2], strict=True)}
        return changed | dict.fromkeys(new, False)

    def _store(self, kept: _Kept, tree: str) -> str:
        message = f"Kept\n\n{msgspec.json.encode(kept).decode()}"
        commit = self._bare.git("commit-tree", "-p", kept.start, tree, stdin=message)
        self._bare.git("update-ref", self.kept_ref, commit)
        return commit

    def _on_files(self, *arguments: str, stdin: str = "", index: str = "index") -> str:
        places = {"GIT_DIR": self._bare.folder, "GIT_WORK_TREE": self.path, "GIT_INDEX_FILE": self.scratch / index}
        return git(self.path, {**self._env, **{k: str(v) for k, v in places.items()}}, *arguments, stdin=stdin)

    def _in_new_checkout(self, *arguments: str) -> str:
        shared = {"GIT_OBJECT_DIRECTORY": str(self._bare.folder / "objects"), "GIT_LITERAL_PATHSPECS": "1"}
        return git(self.path, self._signed | shared, *arguments)

    @cached_property
    def _signed(self) -> dict[str, str]:
        """GitHub rejects a push without a name on its commits, and a fresh machine has none."""
        with suppress(GitFailed):
            git(self._bare.folder, self._env, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
            return dict(self._env)
        ours = {"NAME": "byheart", "EMAIL": "byheart@localhost"}
        return {**self._env, **{f"GIT_{who}_{key}": ours[key] for who in ("AUTHOR", "COMMITTER") for key in ours}}


def _submodules(staged: str) -> dict[str, str]:
    """Their commits, from the listing of an index."""
    entries = (entry.partition("\t") for entry in names(staged) if entry.startswith(_SUBMODULE))
    return {name: fields.split()[1] for fields, _, name in entries}


def _digest(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return os.path.realpath(path) if path.is_symlink() else ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()
