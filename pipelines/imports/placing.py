"""Which project an imported record belongs to. Tools name one by a name, a folder or a repository."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from curator.config import PrivacyConfig
from curator.lifecycle.privacy import is_excluded, is_off_record
from curator.model import Project
from curator.model.requests import Scope
from curator.repository import normal_remote
from curator.store import projects
from curator.store.store import Store
from pipelines.imports import claude_folders
from pipelines.imports.item import GLOBAL, Item, Skip

_EXCLUDED = "its folder is in privacy.exclude"


class Placing:
    """It keeps the projects that it has met, so that two new folders of one name become two projects."""

    def __init__(self, store: Store, privacy: PrivacyConfig, scope: Scope | None, *, default_was_named: bool) -> None:
        """With `default_was_named`, that project is taken before a guess."""
        self._state, self._home, self._privacy = store.read(), store.home, privacy
        self._default_was_named = default_was_named
        self._claude: dict[Path, str | None] = {}
        self._located: dict[str, str] = {}
        self._excluded: dict[str, bool] = {}
        self.projects = dict(self._state[Project])
        self.default = self._met(projects.choose(self._state, scope.project, scope.folder)) if scope else None
        self.guessed: set[str] = set()

    def owner(self, item: Item) -> str | None:
        """Raises Skip for what is off the record."""
        if any(is_off_record(self._state, self._home, session) for session in (item.session, *item.sessions)):
            raise Skip("its session is off the record")
        for folder in (item.folder, *item.drawn_from):
            self._refuse_excluded(folder)
        if item.claude_folder:
            return self._of_claude_folder(item.claude_folder)
        if item.folder:
            return self._of_folder(item.folder)
        if item.location:
            return self._of_location(item.location)
        if item.project:
            return None if item.project == GLOBAL else self._named(item.project)
        return self.default

    def _met(self, project: Project) -> str:
        self.projects[project.name] = project
        return project.name

    def _named(self, name: str) -> str:
        name = projects.named(self._state, name).name
        if name in self.projects:
            return name
        return next((p.name for p in self.projects.values() if name in p.aliases), None) or self._met(Project(name))

    def _refuse_excluded(self, folder: str) -> None:
        if folder not in self._excluded:
            self._excluded[folder] = is_excluded(self._privacy, folder.replace("\0", ""))
        if self._excluded[folder]:
            raise Skip(_EXCLUDED)

    def _of_folder(self, folder: str) -> str:
        self._refuse_excluded(folder)
        if folder not in self._located:
            self._located[folder] = self._met(projects.locate(self.projects, folder))
        return self._located[folder]

    def _of_claude_folder(self, store: Path) -> str | None:
        if store not in self._claude:
            self._claude[store] = claude_folders.folder_of(store, self._known_folders())
        if folder := self._claude[store]:
            return self._of_folder(folder)
        if claude_folders.may_be_excluded(self._privacy, store):
            raise Skip(_EXCLUDED)
        if self._default_was_named:
            return self.default
        self.guessed.add(name := self._of_folder(claude_folders.guess(store)))
        return name

    def _of_location(self, location: str) -> str:
        """A path, perhaps on another machine, a remote's address or its `owner/name`, or a bare name."""
        path = os.path.expanduser(location.replace("\0", "")).rstrip("/\\")
        name = re.split(r"[/\\]", path)[-1].removesuffix(".git")
        if os.path.isabs(path):
            self._refuse_excluded(path)
            if os.path.isdir(path) or path in self._known_folders():
                return self._of_folder(path)
        elif "/" in path:
            tail = f"/{normal_remote(path).lower()}"
            for project in self.projects.values():
                if any(f"/{remote}".endswith(tail) for remote in project.remotes):
                    return project.name
            if name in self.projects and self.projects[name].remotes:  # Somebody else's repository of that name.
                return self._named("-".join(tail.split("/")[-2:]))
        return self._named(name or location)

    def _known_folders(self) -> Iterator[str]:
        return (path for project in self.projects.values() for path in (*project.paths, *project.roots))
