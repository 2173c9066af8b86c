"""The ways in which work on a task ends without a change to publish."""

from datetime import datetime


class Unfit(Exception):
    """Why a task cannot be worked on, in words for its maintainers, and perhaps a log."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.log = log


class Asked(Exception):
    """The agent cannot go on without an answer."""

    def __init__(self, question: str) -> None:
        super().__init__(question)
        self.question = question


class UsageLimit(Exception):
    """The agent cannot work for now, which is no task's fault. `what` is the cause, and `said` its own words.

    `resets_at` is None if there is no telling how long it lasts.
    """

    def __init__(
        self, said: str, resets_at: datetime | None, what: str = "The agent's usage limit was reached"
    ) -> None:
        super().__init__(said)
        self.said = said
        self.resets_at = resets_at
        self.what = what


class Overtaken(Exception):
    """Someone changed the branch meanwhile, so the work has to be done again on top of theirs."""
