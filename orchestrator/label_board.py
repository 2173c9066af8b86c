"""Labels in place of a board: each column is a label, and older issues come first."""

from collections.abc import Iterable
from urllib.parse import quote

from orchestrator.board import CARD, Names, as_cards
from orchestrator.github import GitHub
from orchestrator.model import Card, Column, Issue, Move
from orchestrator.tracker import nodes

# People add the new label and leave the old one, so a label that a person would add wins.
_PRECEDENCE = (Column.APPROVED, Column.READY, Column.PARKED, Column.DONE, Column.IN_PROGRESS, Column.REVIEW)
_ISSUES = (
    f"issues(first: 100, after: $after, labels: $labels) {{ pageInfo {{ hasNextPage endCursor }} nodes {{ {CARD} }} }}"
)


class LabelBoard:
    def __init__(self, github: GitHub, names: Names) -> None:
        self._github = github
        self._names = names

    def cards(self) -> list[Card]:
        labels = [self._names.of[column] for column in _PRECEDENCE if column is not Column.DONE]
        issues, page = [], {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            found = self._github.in_repo(
                _ISSUES, "$after: String, $labels: [String!]", after=page["endCursor"], labels=labels
            )
            issues += nodes(found["issues"])
            page = found["issues"]["pageInfo"]
        return as_cards((issue, self._column(label["name"] for label in nodes(issue["labels"]))) for issue in issues)

    def column(self, issue: Issue) -> Column | None:
        return self._column(issue.labels)

    def arrival(self, issue: Issue) -> Move | None:
        return self._names.last_move(issue, self.column(issue))

    def move(self, issue: Issue, column: Column) -> None:
        """An issue that bears none of the labels is not on this board, and gets none."""
        if old := [label for label in issue.labels if self._names.column(label) not in (None, column)]:
            self._github.rest("POST", f"issues/{issue.number}/labels", {"labels": [self._names.of[column]]})
        # The label that decides goes last, so that a move that is cut short is seen as not made.
        for label in sorted(old, key=lambda label: self._names.column(label) is self.column(issue)):
            self._github.rest("DELETE", f"issues/{issue.number}/labels/{quote(label, safe='')}")

    def _column(self, labels: Iterable[str]) -> Column | None:
        columns = set(map(self._names.column, labels))
        return next((column for column in _PRECEDENCE if column in columns), None)
