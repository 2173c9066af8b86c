"""The lines that the person reads in their agent. The model is not sent them."""

from byheart.hooks.payload import Hook, Payload
from curator.agents import COPILOT, CURSOR
from curator.config import Config
from curator.language.text import one_line, plural, printable, shorten
from curator.lifecycle import news, privacy
from curator.model import Memory
from curator.model.requests import Scope
from curator.recall import injections
from curator.recall.scope import Visibility
from curator.store.store import Store
from pipelines.curate.outcome import last_outcome, untold_trouble
from pipelines.readers.speech import typed

_QUOTED = 90
_QUOTED_IN_THE_STATUS = 50
_NAMED = 3


def message(store: Store, config: Config, hook: Hook, given: Payload, *, visible: Visibility) -> str | None:
    is_a_prompt = hook.event == "UserPromptSubmit"
    if is_a_prompt and given.session_id and privacy.asks_for_privacy(config.privacy, typed(given.prompt or "")):
        privacy.note_off_record(store.home, given.session_id)
        return "off the record. Nothing more is kept from this session."
    # Copilot CLI and Cursor show no message, so it is kept for an agent that does.
    if hook.agent in (COPILOT, CURSOR) or given.agent_id or not (is_a_prompt or hook.event == "SessionStart"):
        return None
    if trouble := untold_trouble(store.home):
        return trouble
    learned = news.untold(store, visible, given.session_id or "") if config.context.announce else []
    return _learned(learned) if learned else None


def _learned(learned: list[news.Learned]) -> str:
    first, more = learned[0], len(learned) - 1
    instead = f" in place of {_quoted(first.replaced, _QUOTED // 2)}" if first.replaced else ""
    what = f"learned {_quoted(first.memory, _QUOTED)}{instead}"
    if len(learned) > _NAMED or (more and any(item.replaced for item in learned)):
        return f"{what} and {more:,} more. `byheart list` shows them, and `byheart forget ID` takes one back."
    if more:
        what = "learned " + ", ".join(_quoted(item.memory, _QUOTED // 2 + 10) for item in learned)
    # Forgetting the new one would not bring back the old.
    way = f"undo {first.run}" if first.run else "forget " + " ".join(item.memory.id[:8] for item in learned)
    return f"{what}. To take {'them' if more else 'it'} back: byheart {way}"


def status_line(store: Store, scope: Scope, session: str) -> str:
    state, outcome = store.read(), last_outcome(store.home)
    visible = Visibility.of(state, scope)
    if session and privacy.is_off_record(state, store.home, session):
        return "byheart: off the record"
    known = visible.recalled(state)
    given = {key for injection in injections.of_session(store.home, session) for key in injection.memories}
    learned = [memory for memory in news.lately(store, visible) if session and memory.source.session == session]
    parts = (
        plural(len(known), "memory"),
        session and f"{len(given & state[Memory].keys())} given",
        learned and f"learned {_quoted(learned[0], _QUOTED_IN_THE_STATUS)} ({learned[0].id[:8]})",
        outcome and outcome.error and "capture is failing: see `byheart doctor`",
    )
    return "byheart: " + " · ".join(part for part in parts if isinstance(part, str) and part)


def _quoted(memory: Memory, limit: int) -> str:
    whose = " from your agent" if memory.by_an_agent else ""
    return f"“{printable(shorten(one_line(memory.text).rstrip('.'), limit))}”{whose}"
