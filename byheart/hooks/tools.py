"""What an agent hears around a command or an edit: a rule's verdict, reminders, and the fix for an error."""

import re
from typing import NamedTuple

from byheart.hooks.payload import Hook, Payload
from curator.agents import CLAUDE, COPILOT, CURSOR, GEMINI
from curator.config import ContextConfig
from curator.language.commands import error_line, only_looks
from curator.model import Memory
from curator.model.views import Context
from curator.recall import injections
from curator.recall.context import as_context
from curator.recall.fence import Fence
from curator.recall.moments import after_failure, ruling
from curator.recall.reminders import Act, reminders
from curator.recall.scope import Visibility
from curator.store.store import Store

_LONGEST_OUTPUT = 20_000
# The others have no prompt that a hook can raise. Gemini CLI has, but with no terminal it waits there for ever.
_CAN_ASK = (CLAUDE, COPILOT)
# They take no context before a tool runs. The others take it then, and show it to the model with the tool's result.
_LISTEN_AFTERWARDS = (GEMINI, CURSOR)


class Heard(NamedTuple):
    """`keys` are those of the reminders, which are not to be given again."""

    context: Context
    keys: list[str]


def verdict(store: Store, visible: Visibility, hook: Hook, act: Act) -> dict[str, object] | None:
    if not act.command:
        return None
    rule = ruling(visible.recalled(store.read()), act.calls)
    return _worded(hook.agent, rule) if rule else None


def around_a_tool(
    store: Store, hook: Hook, given: Payload, *, visible: Visibility, act: Act, limits: ContextConfig
) -> Heard:
    state, scope, fence = store.read(), hook.scope(given), Fence(limits.prompt_budget)
    is_before = hook.event == "PreToolUse"
    if not is_before and (output := _failure(given, act)):
        for memory in after_failure(visible.recalled(state), output):
            fence.add_memory(memory, "This error has been seen before:")
    keys: list[str] = []
    if is_before != (hook.agent in _LISTEN_AFTERWARDS):
        had = injections.given(store.home, hook.listener(given))
        for reminder in reminders(store, visible, scope, act=act, had=had, most=limits.prompt_memories):
            if reminder.memory in fence.memories or fence.add_memory(reminder.memory, reminder.heading):
                keys.append(reminder.key)
    return Heard(as_context(fence), keys)


def _failure(given: Payload, act: Act) -> str:
    """A command that went through a pipe may have failed, whatever its status."""
    response, command = given.tool_response, act.command
    if isinstance(response, dict):
        hides_its_status = re.search(r"[|;\n]", command) and not only_looks(command)
        streams = f"{response.get('stdout') or ''}\n{response.get('stderr') or ''}".strip()
        response = response.get("llmContent") or (streams if hides_its_status and error_line(streams) else "")
    output = "" if act.edited else str(given.error or response or "")
    return output and f"{output[:_LONGEST_OUTPUT]}\n{output[-_LONGEST_OUTPUT:]}"


def _worded(agent: str, rule: Memory) -> dict[str, object]:
    if rule.blocks:
        decision, reason = "deny", f"A byheart rule of the user's blocks this command: {rule.text}"
    elif agent in _CAN_ASK:
        decision, reason = "ask", f"byheart: your rule asks first. {rule.text}"
    else:
        decision = "deny"
        reason = f"A byheart rule of the user's keeps this command for them. Ask them to run it: {rule.text}"
    if agent == GEMINI:
        return {"decision": decision, "reason": reason}
    said = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": said}
