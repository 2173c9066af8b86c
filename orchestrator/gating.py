"""Running the set-up and the gate on a clean checkout of a commit, and what is known of a base commit."""

import os
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec

from curator.config import OrchestratorConfig
from curator.files import write_atomically
from curator.language.text import digest
from curator.store.locks import Busy, locked
from orchestrator.checkout import check_out, furnish, remove_folder
from orchestrator.gate import Gate
from orchestrator.git import GitFailed, git, names
from orchestrator.github import Stopped
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.process import Ending, Limits, Log, run_process
from orchestrator.sandbox import Access
from orchestrator.worktree import Worktree

_VERDICTS_KEPT = 50
# Long enough to spare a queue one gate for each card, and too short to outlast a fault of the machine.
_RED_KEPT_SECONDS = 300


@dataclass(frozen=True)
class Failure:
    """`what` is a phrase such as "the gate `make test` failed"."""

    what: str
    log: str
    in_setup: bool = False

    @property
    def sentence(self) -> str:
        return f"{self.what[0].upper()}{self.what[1:]}."


class _Verdict(msgspec.Struct):
    failure: Failure | None
    # The issues that were parked for it. Whoever queues one again may have mended the machine, so it is run anew.
    told: list[str] = []
    at: float = 0.0

    def holds_for(self, branch: str) -> bool:
        if not self.failure:
            return True
        # A set-up often fails for the network's sake, so that is never taken as known.
        return not (self.failure.in_setup or branch in self.told) and time.time() - self.at < _RED_KEPT_SECONDS


def venv_in(folder: Path) -> Path | None:
    return next((folder / name for name in (".venv", "venv") if (folder / name / "pyvenv.cfg").exists()), None)


def in_venv(command: Sequence[str], folder: Path) -> list[str]:
    """So that a Makefile's `pytest` is the one that the set-up installed. A wrapper is never looked for there."""
    entering = 'export VIRTUAL_ENV="$0" PATH="$0/bin:$PATH"; exec "$@"'
    return ["sh", "-c", entering, str(venv), *command] if (venv := venv_in(folder)) else list(command)


class Gating:
    def __init__(
        self,
        workspace: LocalWorkspace,
        tree: Worktree,
        config: OrchestratorConfig,
        gate: Gate,
        *,
        log: Log,
        stop: threading.Event,
    ) -> None:
        self.gate = gate
        self.copies = workspace.files_to_copy(config)
        self._workspace = workspace
        self._tree = tree
        self._config = config
        self._log = log
        self._stop = stop

    def of_commit(self, commit: str, *, with_base_files: Collection[str] = ()) -> Failure | None:
        """None if it passes."""
        workspace, scratch = self._workspace, self._tree.scratch / "gate"
        folder = scratch / "checkout" / workspace.clone.name
        remove_folder(scratch)
        try:
            check_out(
                workspace.bare, workspace.env, folder, commit=commit, branch=self._tree.branch, origin=workspace.origin
            )
            if with_base_files:
                self._restore(folder, with_base_files)
            if failure := self.set_up(folder, scratch):
                return failure
            self._log.heading(f"gate on {commit[:8]}: {self.gate.command}")
            ending = self._shell(self.gate.command, Access(folder, scratch, self._config.gate_network))
            self._log.write("The gate failed." if ending.failed else "The gate passed.")
            return Failure(f"the gate `{self.gate.command}` {_how(ending)}", ending.output) if ending.failed else None
        finally:
            remove_folder(scratch)

    def of_base(self) -> Failure | None:
        """It is run once for all the issues that start from the same files. Red has to be seen twice."""
        path, branch = self._verdict_path(self._tree.base), self._tree.branch
        with self._alone(path.parent / "lock"):
            verdict = msgspec.json.decode(path.read_bytes(), type=_Verdict) if path.exists() else None
            if verdict is None or not verdict.holds_for(branch):
                failure = self.of_commit(self._tree.base) and self.of_commit(self._tree.base)
                verdict = _Verdict(failure, verdict.told if verdict else [], time.time())
            if verdict.failure:
                verdict.told = [*verdict.told, branch]
            write_atomically(path, msgspec.json.encode(verdict), durable=False)
            for old in sorted(path.parent.glob("*.json"), key=os.path.getmtime)[:-_VERDICTS_KEPT]:
                old.unlink()
        return verdict.failure

    def set_up(self, folder: Path, scratch: Path) -> Failure | None:
        """In a checkout where nothing has run yet."""
        try:
            furnish(self._workspace.bare, folder, self.copies)
        except GitFailed as error:
            return Failure("the set-up failed to fetch the submodules", error.cause, in_setup=True)
        return self.install(self.gate.setup, folder, scratch) if self.gate.setup else None

    def install(self, command: str, folder: Path, scratch: Path) -> Failure | None:
        self._log.heading(f"set-up: {command}")
        ending = self._shell(command, Access(folder, scratch, network=True))
        return (
            Failure(f"the set-up `{command}` {_how(ending)}", ending.output, in_setup=True) if ending.failed else None
        )

    def _shell(self, command: str, access: Access) -> Ending:
        wrapped, env = self._workspace.sandbox.around(in_venv(["sh", "-c", command], access.folder), access)
        seconds = self._config.timeout_minutes * 60
        env |= {"CI": "true"}
        ending = run_process(
            wrapped, access.folder, env, log=self._log, limits=Limits(seconds, seconds), stop=self._stop
        )
        self._workspace.sandbox.bring_out(access.scratch)
        return ending

    def _restore(self, folder: Path, paths: Collection[str]) -> None:
        env = self._workspace.env | {"GIT_LITERAL_PATHSPECS": "1"}
        fork = git(folder, env, "merge-base", "HEAD", self._tree.base)
        differing = names(git(folder, env, "diff-tree", "-r", "-z", "--name-only", fork, "HEAD", "--", *paths))
        git(folder, env, "restore", f"--source={fork}", "--staged", "--worktree", "--", *differing)

    def _verdict_path(self, commit: str) -> Path:
        workspace = self._workspace
        files = workspace.bare.git("rev-parse", f"{commit}^{{tree}}")
        (folder := workspace.folder / "bases").mkdir(exist_ok=True)
        return folder / f"{digest(files, self.gate, self._config, workspace.sandbox.is_on)}.json"

    @contextmanager
    def _alone(self, lock: Path) -> Iterator[None]:
        while not self._stop.is_set():
            try:
                with locked(lock, 0.2):
                    yield
                    return
            except Busy:
                continue
        raise Stopped


def _how(ending: Ending) -> str:
    return f"failed: {ending.limit}" if ending.limit else "failed"
