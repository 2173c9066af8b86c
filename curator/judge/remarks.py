"""The words that are gathered for a judge."""

from enum import StrEnum

from msgspec import Struct

from curator.language.text import digest
from curator.model import Source
from curator.model.turns import Turn

_LONGEST_ANSWER = 200
ORCHESTRATOR = "orchestrator"


class Kind(StrEnum):
    STATEMENT = "statement"
    FIX = "fix"
    CAUSE = "cause"


class Remark(Struct, frozen=True, gc=False):
    """One place in a conversation that may teach something.

    A statement's `turn` is the person's message without what they pasted, and `length` is that of the whole. `lead` is
    the end of the reply before it, and `steps` holds the last thing that the agent did.
    A fix's `turn` is a command that failed, and `steps` is what happened until it passed.
    A cause's `turn` is the agent's explanation of a fault, and `lead` is what the person had asked.
    """

    id: str
    kind: Kind
    turn: Turn
    project: str | None
    source: Source
    origin: str = ""
    lead: str = ""
    steps: tuple[Turn, ...] = ()
    length: int = 0
    # The person's message before this one, which a bare "forget that" takes back.
    follows: str = ""

    @property
    def quotable(self) -> tuple[Turn, ...]:
        return (self.turn, *self.steps) if self.kind is Kind.FIX else (self.turn,)

    @property
    def is_an_answer(self) -> bool:
        """Short enough to lean on the reply before it, as "yes" or "the second one" do."""
        return self.kind is Kind.STATEMENT and len(self.turn.text) <= _LONGEST_ANSWER

    @property
    def is_of_a_gate(self) -> bool:
        """A fix that the orchestrator saw, and has already found worth keeping. Its `lead` tells of the task."""
        return self.kind is Kind.FIX and self.source.agent == ORCHESTRATOR

    @property
    def context(self) -> str:
        """All that was said and done here."""
        return "\n".join([self.lead, *(f"{turn.target}\n{turn.text}" for turn in (self.turn, *self.steps))])

    @property
    def size(self) -> int:
        """About what it takes up in a request to a model."""
        return min(len(self.turn.text), 1200) + min(len(self.lead), 160) + 100 * len(self.quotable)


def remark_id(turn: str, kind: Kind) -> str:
    return digest(turn, kind)
