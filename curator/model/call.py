"""What was asked of a model, and its cost."""

from datetime import datetime

from msgspec import field

from curator.model.record import Keyed


class Call(Keyed, frozen=True):
    """One call to a model: written at its highest possible cost before it is made, and corrected after."""

    id: str
    at: datetime
    run: str
    judge: str
    model: str
    purpose: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0

    @property
    def key(self) -> str:
        return self.id


class Submission(Keyed, frozen=True):
    """Questions sent as one batch.

    It is written before they are, so that a restart finds the batch and does not pay again.
    """

    id: str
    at: datetime
    calls: dict[str, str]
    paths: tuple[str, ...]
    batch: str = ""
    # The ids of the remarks in each question.
    remarks: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.id
