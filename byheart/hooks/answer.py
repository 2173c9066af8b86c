"""From an agent's hook JSON to the JSON that it gets back."""

import time
from typing import Any

import msgspec

from curator import privacy
from curator.curator import Curator
from curator.errors import BadUsage
from curator.recall import injections
from curator.recall.context import as_context, context
from curator.recall.fence import Fence
from curator.recall.moments import after_failure, before_command
from curator.recall.scope import Sight
from curator.requests import ContextRequest, Scope
from curator.views import Context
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


def answer(curator: Curator, event: str, agent: str, payload: bytes, deadline: float = float("inf")) -> bytes:
    """Empty when there is nothing to say. Past the `deadline` nobody listens, so nothing counts as given."""
    try:
        hook = _decode(payload)
    except Unreadable:
        raise BadUsage("The hook's input is not the JSON that an agent sends.", "") from None
    session, scope = hook.session_id or "", Scope(hook.cwd or "/")
    # A subagent has a context of its own, so what it is given is counted apart.
    listener = f"{session}/{hook.agent_id or ''}" if hook.agent_id or event == "SubagentStart" else session
    found = _recall(curator, event, agent, hook, scope, listener)
    if time.time() > deadline:
        return b""
    reply: dict[str, object] = {}
    if event == "PreToolUse" and (rule := next((memory for memory in found.memories if memory.blocks), None)):
        return msgspec.json.encode(_denial(agent, f"A byheart rule of the user's blocks this command: {rule.text}"))
    if found.text:
        reply["hookSpecificOutput"] = {"hookEventName": hook.hook_event_name or event, "additionalContext": found.text}
    if found.text or event == "SessionStart":
        afresh = event == "SessionStart" and hook.source != "resume"
        injections.record(curator.home, listener, event, found, curator.clock(), afresh=afresh)
    if event == "UserPromptSubmit" and session and privacy.asks_for_privacy(curator.config, typed(hook.prompt or "")):
        privacy.note_off_record(curator.home, session)
        reply["systemMessage"] = "byheart: off the record. Nothing more is kept from this session."
    elif event in ("SessionStart", "UserPromptSubmit") and (trouble := untold_trouble(curator.home)):
        reply["systemMessage"] = f"byheart: {trouble}"
    return msgspec.json.encode(reply) if reply else b""


def _recall(curator: Curator, event: str, agent: str, hook: _Payload, scope: Scope, listener: str) -> Context:
    if event in ("SessionStart", "SubagentStart"):
        return context(curator, ContextRequest(scope), session=hook.session_id)
    if event == "UserPromptSubmit":
        return context(
            curator,
            ContextRequest(scope, typed(hook.prompt or "")),
            injections.given(curator.home, listener),
            hook.session_id,
        )

    state, fence = curator.store.read(), Fence(curator.config.context.prompt_budget)
    memories = Sight.of(state, scope).recalled(state)
    if event == "PostToolUseFailure":
        response = hook.tool_response.get("llmContent") if isinstance(hook.tool_response, dict) else hook.tool_response
        output = str(hook.error or response or "")
        for memory in after_failure(memories, output[:_LONGEST_OUTPUT] + "\n" + output[-_LONGEST_OUTPUT:]):
            fence.add_memory(memory, "This error has been seen before:")
    else:
        warned = injections.given(curator.home, listener, event)
        for memory in before_command(memories, _command(hook)):
            # Gemini CLI takes no context before a tool runs.
            if memory.blocks or (memory.id not in warned and agent != "gemini"):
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
