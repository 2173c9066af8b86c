"""A language model that answers one question with JSON."""

import json
from typing import Protocol

from msgspec import Struct

from curator.errors import JudgeUnavailable

# Claude's thinking counts toward max_tokens, and effort is the only control over it. This is Sonnet 5.6's default.
EFFORT = "medium"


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


def system_with_schema(question: Question) -> str:
    return (
        f"{question.system}\n\nAnswer with one JSON value that fits this schema, "
        f"and nothing else.\n{json.dumps(question.schema)}"
    )


def unfenced(text: str) -> str:
    """The JSON in a reply that wraps it in a Markdown fence, with or without words around it."""
    text = text.strip()
    first, last = text.find("```"), text.rfind("```")
    if text.startswith(("{", "[")) or first == last:
        return text
    return text[first + 3 : last].removeprefix("json").strip()


def too_long(error: str) -> JudgeUnavailable:
    """Every full batch would fail alike, so none is blamed."""
    return JudgeUnavailable(
        f"The request does not fit the model's context: {error[:200]}",
        "Lower judge.batch_characters, or give the model a larger context.",
    )
