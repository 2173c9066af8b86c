"""Everything that work on one repository needs, put together from the config."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from curator.config import Config
from curator.errors import ByheartError
from curator.index.indexes import Indexes
from curator.store.locks import locked
from curator.store.store import Store
from orchestrator import runs
from orchestrator.board import Board, Names
from orchestrator.claims import Claims
from orchestrator.endings import Unfit
from orchestrator.github import GitHub, Refused, find_token
from orchestrator.label_board import LabelBoard
from orchestrator.local_workspace import LocalWorkspace
from orchestrator.project_board import ProjectBoard
from orchestrator.tracker import Tracker


class Workspace(LocalWorkspace):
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
        self.name = name
        self.stopping = stopping
        config = settings.orchestrator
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
        super().__init__(
            store,
            indexes,
            settings,
            notify=notify,
            folder=folder,
            title=self.github.name,
            origin=self.repo.url,
            remote=config.remote or self.repo.url,
            token=self.github.token,
        )
        self.claims = Claims(self.bare, _machine(folder), config.claim_minutes * 60)
        self.repo = replace(self.repo, default_branch=self._chosen_base())
        self.base_branch, self.base_ref = self.repo.default_branch, f"refs/heads/{self.repo.default_branch}"

    def _chosen_base(self) -> str:
        """Only the default branch's settings can name another."""
        config = self.config
        if self.project().trusted:
            self.bare.fetch(self.bare.url, f"+refs/heads/{self.repo.default_branch}:refs/default")
            try:
                config = self.config_at("refs/default")
            except Unfit as unfit:
                raise ByheartError(unfit.reason, "Mend it there.") from None
        if config.base and not self.bare.git("ls-remote", "--", self.bare.url, f"refs/heads/{config.base}"):
            raise ByheartError(f"{self.name} has no branch {config.base!r}.", "Change the setting `base`.")
        return config.base or self.repo.default_branch


def _machine(folder: Path) -> str:
    with locked(folder / "machine.lock", -1):
        if not (path := folder / "machine").exists() or not path.read_text():
            path.write_text(secrets.token_hex(8))
        return path.read_text()
