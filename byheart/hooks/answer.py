"""From an agent's hook JSON to the JSON that it gets back."""

import math
import time
from functools import partial
from typing import Any, NamedTuple

import msgspec

from curator.config import Config
from curator.errors import BadUsage, ByheartError
from curator.home import Home
from curator.index.indexes import Indexes
from curator.lifecycle import privacy
from curator.model.requests import ContextRequest, Scope
from curator.model.views import Context
from curator.recall import injections
from curator.recall.context import as_context, context
from curator.recall.fence import Fence
from curator.recall.moments import after_failure, before_command
from curator.recall.scope import Visibility
from curator.store.store import Store
from pipelines.curate.outcome import untold_trouble
from pipelines.readers.reader import LineDecoder, Unreadable
from pipelines.readers.speech import typed

_SHELLS = ("Bash", "PowerShell", "run_shell_command", "shell", "exec_command")
_LONGEST_OUTPUT = 20_000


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
    session, scope = given.session_id or "", Scope(given.cwd or "/", reader=hook.agent)
    # A subagent has a context of its own, so what it is given is counted apart.
    listener = f"{session}/{given.agent_id or ''}" if given.agent_id or event == "SubagentStart" else session
    if event in ("SessionStart", "SubagentStart"):
        found = context(store, None, config, request=ContextRequest(scope), session=given.session_id)
    elif event == "UserPromptSubmit":
        request, seen = ContextRequest(scope, typed(given.prompt or "")), injections.given(home, listener)
        for_the_prompt = partial(context, store, config=config, request=request, given=seen, session=given.session_id)
        try:
            found = for_the_prompt(indexes=indexes)
        except (ByheartError, OSError):  # On a full disk no index can be built, and the person has to hear of that.
            found = for_the_prompt(indexes=None)
    else:
        found = _for_a_tool(store, hook, given, listener=listener, budget=config.context.prompt_budget)
    if time.time() > hook.deadline:
        return b""
    reply: dict[str, object] = {}
    if event == "PreToolUse" and (rule := next((memory for memory in found.memories if memory.blocks), None)):
        return msgspec.json.encode(
            _denial(hook.agent, f"A byheart rule of the user's blocks this command: {rule.text}")
        )
    if found.text:
        reply["hookSpecificOutput"] = {"hookEventName": given.hook_event_name or event, "additionalContext": found.text}
    if found.text or event == "SessionStart":
        afresh = event == "SessionStart" and given.source != "resume"
        injections.record(home, listener, event, found, store.clock(), afresh=afresh)
    if message := _message(home, config, hook, given=given):
        reply["systemMessage"] = f"byheart: {message}"
    return msgspec.json.encode(reply) if reply else b""


def _message(home: Home, config: Config, hook: Hook, *, given: _Payload) -> str | None:
    """For the person."""
    is_a_prompt = hook.event == "UserPromptSubmit"
    if is_a_prompt and given.session_id and privacy.asks_for_privacy(config.privacy, typed(given.prompt or "")):
        privacy.note_off_record(home, given.session_id)
        return "off the record. Nothing more is kept from this session."
    if hook.agent in ("copilot", "cursor"):
        return None  # They show no message, so it is kept for an agent that does.
    return untold_trouble(home) if is_a_prompt or hook.event == "SessionStart" else None


def _for_a_tool(store: Store, hook: Hook, given: _Payload, *, listener: str, budget: int) -> Context:
    state, fence = store.read(), Fence(budget)
    memories = Visibility.of(state, Scope(given.cwd or "/", reader=hook.agent)).recalled(state)
    if hook.event == "PostToolUseFailure":
        response = given.tool_response
        output = str(given.error or (response.get("llmContent") if isinstance(response, dict) else response) or "")
        for memory in after_failure(memories, output[:_LONGEST_OUTPUT] + "\n" + output[-_LONGEST_OUTPUT:]):
            fence.add_memory(memory, "This error has been seen before:")
    else:
        warned = injections.given(store.home, listener, hook.event)
        for memory in before_command(memories, _command(given)):
            # These two take no context before a tool runs.
            if memory.blocks or (memory.id not in warned and hook.agent not in ("gemini", "cursor")):
                fence.add_memory(memory, "About this command:")
    return as_context(fence)


def _denial(agent: str, reason: str) -> dict[str, object]:
    if agent == "gemini":
        return {"decision": "deny", "reason": reason}
    return {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
    }


def _command(hook: _Payload) -> str:
    given = hook.tool_input if hook.tool_name in _SHELLS and isinstance(hook.tool_input, dict) else {}
    return str(given.get("command") or "")[:_LONGEST_OUTPUT]
