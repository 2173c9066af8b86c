"""Sessions: what hooks and commands say of them, joined with what their transcripts show."""

from datetime import datetime

from msgspec import Struct

from curator.errors import NotFound
from curator.model import Recap, Session, SessionStatus
from curator.model.workplace import Workplace
from curator.store.state import State
from curator.store.table import Index

_RECAPS_BY_PROJECT = Index(Recap, lambda recap: [recap.project])
_FILES_SHOWN = 8


class SessionView(Struct, frozen=True):
    id: str
    uri: str
    agent: str
    project: str | None
    status: SessionStatus
    parent: str | None
    started_at: datetime
    ended_at: datetime | None
    last_active: datetime
    intent: str
    summary: str
    working_state: str
    files: tuple[str, ...]
    branch: str
    checkout: str

    @property
    def place(self) -> Workplace:
        return Workplace(self.branch, self.checkout)


def view(state: State, key: str) -> SessionView:
    recap, session = state[Recap].get(key), session_record(state, key)
    place = _place(session, recap)
    return SessionView(
        id=key,
        uri=f"byheart://sessions/{key}",
        agent=session.agent,
        project=session.project,
        status=session.status,
        parent=session.parent,
        started_at=min(session.started_at, recap.started_at) if recap else session.started_at,
        ended_at=session.ended_at,
        last_active=max(filter(None, (session.started_at, session.ended_at, recap.last_at if recap else None))),
        intent=session.intent or (recap.goal if recap else ""),
        summary=session.summary or (recap.outcome if recap else ""),
        working_state=session.working_state or (_working_state(recap) if recap else ""),
        files=recap.files if recap else (),
        branch=place.branch,
        checkout=place.checkout,
    )


def sessions_of(state: State, project: str | None) -> list[SessionView]:
    """Latest first. With no project, all."""
    keys = {key for key, session in state[Session].items() if project in (None, session.project)}
    recaps = state[Recap].values() if project is None else state.find(_RECAPS_BY_PROJECT, project)
    keys |= {recap.session for recap in recaps if recap.is_real and recap.session not in state[Session]}
    return sorted(
        (view(state, key) for key in keys), key=lambda session: (session.last_active, session.id), reverse=True
    )


def find_session(state: State, ref: str) -> SessionView:
    ref = ref.rpartition("://sessions/")[2].strip("/ ")
    keys = [key for key in {*state[Session], *state[Recap]} if ref and key.startswith(ref)]
    if ref not in keys and len(keys) != 1:
        cause = f"{len(keys)} sessions start with {ref!r}." if keys else f"There is no session {ref!r}."
        raise NotFound(cause, "`byheart session list` shows their ids.")
    return view(state, ref if ref in keys else keys[0])


def session_record(state: State, key: str) -> Session:
    if key in state[Session]:
        return state[Session][key]
    recap = state[Recap][key]
    return Session(key, recap.agent, recap.project, recap.started_at, SessionStatus.ENDED, ended_at=recap.last_at)


def _place(session: Session, recap: Recap | None) -> Workplace:
    """Where it ended up. Claude Code notes the branch on every turn, and of the others the hooks know more."""
    if recap is None:
        return session.place
    if recap.agent == "claude-code" and recap.place.has_branch:
        return Workplace(recap.branch, recap.checkout or session.checkout)
    return session.place if session.place.is_known else recap.place


def _working_state(recap: Recap) -> str:
    if not recap.is_real:
        return ""
    files = ", ".join(recap.files[-_FILES_SHOWN:])
    parts = (("Goal", recap.goal), ("Last asked", recap.last_prompt), ("Files touched", files), ("Left", recap.left))
    return "\n".join(f"{label}: {text}" for label, text in parts if text)
