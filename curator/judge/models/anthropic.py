"""Anthropic's Messages API."""

import os
import re
from typing import Any

import anthropic
from anthropic.types import Message

from curator.errors import JudgeFailed, JudgeUnavailable
from curator.judge.models.model import EFFORT, Answer, Question, Transient, too_long
from curator.language.refusals import is_too_long, is_transient, retry_after

# From the fifth generation on. Older models think only when asked, and some refuse an effort.
_THINKS = re.compile(r"(fable|mythos|opus|sonnet|haiku)-[5-9]\b")
_FAULTS = {
    "end_turn": "",
    "refusal": "the model refused",
    "max_tokens": "the answer was cut off",
    "schema_enforcement_failed": "the answer did not fit the schema",
}


class AnthropicModel:
    name = "anthropic"

    def __init__(self, timeout: int) -> None:
        if not (os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")):
            raise JudgeUnavailable(
                "The anthropic judge has no API key.", "Set ANTHROPIC_API_KEY, or use `--judge local`."
            )
        # With a timeout of our own, the SDK does not refuse a long request that is not streamed.
        self.client = anthropic.Anthropic(max_retries=0, timeout=timeout)

    def ask(self, question: Question) -> Answer:
        try:
            return answer_of(self.client.messages.create(**parameters(question)))
        except anthropic.APIError as error:
            raise translated(error) from error
        except ValueError as error:
            raise JudgeFailed("The API's reply is not JSON.", "Check ANTHROPIC_BASE_URL.") from error


def parameters(question: Question) -> dict[str, Any]:
    output: dict[str, object] = {"format": {"type": "json_schema", "schema": question.schema}}
    if _THINKS.search(question.model):
        output["effort"] = EFFORT
    return {
        "model": question.model,
        "max_tokens": question.max_tokens,
        "system": question.system,
        "messages": [{"role": "user", "content": question.prompt}],
        "output_config": output,
    }


def answer_of(message: Message) -> Answer:
    if not isinstance(message, Message) or not message.usage:
        raise JudgeUnavailable("The API's reply is not a message.", "Check ANTHROPIC_BASE_URL.")
    usage = message.usage
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    fault = _FAULTS.get(message.stop_reason or "", f"the model stopped with {message.stop_reason}")
    body = "".join(block.text for block in message.content or () if block.type == "text")
    return Answer(body, usage.input_tokens + cached, usage.output_tokens, fault)


def translated(error: anthropic.APIError) -> Exception:
    if not isinstance(error, anthropic.APIStatusError):
        return Transient(str(error), maybe_billed=isinstance(error, anthropic.APITimeoutError))
    status, cause = error.status_code, f"The API answered {error.status_code}: {error.message[:200]}"
    if is_transient(status):
        return Transient(cause, retry_after(error.response.headers.get("retry-after", "")))
    if is_too_long(error.message):
        return too_long(error.message)
    if status in (401, 402, 403, 404) or "credit balance" in error.message or "usage limits" in error.message:
        return JudgeUnavailable(cause, "Check ANTHROPIC_API_KEY, the account's credit and judge.model.")
    return JudgeFailed(cause, "The excerpt is tried again on the next run.")
