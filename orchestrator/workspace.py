"""Everything that work on one repository needs, put together from the config."""

import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from curator.config import Config
from curator.index.indexes import Indexes
from curator.store.locks import locked
from curator.store.store import Store
from orchestrator import runs
from orchestrator.board import Board, Names
from orchestrator.claims import Claims
from orchestrator.gate import Gate, find_gate
from orchestrator.git import BareClone, without_token
from orchestrator.github import GitHub, Refused, find_token
from orchestrator.label_board import LabelBoard
from orchestrator.project_board import ProjectBoard
from orchestrator.tracker import Tracker
from orchestrator.worktree import Worktree, prepare_clone


class Workspace:
    """Setting `stopping` ends every wait. A dry run passes a scratch `folder`."""

    def __init__(
        self,
        store: Store,
        indexes: Indexes,
        settings: Config,
        *,
        name: str,
        stopping: threading.Event,
        notify: Callable[[str], None],
        folder: Path | None = None,
    ) -> None:
        self.store = store
        self.indexes = indexes
        self.settings = settings
        self.notify = notify
        self.name = name
        self.stopping = stopping
        self.config = config = settings.orchestrator
        self.github = GitHub(name, find_token(), stopping, notify)
        self.tracker = Tracker(self.github, config.status_field)
        try:
            self.repo = self.tracker.repo(find_boards=not config.board)
        except Refused:  # Perhaps only for want of the project scope.
            self.repo = self.tracker.repo(find_boards=False)
        address = config.board or (self.repo.boards[0] if len(self.repo.boards) == 1 else "labels")
        self.tracker.with_board = address != "labels"
        self.names = Names(config)
        self.board: Board = (
            ProjectBoard(self.github, address, config.status_field, self.names)
            if self.tracker.with_board
            else LabelBoard(self.github, self.names)
        )
        if folder is None:
            store.home.prepare()
            folder = runs.folder_of(store.home, name)
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        self.env = without_token(self.github.token)
        self.clone = folder / "clone" / self.github.name
        self.bare = BareClone(folder / "hub.git", config.remote or self.repo.url, self.github.token)
        self.claims = Claims(self.bare, _machine(folder), config.claim_minutes * 60)
        prepare_clone(self.clone, self.repo.url, self.env)

    def worktree(self, number: int) -> Worktree:
        return Worktree(self.clone, self.bare, number, self.env)

    def gate(self, base: str) -> Gate | None:
        files = set(self.bare.git("ls-tree", "-r", "--name-only", "-z", base).split("\0"))
        return find_gate(self.config, files, lambda path: self.bare.git("show", f"{base}:{path}"))


def _machine(folder: Path) -> str:
    with locked(folder / "machine.lock", -1):
        if not (path := folder / "machine").exists() or not path.read_text():
            path.write_text(secrets.token_hex(8))
        return path.read_text()
