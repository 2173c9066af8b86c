"""Claims: one git ref for each issue at work. Of any number of loops that push it, exactly one succeeds."""

import re
import secrets
import threading
import time
from datetime import datetime

import msgspec
from msgspec.structs import replace

from orchestrator.endings import Overtaken, Unfit
from orchestrator.git import BareClone, GitFailed
from orchestrator.github import Stopped
from orchestrator.model import branch_of

# Another loop had the claim, if only for a moment.
_OUTRUN = re.compile(r"\(stale info\)|reference already exists|but expected [0-9a-f]+")
_REFUSED = re.compile(r"\[remote rejected\]|permission to \S+ denied|not granted|returned error: 40[13]", re.I)
# GitHub rejects a push in the same form when the fault is its own.
_PASSING = re.compile(
    r"cannot lock ref|failed to (?:update ref|lock)|commit_refs|unpacker error|internal (?:server )?error|\(failure\)"
    r"|timed? ?out|try again later|rate limit",
    re.I,
)


class PushRefused(Unfit):
    """The remote said no, and would say so again."""

    def __init__(self, said: str) -> None:
        reason = "GitHub refused the push."
        if re.search(r"`?workflows?`? (?:scope|permission)", said):
            reason += " A change to `.github/workflows` needs a token with the `workflow` scope."
        super().__init__(reason, said)


class Claim(msgspec.Struct, frozen=True):
    """It also carries what whoever takes over must know.

    `announcement` is set once the branch is pushed. `ended_pull` is the number of a pull request that had been closed
    or merged before the issue was queued.
    """

    owner: str = ""
    expires: float = 0
    queued_at: datetime | None = None
    announcement: str = ""
    nonce: str = ""
    ended_pull: int = 0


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

    def standing(self, ref: str) -> str:
        """Its commit on the remote, or empty."""
        return self.bare.git("ls-remote", "--", self.bare.url, ref).partition("\t")[0]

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
        except GitFailed as error:
            if not _OUTRUN.search(error.said):
                raise
            return None
        return held


class Held:
    """Every change is a compare-and-swap, and raises Stopped if another loop has taken the claim.

    A refusal is PushRefused, and an outage is GitFailed.
    """

    def __init__(self, claims: Claims, number: int, commit: str, claim: Claim) -> None:
        self.claim = claim
        self.resumed = bool(commit)
        self._claims = claims
        self._number = number
        self._ref = f"refs/claims/issue-{number}"
        self._commit = commit
        self._lock = threading.Lock()
        self.released = False

    def update(self, *, publishing: str = "", built_on: str = "", **fields: object) -> None:
        """Renew it. With `publishing`, that commit becomes the issue's branch in the same atomic push.

        Raises Overtaken if the branch is no longer at `built_on`.
        """
        bare = self._claims.bare
        with self._lock:
            if self.released:
                raise Stopped
            renewed = {
                "owner": self._claims.owner,
                "expires": time.time() + self._claims.seconds,
                "nonce": secrets.token_hex(8),
            }
            claim = replace(self.claim, **(renewed | fields))
            commit = bare.git("commit-tree", bare.git("mktree"), stdin=msgspec.json.encode(claim).decode())
            self._swap(commit, publishing, built_on)
            self.claim = claim

    def release(self) -> None:
        with self._lock:
            if not self.released:
                self._swap("")
                self.released = True

    def _swap(self, commit: str, publishing: str = "", built_on: str = "") -> None:
        claims, branch = self._claims, f"refs/heads/{branch_of(self._number)}"
        changes = {self._ref: (self._commit, commit)} | ({branch: (built_on, publishing)} if publishing else {})
        leases = [f"--force-with-lease={ref}:{old}" for ref, (old, _) in changes.items()]
        refspecs = [f"{new}:{ref}" for ref, (_, new) in changes.items()]
        try:
            claims.bare.git("push", "-q", "--atomic", *leases, "--", claims.bare.url, *refspecs)
        except GitFailed as error:
            standing = claims.standing(self._ref)
            if standing == self._commit:
                if publishing and claims.standing(branch) != built_on:
                    raise Overtaken from None
                if is_refusal(error.said):
                    raise PushRefused(error.said.replace(claims.bare.url, "the repository")) from None
                raise
            if standing != commit:  # Otherwise the push went through and only its reply was lost.
                self.released = True
                raise Stopped from None
        self._commit = commit


def is_refusal(said: str) -> bool:
    """By what git printed. A rule's or a hook's own words may be anything."""
    if re.search(r"hook declined|push declined|refusing to allow", said):
        return True
    return bool(_REFUSED.search(said)) and not _PASSING.search(said)
