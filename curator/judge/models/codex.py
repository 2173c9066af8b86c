"""`codex exec`, on the user's login.

No flag switches off the user's MCP servers or their own AGENTS.md, so Codex runs in a scratch home that has only
their login, provider and model.
"""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from curator.errors import JudgeUnavailable
from curator.judge.models.child import Child, Output, inert, link_login, scratch
from curator.judge.models.model import Answer, Question, too_long
from curator.language.refusals import is_too_long

_LOGIN_FILES = ("auth.json", "auth.lock", ".env", "installation_id")
_LOGIN_SETTINGS = """model model_provider model_providers model_catalog_json openai_base_url chatgpt_base_url
    forced_login_method forced_chatgpt_workspace_id""".split()
_FEATURES_OFF = """hooks shell_tool unified_exec shell_snapshot view_image apps plugins multi_agent goals memories
    image_generation sleep_tool tool_suggest browser_use computer_use daemon_auto_start model_catalog_lookup
    unbounded_connection_retries""".split()
_ISOLATED = {
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "analytics": {"enabled": False},
    "agents": {"enabled": False},
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {"experimental_request_user_input": {"enabled": False}, "update_plan": {"enabled": False}},
    "features": dict.fromkeys(_FEATURES_OFF, False),
}
# These tools come with a model's entry in the catalog, whatever the features say.
_NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


class CodexModel:
    name = "codex"

    def __init__(self, command: str, timeout: int) -> None:
        self._child = Child(self.name, command, timeout)
        self._catalog = ""

    def ask(self, question: Question) -> Answer:
        settings = _login_settings() | _ISOLATED
        with scratch() as (home, work):
            variables = {"CODEX_HOME": str(home), "CODEX_SQLITE_HOME": None}
            link_login(_users_home(), home, _LOGIN_FILES)
            if not self._catalog:
                (home / "config.toml").write_text(tomlkit.dumps(settings), "utf-8")
                self._catalog = _without_tools(
                    self._child.run(["debug", "models"], work, variables=variables, stdin="")
                )
            (catalog := home / "catalog.json").write_text(self._catalog, "utf-8")
            (system := home / "system.md").write_text(question.system, "utf-8")
            (schema := home / "schema.json").write_text(json.dumps(question.schema), "utf-8")
            settings |= {"model_catalog_json": str(catalog), "model_instructions_file": str(system)}
            (home / "config.toml").write_text(tomlkit.dumps(settings), "utf-8")
            arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
            if question.model:
                arguments += ["--model", question.model]
            arguments += ["--output-schema", str(schema), "-"]
            prompt = inert(question.prompt, "$")  # $name would pull in the user's skill of that name.
            return _answer(self._child.run(arguments, work, variables=variables, stdin=prompt))


def provider_variables() -> list[str]:
    """The variables in which the user's own provider looks for its key."""
    settings = _login_settings()
    provider = settings.get("model_providers", {}).get(settings.get("model_provider"), {})
    names = [provider.get("env_key"), *provider.get("env_http_headers", {}).values()]
    return [name for name in names if name]


def _login_settings() -> dict[str, Any]:
    """The part of the user's config.toml that says whom to ask."""
    path = _users_home() / "config.toml"
    try:
        theirs = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    except ValueError as error:
        raise JudgeUnavailable(f"{path} is not valid TOML: {error}.", "Correct that line.") from None
    return {key: theirs[key] for key in _LOGIN_SETTINGS if key in theirs}


def _users_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser()


class _Catalog(msgspec.Struct):
    models: list[dict[str, object]]


def _without_tools(listed: Output) -> str:
    try:
        models = msgspec.json.decode(listed.stdout, type=_Catalog).models
    except msgspec.DecodeError:
        raise JudgeUnavailable(
            f"codex did not list its models: {listed.last_words}", "Update Codex, and check `codex debug models`."
        ) from None
    return json.dumps({"models": [model | _NO_TOOLS for model in models]})


def _answer(output: Output) -> Answer:
    body = ""
    for line in output.stdout.split("\n"):
        try:
            event = json.loads(line)
        except ValueError:
            continue
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                body = text
            case {"type": "turn.completed", "usage": {"input_tokens": int(read), "output_tokens": int(written)}}:
                return Answer(body, read, written, "" if body else "codex gave an empty answer")
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                raise _failure(message)
    raise JudgeUnavailable(f"codex gave no result: {output.last_words}", "Check that `codex exec hello` works.")


def _failure(message: str) -> JudgeUnavailable:
    """Never transient: Codex has by now tried up to thirty times itself."""
    if is_too_long(message):
        return too_long(message)
    hint = "Check its usage limit and judge.model, or try again later."
    if "status 401" in message:
        hint = 'Run `codex login`, with cli_auth_credentials_store = "file" in its config.'
    return JudgeUnavailable(f"codex failed: {message[:200]}", hint)
