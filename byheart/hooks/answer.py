"""From an agent's hook JSON to the JSON that it gets back."""

import math
import re
import shlex
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import msgspec

from curator.config import Config
from curator.errors import BadUsage, ByheartError
from curator.home import Home
from curator.index.indexes import Indexes
from curator.language.commands import error_line, only_looks
from curator.language.shell import calls_in
from curator.lifecycle import privacy
from curator.model import Memory
from curator.model.requests import ContextRequest, Scope
from curator.model.views import Context
from curator.recall import injections
from curator.recall.context import as_context, context
from curator.recall.fence import Fence
from curator.recall.moments import after_failure, before_command, ruling
from curator.recall.scope import Visibility
from curator.store.store import Store
from pipelines.curate.outcome import untold_trouble
from pipelines.readers.reader import LineDecoder, Unreadable
from pipelines.readers.speech import typed

_SHELLS = ("Bash", "PowerShell", "run_shell_command", "shell", "exec_command")
_LONGEST_OUTPUT = 20_000
_LONGEST_COMMAND = 200_000
# The others have no prompt that a hook can raise. Gemini CLI has, but with no terminal it waits there for ever.
_CAN_ASK = ("claude-code", "copilot")


class _Payload(msgspec.Struct):
    session_id: str | None = None
    agent_id: str | None = None
    cwd: str | None = None
    hook_event_name: str | None = None
    source: str | None = None
    prompt: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
    tool_response: Any = None
    error: Any = None


_decode = LineDecoder(_Payload)


class Hook(NamedTuple):
    """Past the `deadline` nobody listens, so nothing counts as given."""

    event: str
    agent: str
    payload: bytes
    deadline: float = math.inf


def answer(store: Store, indexes: Indexes | None, config: Config, *, hook: Hook) -> bytes:
    """Empty when there is nothing to say. With no indexes, a prompt is matched by its words alone."""
    event, home = hook.event, store.home
    try:
        given = _decode(hook.payload)
    except Unreadable:
        raise BadUsage("The hook's input is not the JSON that an agent sends.", "") from None
    session, scope = given.session_id or "", _scope(hook, given)
    prompt = typed(given.prompt or "") if event == "UserPromptSubmit" else ""
    # A subagent has a context of its own, so what it is given is counted apart.
    listener = f"{session}/{given.agent_id or ''}" if given.agent_id or event == "SubagentStart" else session
    if event == "PreToolUse":
        return _before_a_command(store, hook, given, listener=listener, budget=config.context.prompt_budget)
    if event in ("SessionStart", "SubagentStart"):
        found = context(store, None, config, request=ContextRequest(scope), session=given.session_id)
    elif event == "UserPromptSubmit":
        request, seen = ContextRequest(scope, prompt), injections.given(home, listener)
        for_the_prompt = partial(context, store, config=config, request=request, given=seen, session=given.session_id)
        try:
            found = for_the_prompt(indexes=indexes)
        except (ByheartError, OSError):  # On a full disk no index can be built, and the person has to hear of that.
            found = for_the_prompt(indexes=None)
    else:
        found = _after_a_command(store, hook, given, budget=config.context.prompt_budget)
    if time.time() > hook.deadline:
        return b""
    reply: dict[str, object] = {}
    if found.text:
        reply = _with_context(given.hook_event_name or event, found)
    if found.text or event == "SessionStart":
        afresh = event == "SessionStart" and given.source != "resume"
        injections.record(home, listener, event, found, store.clock(), afresh=afresh)
    if message := _message(home, config, hook, session=session, prompt=prompt):
        reply["systemMessage"] = f"byheart: {message}"
    return msgspec.json.encode(reply) if reply else b""


def _message(home: Home, config: Config, hook: Hook, *, session: str, prompt: str) -> str | None:
    """For the person."""
    is_a_prompt = hook.event == "UserPromptSubmit"
    if is_a_prompt and session and privacy.asks_for_privacy(config.privacy, prompt):
        privacy.note_off_record(home, session)
        return "off the record. Nothing more is kept from this session."
    if hook.agent in ("copilot", "cursor"):
        return None  # They show no message, so it is kept for an agent that does.
    return untold_trouble(home) if is_a_prompt or hook.event == "SessionStart" else None


def _before_a_command(store: Store, hook: Hook, given: _Payload, *, listener: str, budget: int) -> bytes:
    memories, calls = _memories(store, hook, given), list(calls_in(_command(given)))
    if rule := ruling(memories, calls):
        return msgspec.json.encode(_verdict(hook.agent, rule))
    if hook.agent in ("gemini", "cursor"):  # They take no context before a tool runs.
        return b""
    fence, warnings = Fence(budget), before_command(memories, calls, injections.given(store.home, listener))
    keys = [key for key, memory in warnings.items() if fence.add_memory(memory, "About this command:")]
    if not keys or time.time() > hook.deadline:
        return b""
    found = as_context(fence)
    injections.record(store.home, listener, hook.event, found, store.clock(), afresh=False, warnings=keys)
    return msgspec.json.encode(_with_context(hook.event, found))


def _after_a_command(store: Store, hook: Hook, given: _Payload, *, budget: int) -> Context:
    """A command that went through a pipe may have failed, whatever its status."""
    fence, response, command = Fence(budget), given.tool_response, _command(given)
    if isinstance(response, dict):
        hides_its_status = re.search(r"[|;\n]", command) and not only_looks(command)
        streams = f"{response.get('stdout') or ''}\n{response.get('stderr') or ''}".strip()
        response = response.get("llmContent") or (streams if hides_its_status and error_line(streams) else "")
    if output := str(given.error or response or ""):
        ends = output[:_LONGEST_OUTPUT] + "\n" + output[-_LONGEST_OUTPUT:]
        for memory in after_failure(_memories(store, hook, given), ends):
            fence.add_memory(memory, "This error has been seen before:")
    return as_context(fence)


def _scope(hook: Hook, given: _Payload) -> Scope:
    return Scope(given.cwd or "/", reader=hook.agent)


def _memories(store: Store, hook: Hook, given: _Payload) -> Sequence[Memory]:
    state = store.read()
    return Visibility.of(state, _scope(hook, given)).recalled(state)


def _with_context(event: str, found: Context) -> dict[str, object]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": found.text}}


def _verdict(agent: str, rule: Memory) -> dict[str, object]:
    if rule.blocks:
        decision, reason = "deny", f"A byheart rule of the user's blocks this command: {rule.text}"
    elif agent in _CAN_ASK:
        decision, reason = "ask", f"byheart: your rule asks first. {rule.text}"
    else:
        decision = "deny"
        reason = f"A byheart rule of the user's keeps this command for them. Ask them to run it: {rule.text}"
    if agent == "gemini":
        return {"decision": decision, "reason": reason}
    said = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": said}


def _command(hook: _Payload) -> str:
    given = hook.tool_input if hook.tool_name in _SHELLS and isinstance(hook.tool_input, dict) else {}
    command = given.get("command") or ""
    return (shlex.join(map(str, command)) if isinstance(command, list) else str(command))[:_LONGEST_COMMAND]
