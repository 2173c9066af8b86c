"""What every worker does."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from curator.config import OrchestratorConfig


@dataclass
class Progress:
    """What an agent's events have shown so far. `cost_usd` is set only by an agent that states it."""

    session: str = ""
    model: str = ""
    reply: str = ""
    error: str = ""
    tokens: dict[str, tuple[int, int]] = field(default_factory=dict)
    cost_usd: float | None = None


class Worker(Protocol):
    program: str

    def arguments(self, config: OrchestratorConfig, gate: str, budget_usd: float) -> list[str]: ...

    def read(self, event: Any, progress: Progress) -> None: ...
