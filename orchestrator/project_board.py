"""A GitHub Projects board, a user's or an organisation's."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any

from curator.errors import BadUsage, ByheartError
from orchestrator.board import CARD, Names, as_cards
from orchestrator.github import GitHub
from orchestrator.model import Card, Column, Issue, Move, Placement
from orchestrator.tracker import nodes

_BOARD = """query($login: String!, $number: Int!, $field: String!, $after: String, $cards: Boolean!) {
  repositoryOwner(login: $login) { ... on ProjectV2Owner { projectV2(number: $number) {
    id field(name: $field) { ... on ProjectV2SingleSelectField { id options { id name } } }
    items(first: 100, after: $after) @include(if: $cards) { pageInfo { hasNextPage endCursor } nodes {
      fieldValueByName(name: $field) { ... on ProjectV2ItemFieldSingleSelectValue { name } }
      content { ... on Issue { CARD repository { nameWithOwner } } }
    } }
  } } }
}""".replace("CARD", CARD)


class ProjectBoard:
    def __init__(self, github: GitHub, address: str, field: str, names: Names) -> None:
        if not (found := re.search(r"([\w-]+)/(?:projects/)?(\d+)(?:/views/\d+)?/?$", address)):
            raise BadUsage(
                f"{address!r} names no board.", "Set orchestrator.board to OWNER/NUMBER, to its URL, or to labels."
            )
        self._github = github
        self._variables = {"login": found[1], "number": int(found[2]), "field": field}
        self._names = names

    def cards(self) -> list[Card]:
        items, page = [], {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            found = self._read(cards=True, after=page["endCursor"])["items"]
            items += nodes(found)
            page = found["pageInfo"]
        repo = f"{self._github.owner}/{self._github.name}".lower()
        own = [
            item for item in items if item["content"] and item["content"]["repository"]["nameWithOwner"].lower() == repo
        ]
        return as_cards(
            (item["content"], self._names.column((item["fieldValueByName"] or {}).get("name"))) for item in own
        )

    def column(self, issue: Issue) -> Column | None:
        placement = self._placement(issue)
        return self._names.column(placement.status.name) if placement and placement.status else None

    def arrival(self, issue: Issue) -> Move | None:
        placement = self._placement(issue)
        if not (placement and placement.status):
            return None
        # The field knows when it changed; only the timeline knows who changed it last.
        event = self._names.last_move(issue, self.column(issue))
        return replace(event or placement.status, at=placement.status.at)

    def move(self, issue: Issue, column: Column) -> None:
        if not (placement := self._placement(issue)):
            return
        where = {"projectId": self._layout["id"], "itemId": placement.item_id, "fieldId": self._layout["field"]["id"]}
        if option := self._options(self._layout).get(column):
            self._github.mutate("updateProjectV2ItemFieldValue", **where, value={"singleSelectOptionId": option})
        else:
            self._github.mutate("clearProjectV2ItemFieldValue", **where)

    @cached_property
    def _layout(self) -> Any:
        return self._read(cards=False, after=None)

    def _read(self, **variables: object) -> Any:
        board = (self._github.query(_BOARD, **self._variables, **variables)["repositoryOwner"] or {}).get("projectV2")
        if not board or not board["field"]:
            raise ByheartError(
                "The board or its status field was not found.",
                "Check orchestrator.board and orchestrator.status_field.",
            )
        for column in (Column.READY, Column.IN_PROGRESS, Column.REVIEW):
            if column not in self._options(board):
                raise ByheartError(
                    f"The board has no column {self._names.of[column]!r}.",
                    f"Add it, or set orchestrator.{column}_column.",
                )
        self.__dict__["_layout"] = board
        return board

    def _options(self, board: Any) -> dict[Column | None, str]:
        return {self._names.column(option["name"]): option["id"] for option in board["field"]["options"]}

    def _placement(self, issue: Issue) -> Placement | None:
        return next((placement for placement in issue.placements if placement.board_id == self._layout["id"]), None)
