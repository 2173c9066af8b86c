"""Sessions: what hooks and commands say of them, joined with what their transcripts show."""

import uuid
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from curator import projects
from curator.curator import Curator
from curator.errors import NotFound
from curator.model import Change, Recap, Session, SessionStatus
from curator.redact import redact
from curator.requests import Scope
from curator.store.state import State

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


def view(state: State, key: str) -> SessionView:
    recap, session = state[Recap].get(key), _record(state, key)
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
    )


def sessions_of(state: State, project: str | None) -> list[SessionView]:
    """Latest first. With no project, all."""
    keys = {key for key, session in state[Session].items() if project in (None, session.project)}
    recaps = state[Recap].values() if project is None else state.derive(Recap, _by_project).get(project, [])
    keys |= {recap.session for recap in recaps if recap.is_real and recap.session not in state[Session]}
    return sorted(
        (view(state, key) for key in keys), key=lambda session: (session.last_active, session.id), reverse=True
    )


def last_worked(state: State, project: str | None, but: str | None = None) -> SessionView | None:
    """The latest session that has something to hand over."""
    return next((s for s in sessions_of(state, project) if s.id != but and (s.summary or s.working_state)), None)


def find_session(state: State, ref: str) -> SessionView:
    ref = ref.rpartition("://sessions/")[2].strip("/ ")
    keys = [key for key in {*state[Session], *state[Recap]} if ref and key.startswith(ref)]
    if ref not in keys and len(keys) != 1:
        cause = f"{len(keys)} sessions start with {ref!r}." if keys else f"There is no session {ref!r}."
        raise NotFound(cause, "`byheart session list` shows their ids.")
    return view(state, ref if ref in keys else keys[0])


def start(curator: Curator, scope: Scope, agent: str, intent: str, parent: str | None) -> SessionView:
    key = str(uuid.uuid4())

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder)
        before = find_session(state, parent).id if parent else waiting_transfer(state, project.name)
        session = Session(key, agent, project.name, curator.clock(), intent=redact(intent), parent=before)
        return [*projects.enrol(state, project), Change(session, "started")]

    curator.store.commit(curator.run("session"), decide)
    return view(curator.store.read(), key)


def end(curator: Curator, ref: str, status: SessionStatus, summary: str, working_state: str) -> SessionView:
    def decide(state: State) -> list[Change]:
        session = _record(state, find_session(state, ref).id)
        texts = {
            "summary": redact(summary) or session.summary,
            "working_state": redact(working_state) or session.working_state,
        }
        return [Change(replace(session, status=status, ended_at=curator.clock(), **texts), status.value)]

    curator.store.commit(curator.run("session"), decide)
    return find_session(curator.store.read(), ref)


def waiting_transfer(state: State, project: str) -> str | None:
    """The project's latest transferred session, if none has taken it up yet."""
    own = [session for session in state[Session].values() if session.project == project]
    transferred = [session for session in own if session.status is SessionStatus.TRANSFERRED]
    latest = max(transferred, key=lambda session: session.ended_at or session.started_at, default=None)
    return latest.id if latest and all(session.parent != latest.id for session in own) else None


def _record(state: State, key: str) -> Session:
    if key in state[Session]:
        return state[Session][key]
    recap = state[Recap][key]
    return Session(key, recap.agent, recap.project, recap.started_at, SessionStatus.ENDED, ended_at=recap.last_at)


def _working_state(recap: Recap) -> str:
    if not recap.is_real:
        return ""
    files = ", ".join(recap.files[-_FILES_SHOWN:])
    parts = (("Goal", recap.goal), ("Last asked", recap.last_prompt), ("Files touched", files), ("Left", recap.left))
    return "\n".join(f"{label}: {text}" for label, text in parts if text)


def _by_project(recaps: Mapping[str, Recap]) -> dict[str | None, list[Recap]]:
    groups: dict[str | None, list[Recap]] = {}
    for recap in recaps.values():
        groups.setdefault(recap.project, []).append(recap)
    return groups
