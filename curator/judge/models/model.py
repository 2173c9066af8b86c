"""A language model that answers one question with JSON."""

from typing import Protocol

from msgspec import Struct


class Question(Struct, frozen=True):
    purpose: str
    model: str
    system: str
    prompt: str
    schema: dict[str, object]
    max_tokens: int


class Answer(Struct, frozen=True):
    """`fault` says why the body cannot be used. The tokens were paid for all the same."""

    body: str
    input_tokens: int
    output_tokens: int
    fault: str = ""
    cost_usd: float | None = None


class Transient(Exception):
    """Worth another try, after `retry_after` seconds if the service named a time."""

    def __init__(self, cause: str, retry_after: float | None = None, *, maybe_billed: bool = False) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.maybe_billed = maybe_billed


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def ask(self, question: Question) -> Answer:
        """One call, never retried here. Raises Transient, JudgeFailed or JudgeUnavailable."""
