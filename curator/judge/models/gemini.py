"""Gemini CLI, on the user's login.

It always writes a transcript and has no flag for hooks, so it runs in a scratch home that has only the user's login
and model.
"""

import json
import os
from pathlib import Path

import msgspec

from curator import jsonc
from curator.errors import JudgeUnavailable
from curator.judge.models.child import Child, Output, inert, link_login, scratch
from curator.judge.models.model import Answer, Question, Transient, system_with_schema, too_long, unfenced
from curator.language.refusals import is_too_long

_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "installation_id", ".env")
_ISOLATED = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"fileName": "no-instructions.byheart", "includeDirectoryTree": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class _Tokens(msgspec.Struct):
    prompt: int = 0
    candidates: int = 0
    thoughts: int = 0


class _ModelStats(msgspec.Struct):
    tokens: _Tokens


class _Stats(msgspec.Struct):
    models: dict[str, _ModelStats] = {}


class _Error(msgspec.Struct):
    message: str = ""
    code: int | str = 0


class _Result(msgspec.Struct):
    response: str = ""
    stats: _Stats | None = None
    error: _Error | None = None


class GeminiModel:
    name = "gemini"

    def __init__(self, command: str, timeout: int) -> None:
        self._child = Child(self.name, command, timeout)

    def ask(self, question: Question) -> Answer:
        with scratch() as (home, work):
            _furnish(home / ".gemini")
            (system := home / "system.md").write_text(system_with_schema(question), "utf-8")
            variables = {
                "GEMINI_CLI_HOME": str(home),
                "GEMINI_SYSTEM_MD": str(system),
                "GEMINI_SANDBOX": "false",
                "GEMINI_TELEMETRY_ENABLED": "false",
                "NO_BROWSER": "true",
                "TMPDIR": str(home),  # After a failure it writes the whole request there.
            }
            arguments = ["--skip-trust", "--output-format", "json", "--allowed-mcp-server-names", "byheart-none"]
            if question.model:
                arguments += ["--model", question.model]
            prompt = inert(question.prompt, "@")
            return _answer(self._child.run([*arguments, "--prompt", ""], work, variables=variables, stdin=prompt))


def _furnish(ours: Path) -> None:
    theirs = Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser() / ".gemini"
    ours.mkdir()
    link_login(theirs, ours, _LOGIN_FILES)
    if not (ours / ".env").exists():
        link_login(theirs.parent, ours, [".env"])
    if not (ours / ".env").exists():
        (ours / ".env").touch()  # Or the CLI looks for one in the shared folders above.
    (ours / "settings.json").write_text(json.dumps(_login_settings(theirs / "settings.json") | _ISOLATED), "utf-8")


def _login_settings(path: Path) -> dict[str, object]:
    try:
        theirs = jsonc.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise JudgeUnavailable(f"{path} is not valid JSON: {error}.", "Correct that line.") from None
    kept: dict[str, object] = {}
    match theirs:
        case {"security": {"auth": auth}}:
            kept["security"] = {"auth": auth}
    match theirs:
        case {"model": {"name": name}}:
            kept["model"] = {"name": name}
    return kept


def _answer(output: Output) -> Answer:
    result = _result_in(output.stdout) or _result_in(output.stderr)
    if result is None:
        raise JudgeUnavailable(f"gemini gave no result: {output.last_words}", "Check that `gemini -p hello` works.")
    if result.stats is None:
        raise _failure(result.error or _Error(output.last_words))
    used = [model.tokens for model in result.stats.models.values()]
    read, written = sum(t.prompt for t in used), sum(t.candidates + t.thoughts for t in used)
    fault = f"gemini stopped: {result.error.message[:200]}" if result.error else ""
    return Answer(unfenced(result.response), read, written, fault)


def _result_in(text: str) -> _Result | None:
    """The indented object at the end, after any warnings."""
    try:
        return msgspec.json.decode(text[text.rfind("\n{\n") + 1 :], type=_Result)
    except msgspec.DecodeError:
        return None


def _failure(error: _Error) -> Exception:
    message = error.message
    if is_too_long(message):
        return too_long(message)
    if error.code in range(500, 600) or "fetch failed" in message:
        return Transient(message[:200])
    return JudgeUnavailable(f"gemini failed: {message[:200]}", "Check its login, its usage limit and judge.model.")
