"""`claude -p`, on the user's subscription."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress

import msgspec

from curator.errors import JudgeUnavailable
from curator.judge.models.model import Answer, Question, Transient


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
        found = shutil.which(os.path.expanduser(command))
        if not found:
            raise JudgeUnavailable(
                f"The command {command!r} was not found.", "Install Claude Code, or set judge.claude_command."
            )
        self._command = os.path.abspath(found)
        self._timeout = timeout

    def ask(self, question: Question) -> Answer:
        output, errors = self._run(question)
        try:
            result = msgspec.json.decode(output, type=_Result)
        except msgspec.DecodeError:
            said = (errors or output).decode(errors="replace").strip()[:200]
            raise JudgeUnavailable(f"claude gave no result: {said}", "Check that `claude -p hello` works.") from None
        usage, status = result.usage, result.api_error_status or 0
        if status in (408, 409) or status >= 500:
            raise Transient(result.result[:200])
        if result.is_error and not usage.output_tokens and status != 400:
            raise JudgeUnavailable(f"claude failed: {result.result[:200]}", "Check its login and its usage limit.")
        answered = result.structured_output and not result.is_error
        fault = "" if answered else f"claude gave no structured answer ({result.stop_reason or result.subtype})"
        read = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
        return Answer(bytes(result.structured_output).decode(), read, usage.output_tokens, fault, result.total_cost_usd)

    def _run(self, question: Question) -> tuple[bytes, bytes]:
        arguments = [
            *(self._command, "-p", "--safe-mode", "--no-session-persistence", "--tools", "", "--max-turns", "3"),
            *("--model", question.model, "--system-prompt", question.system, "--output-format", "json"),
            *("--json-schema", msgspec.json.encode(question.schema).decode()),
        ]
        with tempfile.TemporaryDirectory(prefix="byheart-") as empty:
            pipe = subprocess.PIPE
            with subprocess.Popen(
                arguments,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=empty,
                env=_environment(question),
                start_new_session=True,
            ) as process:
                try:
                    return process.communicate(question.prompt.encode(), self._timeout)
                except subprocess.TimeoutExpired:
                    raise Transient(f"claude gave no answer in {self._timeout} s", maybe_billed=True) from None
                finally:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(process.pid, signal.SIGKILL)


def _environment(question: Question) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if name not in ("CLAUDECODE", "BYHEART_KEY")}
    if not environment.get("ANTHROPIC_BASE_URL"):
        # With a key, claude bills the API and not the subscription. A gateway's key is the only login there is.
        environment.pop("ANTHROPIC_API_KEY", None)
    return environment | {
        "BYHEART_OFF": "1",
        "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # Or an @path in a transcript would be read and sent.
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens),
        "MAX_THINKING_TOKENS": "0",
    }
