"""Where byheart keeps its files."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> Home:
        return cls(Path(os.path.abspath(os.path.expanduser(os.environ.get("BYHEART_HOME") or "~/.byheart"))))

    @property
    def config(self) -> Path:
        return self.root / "config.toml"

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def cache(self) -> Path:
        """Derived files. Deleting them changes nothing but speed."""
        return self.root / "cache"

    @property
    def profile(self) -> Path:
        return self.root / "profile"

    @property
    def replaced(self) -> Path:
        """Stores that a restore or a repair has set aside."""
        return self.root / "replaced"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def run(self) -> Path:
        """Locks and the notes that processes leave for each other."""
        return self.root / "run"

    def plain_notes(self) -> list[Path]:
        """The files outside the store that may quote a memory or a transcript."""
        found = (*self.logs.glob("*"), *self.root.glob("orchestrator/*/*/runs/*.log"), self.run / "outcome.json")
        return [path for path in found if path.is_file()]

    def prepare(self) -> None:
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.run.exists():
            self.root.chmod(0o700)  # A home that the user made beforehand is private from now on.
        for folder in (self.cache, self.logs, self.run):
            folder.mkdir(mode=0o700, exist_ok=True)
