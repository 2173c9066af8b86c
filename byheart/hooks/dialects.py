"""Copilot CLI's and Cursor's hook JSON, to and from Claude Code's, which the rest of byheart speaks.

The hook client uses this, so it imports only the standard library.
"""

import json
import re

_FAILED = re.compile(r'(?:with exit code |"exitCode": ?)-?[1-9]')

_Object = dict[str, object]


def is_from_cursor(payload: bytes) -> bool:
    return "cursor_version" in _object(payload)


def incoming(agent: str, event: str, payload: bytes) -> bytes:
    """Empty if there is nothing to ask."""
    given = _object(payload)
    given |= _from_cursor(given) if agent == "cursor" else _from_copilot(given)
    if event == "PostToolUseFailure" and not given["error"]:
        if "|" not in str(_member(given, "tool_input").get("command")):
            return b""
        printed = _member(given, "tool_result").get("text_result_for_llm") or given.get("tool_output")
        given["tool_response"] = {"stdout": printed}
    return json.dumps(given).encode()


def outgoing(agent: str, reply: bytes) -> bytes:
    """Neither agent has a field for a message to the person."""
    said = _member(_object(reply or b"{}"), "hookSpecificOutput")
    reason, context = said.get("permissionDecisionReason"), said.get("additionalContext")
    answer: _Object
    if reason and agent == "cursor":
        answer = {"permission": "deny", "user_message": reason, "agent_message": reason}
    elif reason:
        answer = {"permissionDecision": said["permissionDecision"], "permissionDecisionReason": reason}
    elif context:
        answer = {"additional_context" if agent == "cursor" else "additionalContext": context}
    else:
        return b""
    return json.dumps(answer).encode()


def _from_copilot(given: _Object) -> _Object:
    """A subagent's events come under an id of its own, and `subagentStart` only in camel case."""
    return {
        "session_id": given.get("parent_agent_id") or given.get("session_id") or given.get("sessionId"),
        "agent_id": given.get("agent_id") or given.get("agentId"),
        "error": given.get("error") or _if_failed(_member(given, "tool_result").get("text_result_for_llm")),
    }


def _from_cursor(given: _Object) -> _Object:
    roots, output = given.get("workspace_roots"), given.get("tool_output")
    error = _if_failed(output)
    if error.startswith("{"):
        error = "\n".join(value for value in _object(error.encode()).values() if isinstance(value, str))
    return {
        "session_id": given.get("conversation_id") or given.get("session_id"),
        "cwd": roots[0] if isinstance(roots, list) and roots else given.get("cwd"),
        "tool_name": "Bash" if given.get("tool_name") == "Shell" else given.get("tool_name"),
        "error": given.get("error_message") or error,
    }


def _if_failed(output: object) -> str:
    """To both agents, a command that exits with an error is a tool call that succeeded."""
    return output if isinstance(output, str) and _FAILED.search(output) else ""


def _member(parent: _Object, key: str) -> _Object:
    return value if isinstance(value := parent.get(key), dict) else {}


def _object(data: bytes) -> _Object:
    if not isinstance(parsed := json.loads(data.decode("utf-8-sig", "replace")), dict):
        raise ValueError("the input is not a JSON object")
    return parsed
