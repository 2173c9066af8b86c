"""Which session an MCP call comes from. The protocol does not say, so it is the one that stirred last."""

from datetime import UTC, datetime, timedelta

from curator.home import Home
from curator.model import Session, SessionStatus
from curator.recall import injections
from curator.recall.sessions import SessionView, sessions_of
from curator.recall.workplaces import Here
from curator.store.state import State
from pipelines.readers import discovery

# An open session that was silent for this long before the server started has died without saying so.
_SILENCE = timedelta(minutes=10)


def calling_session(state: State, home: Home, here: Here, *, client: str, started: datetime) -> str | None:
    """`client` is the name that it gave, and `started` is when it started this server."""
    sessions = [s for s in sessions_of(state, here.project) if here.is_near(s.place) and _may_be(s.agent, client)]
    written = {t.path: datetime.fromtimestamp(t.modified / 1e9, UTC) for t in discovery.discover()}
    written = {path: at for path, at in written.items() if at >= started - _SILENCE}

    def stirred(session: SessionView) -> datetime:
        given = (injection.at for injection in injections.of_session(home, session.id))
        return max((session.last_active, *given, *(at for path, at in written.items() if session.id in path)))

    alive = [(at, s.id) for s in sessions if _is_alive(s, at := stirred(s), started, is_tracked=s.id in state[Session])]
    return max(alive)[1] if alive else None


def _may_be(agent: str, client: str) -> bool:
    """A session that was started by hand, or a client of no known name, may be any agent's."""
    makers = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")
    theirs, ours = ({maker for maker in makers if maker in name.lower()} for name in (agent, client))
    return not (theirs and ours) or theirs == ours


def _is_alive(session: SessionView, stirred: datetime, started: datetime, *, is_tracked: bool) -> bool:
    if session.status is SessionStatus.ACTIVE:
        return stirred >= started - _SILENCE
    # One that no hook has tracked counts as ended at its last known turn.
    return not is_tracked and stirred >= started
