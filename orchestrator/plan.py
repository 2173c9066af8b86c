"""One tick's decisions: the board, the pull requests and the claims in, actions out. Pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from enum import StrEnum

from orchestrator.model import Card, Column, PullRequest


class Action(StrEnum):
    STOP = "stop"
    TIDY = "tidy"
    MERGE = "merge"
    FINISH = "finish"
    RUN = "run"


def plan(
    cards: Sequence[Card],
    pulls: Mapping[int, PullRequest],
    free_claims: Mapping[int, bool],
    running: Collection[int],
    has_feedback: Callable[[PullRequest], bool],
) -> list[tuple[Action, int]]:
    """Reconciling comes first; then work already begun; then new issues, in board order."""
    at_work = {c.number for c in cards if c.is_open and c.column in (Column.READY, Column.IN_PROGRESS, Column.REVIEW)}
    actions = [(Action.STOP, number) for number in running if number not in at_work]
    begun, new = [], []
    for card in cards:
        number, pull = card.number, pulls.get(card.number)
        if number in running or not free_claims.get(number, True):
            continue
        if pull and pull.state == "MERGED":
            actions.append((Action.FINISH, number))
        elif not card.is_open:
            continue
        elif card.column is Column.APPROVED and pull and pull.state == "OPEN":
            actions.append((Action.MERGE, number))
        elif (card.column is Column.REVIEW and pull and pull.state == "OPEN" and has_feedback(pull)) or (
            card.column is Column.IN_PROGRESS and number in free_claims
        ):
            begun.append(number)
        elif card.column is Column.READY and not card.blocked:
            new.append(number)
    left_over = [number for number, free in free_claims.items() if free and number not in (*running, *begun, *new)]
    return [(Action.TIDY, number) for number in left_over] + actions + [(Action.RUN, number) for number in begun + new]
