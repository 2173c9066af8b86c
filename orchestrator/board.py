"""Where work is queued: a Projects board, or labels that stand in for one."""

import re
from collections.abc import Iterable
from typing import Any, Protocol

from curator.config import OrchestratorConfig
from orchestrator.model import Card, Column, Issue, Move
from orchestrator.tracker import nodes

CARD = "number state body issueDependenciesSummary { blockedBy } labels(first: 30) { nodes { name } }"
_BLOCKED_BY = re.compile(r"(?:blocked by|depends on):?((?:[\s,]*(?:and )?#\d+)+)", re.I)


class Board(Protocol):
    def cards(self) -> list[Card]:
        """This repository's, in board order."""

    def column(self, issue: Issue) -> Column | None: ...

    def arrival(self, issue: Issue) -> Move | None:
        """Who put the issue into its column, and when."""

    def move(self, issue: Issue, column: Column) -> None: ...


class Names:
    """Columns by name, whatever the case, the spaces and the hyphens."""

    def __init__(self, config: OrchestratorConfig) -> None:
        self.of: dict[Column, str] = {column: getattr(config, f"{column}_column") for column in Column}
        self._columns = {_plain(name): column for column, name in self.of.items()}

    def column(self, name: str | None) -> Column | None:
        return self._columns.get(_plain(name or ""))

    def last_move(self, issue: Issue, column: Column | None) -> Move | None:
        return next((move for move in reversed(issue.moves) if column and self.column(move.name) is column), None)


def as_cards(issues: Iterable[tuple[Any, Column | None]]) -> list[Card]:
    """An issue is blocked by GitHub's own dependencies, by a `blocked` label, or by "blocked by #N" while N is open."""
    issues = list(issues)
    still_open = {str(issue["number"]) for issue, _ in issues if issue["state"] == "OPEN"}
    return [
        Card(
            issue["number"],
            column,
            issue["state"] == "OPEN",
            bool(issue["issueDependenciesSummary"]["blockedBy"])
            or any(label["name"].lower() == "blocked" for label in nodes(issue["labels"]))
            or not still_open.isdisjoint(re.findall(r"\d+", " ".join(_BLOCKED_BY.findall(issue["body"])))),
        )
        for issue, column in issues
    ]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
