"""Which of two statements is the later one."""

from datetime import datetime
from typing import NamedTuple

from curator.language import cues
from curator.model import Memory


class Said(NamedTuple):
    """It is `undated` if its transcript was stamped in the future, so that `at` is only when it was read."""

    text: str
    at: datetime
    undated: bool = False

    @classmethod
    def of(cls, memory: Memory) -> "Said":
        if (memory.said_at - memory.created_at).days > 0:  # The first release took a stamp from the future as it came.
            return cls(memory.text, memory.created_at, True)
        undated = bool(memory.receipts) and all(receipt.undated for receipt in memory.receipts)
        return cls(memory.text, memory.last_said, undated)

    @property
    def order(self) -> tuple[bool, datetime]:
        """What has no date comes before all that has, unless it tells of a change and so must be news."""
        return not self.undated or cues.tells_of_a_change(self.text), self.at
