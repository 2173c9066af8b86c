"""One tick's decisions: the board, the pull requests and the claims in, actions out. Pure."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum

from orchestrator.model import Card, Column, PullRequest

# The columns in which a card's pull request decides what happens next.
WITH_A_PULL = (Column.IN_PROGRESS, Column.REVIEW, Column.APPROVED)
_AT_WORK = (Column.READY, Column.IN_PROGRESS, Column.REVIEW)


class Action(StrEnum):
    STOP = "stop"
    TIDY = "tidy"
    RESTORE = "restore"
    MERGE = "merge"
    FINISH = "finish"
    DECLINE = "decline"
    RUN = "run"


def plan(
    cards: Sequence[Card],
    pulls: Mapping[int, PullRequest],
    free_claims: Mapping[int, bool],
    *,
    running: Collection[int],
    sent_back: Collection[int],
) -> list[tuple[Action, int]]:
    """Reconciling comes first; then work already begun; then new issues, in board order.

    `sent_back` are the issues whose pull request has feedback that has not been dealt with.
    """
    at_work = {card.number for card in cards if card.is_open and card.column in _AT_WORK}
    actions = [(Action.STOP, number) for number in running if number not in at_work]
    begun: list[int] = []
    new: list[int] = []
    for card in cards:
        number = card.number
        if number in running or not free_claims.get(number, True):
            continue
        action = _next_step(card, pulls.get(number), is_claimed=number in free_claims, is_sent_back=number in sent_back)
        if action is Action.RUN:
            (new if card.column is Column.READY else begun).append(number)
        elif action:
            actions.append((action, number))
    left_over = [number for number, free in free_claims.items() if free and number not in (*running, *begun, *new)]
    return [(Action.TIDY, number) for number in left_over] + actions + [(Action.RUN, number) for number in begun + new]


def _next_step(card: Card, pull: PullRequest | None, *, is_claimed: bool, is_sent_back: bool) -> Action | None:
    state = pull.state if pull else ""
    awaits_people = card.column in (Column.REVIEW, Column.APPROVED)
    # A card that is in progress again may have an older pull request that was merged.
    if state == "MERGED" and (awaits_people or not card.is_open):
        return Action.FINISH
    if not card.is_open:
        return None
    if card.column is Column.READY:
        return None if card.blocked else Action.RUN
    if card.column is Column.IN_PROGRESS and is_claimed:
        return Action.RUN
    if state == "CLOSED" and awaits_people:
        return Action.DECLINE
    if state != "OPEN":
        return None
    if card.column is Column.IN_PROGRESS:
        return Action.RESTORE
    if card.column is Column.APPROVED:
        return Action.MERGE
    return Action.RUN if card.column is Column.REVIEW and is_sent_back else None
