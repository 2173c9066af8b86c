"""Everything on this machine that work on one repository needs."""

from collections.abc import Callable
from pathlib import Path

from curator.config import Config, OrchestratorConfig
from curator.index.indexes import Indexes
from curator.model import Memory, Project
from curator.repository import find_repository
from curator.store import projects
from curator.store.store import Store
from orchestrator.checkout import files_to_copy
from orchestrator.confinement import signs_in_by_a_helper
from orchestrator.endings import Unfit
from orchestrator.gate import Gate, find_gate
from orchestrator.git import BareClone, names, without_token
from orchestrator.repo_settings import SETTINGS_FILE, with_settings
from orchestrator.sandbox import Sandbox
from orchestrator.workers import worker_for
from orchestrator.worktree import Worktree, prepare_clone

_NO_GATE = "No quality gate was found for this repository. Set orchestrator.gate."
_UNTRUSTED = f"{SETTINGS_FILE} is not read until you run `byheart project trust` in your checkout of the repository."
# Shorter memories, such as "Use tabs.", are anybody's words.
_SHORTEST_PRIVATE_MEMORY = 30


class LocalWorkspace:
    """`origin` names the project, and git talks to `remote`. `checkout` is the user's own, for a local task."""

    def __init__(
        self,
        store: Store,
        indexes: Indexes,
        settings: Config,
        *,
        notify: Callable[[str], None],
        folder: Path,
        title: str,
        origin: str,
        remote: str,
        token: str = "",
        checkout: Path | None = None,
    ) -> None:
        self.store = store
        self.indexes = indexes
        self.settings = settings
        self.config = config = settings.orchestrator
        self.notify = notify
        self.folder = folder
        self.origin = origin
        self.base_branch = self.base_ref = "HEAD"
        self.env = without_token(token)
        self.clone = folder / "clone" / title
        self.project_folder = checkout or self.clone
        self.bare = BareClone(folder / "hub.git", remote, token)
        self._token = token
        self._checkout = checkout
        self.notices: list[str] = []
        (folder / "runs").mkdir(parents=True, exist_ok=True)
        prepare_clone(self.clone, origin, self.env)
        hidden = [store.home.root, *([checkout] if checkout else [])]
        self.sandbox = Sandbox(
            config, self.env, objects=self.bare.folder / "objects", caches=folder / "caches", hidden=hidden
        )
        worker = worker_for(settings)
        needs_one = config.bypass_permissions or worker.runs_unconfined
        # Nothing is known of what a command of the user's own needs, or of whether a container has the agent.
        has_helper = signs_in_by_a_helper(worker.folder(self.env, self.sandbox.home))
        is_stock = not (config.agent_command or config.sandbox_command or has_helper)
        wanted = config.sandbox_agent == "always" or (config.sandbox_agent == "auto" and needs_one and is_stock)
        self.confines_agent = self.sandbox.is_on and wanted
        if self.sandbox.missing:
            self.tell(
                f"There is no sandbox: {self.sandbox.missing}. Code that the agent writes will run as you, with your"
                " files and your network. Install bubblewrap, or set orchestrator.sandbox_command."
            )
        elif self.sandbox.is_on and needs_one and not wanted and config.sandbox_agent == "auto":
            self.tell(
                "The set-up and the gate run in a sandbox, and the agent outside it. See orchestrator.sandbox_agent."
            )

    def tell(self, notice: str) -> None:
        """Once. A dry run, whose folder is a scratch one, shows its notices in its plan."""
        if notice not in self.notices:
            self.notices.append(notice)
            if self.folder.is_relative_to(self.store.home.root):
                self.notify(notice)

    def worktree(self, number: int) -> Worktree:
        return Worktree(self.clone, self.bare, number, self.env)

    def project(self) -> Project:
        return projects.locate(self.store.read()[Project], str(self.project_folder))

    def config_at(self, commit: str) -> OrchestratorConfig:
        """With the repository's own settings, once it is trusted. Raises Unfit."""
        text = ""
        if self.bare.git("ls-tree", commit, "--", SETTINGS_FILE):
            if self.project().trusted:
                text = self.bare.git("show", f"{commit}:{SETTINGS_FILE}")
            else:
                self.tell(_UNTRUSTED)
        return with_settings(self.config, text)

    def plan_at(self, commit: str) -> tuple[OrchestratorConfig, Gate]:
        """Raises Unfit."""
        config, files = self.config_at(commit), set(names(self.bare.git("ls-tree", "-r", "--name-only", "-z", commit)))
        if not (gate := find_gate(config, files, lambda path: self.bare.git("show", f"{commit}:{path}"))):
            raise Unfit(f"{_NO_GATE} {_UNTRUSTED}" if _UNTRUSTED in self.notices else _NO_GATE)
        return config, gate

    def files_to_copy(self, config: OrchestratorConfig) -> dict[str, Path]:
        """From the user's checkout of the project."""
        if not config.copy_files:
            return {}
        project, here = self.project(), find_repository(Path.cwd())
        places = [self._checkout, here.checkout if here and here.remote in project.remotes else None]
        places += [Path(place) for place in (*project.paths, *project.roots) if Path(place) != self.clone.resolve()]
        found = next((files for place in places if place and (files := files_to_copy(place, config.copy_files))), {})
        if not found:
            self.tell(
                "None of copy_files was found. They are taken from your checkout: run `byheart project add` there."
            )
        return found

    def private_values(self) -> set[str]:
        """What no commit may hold: the token, and the user's personal memories."""
        personal = (m.text.rstrip(".") for m in self.store.read()[Memory].values() if m.project is None)
        return {*filter(None, [self._token]), *(text for text in personal if len(text) >= _SHORTEST_PRIVATE_MEMORY)}
