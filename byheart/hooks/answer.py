"""From an agent's hook JSON to the JSON that it gets back."""

import time
from functools import partial

import msgspec

from byheart.hooks import notices, tools
from byheart.hooks.payload import Hook, Payload
from curator.config import Config
from curator.errors import ByheartError
from curator.index.indexes import Indexes
from curator.model.requests import ContextRequest
from curator.model.views import Context
from curator.recall import injections
from curator.recall.context import context
from curator.recall.reminders import Act
from curator.recall.scope import Visibility
from curator.store.store import Store
from pipelines.readers.speech import typed


def answer(store: Store, indexes: Indexes | None, config: Config, *, hook: Hook) -> bytes:
    """Empty when there is nothing to say. With no indexes, a prompt is matched by its words alone."""
    event, given = hook.event, hook.read()
    if event == "StatusLine":
        return notices.status_line(store, hook.scope(given), given.session_id or "").encode() + b"\n"
    act, visible = Act(given.command, given.edited), Visibility.of(store.read(), hook.scope(given))
    if event == "PreToolUse" and (verdict := tools.verdict(store, visible, hook, act)):
        return msgspec.json.encode(verdict)
    keys: list[str] = []
    if event in ("SessionStart", "SubagentStart"):
        found = context(store, None, config, request=ContextRequest(hook.scope(given)), session=given.session_id)
    elif event == "UserPromptSubmit":
        found = _for_a_prompt(store, indexes, config, hook=hook, given=given)
    else:
        found, keys = tools.around_a_tool(store, hook, given, visible=visible, act=act, limits=config.context)
    if time.time() > hook.deadline:
        return b""
    reply: dict[str, object] = {}
    if found.text:
        reply["hookSpecificOutput"] = {"hookEventName": given.hook_event_name or event, "additionalContext": found.text}
    if found.text or event == "SessionStart":
        afresh = event == "SessionStart" and given.source != "resume"
        session, project = hook.listener(given), visible.project
        injections.record(
            store.home, session, event, found, store.clock(), afresh=afresh, warnings=keys, project=project
        )
    if message := notices.message(store, config, hook, given, visible=visible):
        reply["systemMessage"] = f"byheart: {message}"
    return msgspec.json.encode(reply) if reply else b""


def _for_a_prompt(store: Store, indexes: Indexes | None, config: Config, *, hook: Hook, given: Payload) -> Context:
    request = ContextRequest(hook.scope(given), typed(given.prompt or ""))
    had = injections.given(store.home, hook.listener(given))
    ask = partial(context, store, config=config, request=request, given=had, session=given.session_id)
    try:
        return ask(indexes=indexes)
    except (ByheartError, OSError):  # On a full disk no index can be built, and the person has to hear of that.
        return ask(indexes=None)
