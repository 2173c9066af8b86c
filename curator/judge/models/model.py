"""A language model that answers one question with JSON."""

import json
import re
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Protocol

from msgspec import Struct

from curator.clock import now
from curator.errors import JudgeUnavailable

# Claude's thinking counts toward max_tokens, and effort is the only control over it. This is Sonnet 5.6's default.
EFFORT = "medium"
# How Anthropic, OpenAI, llama.cpp and Google say it.
_TOO_LONG = re.compile(r"prompt is too long|context[ _](length|size|window)|input token count", re.I)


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


def is_transient(status: int) -> bool:
    return status in (408, 409, 429) or status >= 500


def retry_after(header: str) -> float | None:
    with suppress(ValueError):
        return max(0.0, float(header))
    with suppress(ValueError, TypeError):
        return max(0.0, (parsedate_to_datetime(header) - now()).total_seconds())
    return None


def is_too_long(error: str) -> bool:
    return bool(_TOO_LONG.search(error))


def too_long(error: str) -> JudgeUnavailable:
    """Every full batch would fail alike, so none is blamed."""
    return JudgeUnavailable(
        f"The request does not fit the model's context: {error[:200]}",
        "Lower judge.batch_characters, or give the model a larger context.",
    )
