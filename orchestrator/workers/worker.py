"""What every worker does."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from curator.config import OrchestratorConfig
from curator.language.text import one_line, shorten


class Usage(NamedTuple):
    """Tokens, of which those `read` are apart from the `cached` ones."""

    model: str
    read: int
    cached: int
    written: int


@dataclass
class Progress:
    """What an agent's events have shown so far. `cost_usd` and `resets_at` are set only by one that states them."""

    session: str = ""
    model: str = ""
    reply: str = ""
    error: str = ""
    finished: bool = False
    usage: dict[str, Usage] = field(default_factory=dict)
    cost_usd: float | None = None
    resets_at: datetime | None = None


class Worker(Protocol):
    program: str
    # The beginnings of the names of the variables that it signs in with.
    variables: tuple[str, ...]
    # The folder within its own that holds its transcripts.
    transcripts: str
    # Whether, by default, it runs commands that nothing of its own confines.
    runs_unconfined: bool

    def folder(self, env: Mapping[str, str], home: Path) -> Path:
        """Where it keeps its sign-in and its transcripts."""

    def arguments(self, config: OrchestratorConfig, commands: Sequence[str], budget_usd: float) -> list[str]:
        """It should be able to run the `commands`."""

    def read(self, event: Any, progress: Progress) -> Iterator[str]:
        """Notes the event, and gives its lines for the log."""


def tool_line(name: str, given: Mapping[str, Any]) -> str:
    if command := given.get("command"):
        return f"$ {command}"
    target = next(
        (given[key] for key in ("file_path", "path", "dir_path", "pattern", "url", "query") if key in given), ""
    )
    return f"{name} {shorten(one_line(str(target)), 200)}".strip()


def failure_line(output: object) -> str:
    return f"  failed: {shorten(one_line(str(output or '')), 300)}"
