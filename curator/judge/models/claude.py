"""`claude -p`, on the user's subscription."""

import os

import msgspec

from curator.errors import JudgeUnavailable
from curator.judge.models.child import Child, Output, scratch
from curator.judge.models.model import EFFORT, Answer, Question, Transient, too_long
from curator.language.refusals import is_too_long


class _Usage(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _Result(msgspec.Struct):
    is_error: bool = False
    subtype: str = ""
    result: str = ""
    stop_reason: str | None = None
    api_error_status: int | None = None
    structured_output: msgspec.Raw = msgspec.Raw()
    total_cost_usd: float | None = None
    usage: _Usage = msgspec.field(default_factory=_Usage)


class ClaudeModel:
    name = "claude"

    def __init__(self, command: str, timeout: int) -> None:
        self._child = Child(self.name, command, timeout)

    def ask(self, question: Question) -> Answer:
        output = self._run(question)
        try:
            result = msgspec.json.decode(output.stdout, type=_Result)
        except msgspec.DecodeError:
            raise JudgeUnavailable(
                f"claude gave no result: {output.last_words}", "Check that `claude -p hello` works."
            ) from None
        usage, status = result.usage, result.api_error_status or 0
        if status in (408, 409) or status >= 500:
            raise Transient(result.result[:200])
        if result.is_error and is_too_long(result.result):
            raise too_long(result.result)
        if result.is_error and not usage.output_tokens and status != 400:
            raise JudgeUnavailable(f"claude failed: {result.result[:200]}", "Check its login and its usage limit.")
        answered = result.structured_output and not result.is_error
        fault = "" if answered else f"claude gave no structured answer ({result.stop_reason or result.subtype})"
        read = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
        return Answer(bytes(result.structured_output).decode(), read, usage.output_tokens, fault, result.total_cost_usd)

    def _run(self, question: Question) -> Output:
        arguments = [
            *("-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--max-turns", "3"),
            *("--model", question.model, "--system-prompt", question.system, "--output-format", "json"),
            *("--json-schema", msgspec.json.encode(question.schema).decode()),
        ]
        # A leading slash would run as a command.
        prompt = f"Input:\n{question.prompt}" if question.prompt.lstrip().startswith("/") else question.prompt
        with scratch() as (_, work):
            return self._child.run(arguments, work, variables=_variables(question), stdin=prompt)


def _variables(question: Question) -> dict[str, str | None]:
    variables: dict[str, str | None] = {
        "CLAUDECODE": None,
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in a transcript would be read and sent.
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens),
        "CLAUDE_CODE_EFFORT_LEVEL": EFFORT,
    }
    if not os.environ.get("ANTHROPIC_BASE_URL"):
        # With a key, claude bills the API and not the subscription. A gateway's key is the only login there is.
        variables["ANTHROPIC_API_KEY"] = None
    return variables
