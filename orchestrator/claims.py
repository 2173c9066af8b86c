"""Claims: one git ref for each issue at work. Of any number of loops that push it, exactly one succeeds."""

import secrets
import threading
import time
from datetime import datetime

import msgspec
from msgspec.structs import replace

from orchestrator.git import BareClone, GitFailed
from orchestrator.github import Stopped
from orchestrator.model import branch_of


class Claim(msgspec.Struct, frozen=True):
    """It also carries what whoever takes over must know. `announcement` is set once the branch is pushed."""

    owner: str = ""
    expires: float = 0
    queued_at: datetime | None = None
    announcement: str = ""
    nonce: str = ""


class Claims:
    def __init__(self, bare: BareClone, owner: str, seconds: float) -> None:
        self.bare = bare
        self.owner = owner
        self.seconds = seconds

    def read(self) -> dict[int, tuple[str, Claim]]:
        """Each claim on the remote, with its commit."""
        self.bare.fetch(self.bare.url, "+refs/claims/*:refs/claims/*")
        found = {}
        for line in self.bare.git(
            "for-each-ref", "--format=%(refname:lstrip=2) %(objectname) %(subject)", "refs/claims"
        ).splitlines():
            name, commit, message = line.split(" ", 2) if line.count(" ") > 1 else (*line.split(), "")
            if (number := name.removeprefix("issue-")).isdecimal():
                try:
                    found[int(number)] = (commit, msgspec.json.decode(message, type=Claim))
                except msgspec.DecodeError:
                    found[int(number)] = (commit, Claim())
        return found

    def is_free(self, claim: Claim) -> bool:
        """Ours counts as free: within one home, a file lock keeps two runs of an issue apart."""
        return claim.owner == self.owner or claim.expires < time.time()

    def take(self, number: int) -> "Held | None":
        commit, before = self.read().get(number, ("", Claim()))
        if not self.is_free(before):
            return None
        held = Held(self, number, commit, before)
        try:
            held.update()
        except Stopped:
            return None
        return held


class Held:
    """Every change is a compare-and-swap, and raises Stopped if another loop has taken the claim."""

    def __init__(self, claims: Claims, number: int, commit: str, claim: Claim) -> None:
        self.claim = claim
        self.resumed = bool(commit)
        self._claims = claims
        self._number = number
        self._ref = f"refs/claims/issue-{number}"
        self._commit = commit
        self._lock = threading.Lock()
        self.released = False

    def update(self, *, publishing: str | None = None, **fields: object) -> None:
        """Renew it. With `publishing`, that commit becomes the issue's branch in the same atomic push."""
        bare = self._claims.bare
        with self._lock:
            if self.released:
                return
            renewed = {
                "owner": self._claims.owner,
                "expires": time.time() + self._claims.seconds,
                "nonce": secrets.token_hex(8),
            }
            claim = replace(self.claim, **(renewed | fields))
            commit = bare.git("commit-tree", bare.git("mktree"), stdin=msgspec.json.encode(claim).decode())
            self._swap(commit, *([f"{publishing}:refs/heads/{branch_of(self._number)}"] if publishing else []))
            self.claim = claim

    def release(self) -> None:
        with self._lock:
            if not self.released:
                self._swap("")
                self.released = True

    def _swap(self, commit: str, *others: str) -> None:
        bare = self._claims.bare
        try:
            bare.git(
                "push",
                "-q",
                "--atomic",
                f"--force-with-lease={self._ref}:{self._commit}",
                "--",
                bare.url,
                f"{commit}:{self._ref}",
                *others,
            )
        except GitFailed:
            standing = bare.git("ls-remote", "--", bare.url, self._ref).partition("\t")[0]
            if standing == self._commit:
                raise
            if standing != commit:  # Otherwise the push went through and only its reply was lost.
                self.released = True
                raise Stopped from None
        self._commit = commit
