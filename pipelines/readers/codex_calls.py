"""Codex's tool calls, as its model made them: what each ran or changed, and how that ended."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from curator.model.turns import EDIT, QUESTION, SHELL
from pipelines.readers.actions import PATCHED, failed_quietly

_EXIT = re.compile(r"(?:Exit code:|exited with code|\"exit_code\":) ?(-?\d+)")
_RUNNING = re.compile(r"(?:Process|Script) running with (?:session|cell) ID (\w+)")
# In the JavaScript that `exec` takes.
_SCRIPTED = re.compile(
    r"""(?:\b(?:exec_command|shell_command|shell)\(\s*\{[^{}]{0,500}?\b(?:cmd|command)["']?\s*:
    | \b(?:const|let|var)\s+(?:cmd|command)\s*=) \s*(?:String\.raw)?(["'`])((?:\\.|(?!\1).)*)\1""",
    re.S | re.X,
)
_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|.)", re.S)
_SHELLS = ("shell", "shell_command", "exec_command", "local_shell")


class Step(NamedTuple):
    """For a question, `key` is the id that its answer comes under."""

    tool: str
    target: str
    key: str = ""


class Outcome(NamedTuple):
    """`running` is the id under which a later call waits for it. `each` says which of its commands failed."""

    failed: bool
    error: str = ""
    running: str | None = None
    each: tuple[bool, ...] = ()


def steps_of(name: str, given: Any) -> list[Step]:
    if name == "apply_patch":
        return [Step(EDIT, path) for path in PATCHED.findall(str(given))]
    if name == "exec":
        commands = [Step(SHELL, _ESCAPE.sub(_unescaped, found[2])) for found in _SCRIPTED.finditer(str(given))]
        return [Step(EDIT, path) for path in PATCHED.findall(str(given))] + commands
    arguments = _fields(given)
    if name in _SHELLS:
        return (
            [Step(SHELL, command)] if (command := command_of(arguments.get("cmd") or arguments.get("command"))) else []
        )
    if name != "request_user_input":
        return []
    asked = map(_fields, arguments.get("questions") or [{}])
    return [Step(QUESTION, str(question.get("question", "")), str(question.get("id", ""))) for question in asked]


def waits_for(given: Any) -> str:
    arguments = _fields(given)
    return str(arguments.get("session_id") or arguments.get("cell_id") or "")


def outcome_of(output: Any, command: str) -> Outcome:
    text = text_of(output)
    head, _, printed = text.partition("Output:\n")
    if running := _RUNNING.search(head):
        return Outcome(failed=False, running=running[1])
    is_a_script = head.startswith("Script ")
    statuses = _EXIT.findall(text if is_a_script else head)
    failed = any(map(int, statuses)) or head.startswith("Script failed")
    if is_a_script and not statuses:  # It printed only the command's output.
        failed = failed or failed_quietly(command, printed[-4000:])
    printed = printed or text
    error = str(_fields(printed).get("output") or printed) if failed else ""
    each = tuple(int(status) != 0 for status in statuses)
    return Outcome(failed, error, each=each if any(each) else ())


def answers_in(output: Any) -> dict[str, str]:
    """By the questions' ids."""
    answers = _fields(text_of(output)).get("answers")
    given = {key: _fields(answer).get("answers") or () for key, answer in _fields(answers).items()}
    return {key: "\n".join(str(part).removeprefix("user_note: ") for part in parts) for key, parts in given.items()}


def command_of(command: Any) -> str:
    if isinstance(command, list):
        return str(command[2]) if len(command) == 3 and command[1] in ("-lc", "-c") else " ".join(map(str, command))
    return str(command or "")


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(str(_fields(part).get("text") or "") for part in content)
    return json.dumps(content) if isinstance(content, dict) else str(content or "")


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return value if isinstance(value, dict) else {}


def _unescaped(found: re.Match[str]) -> str:
    return chr(int(found[1][1:], 16)) if len(found[1]) > 1 else {"n": "\n", "t": "\t"}.get(found[1], found[1])
