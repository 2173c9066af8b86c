"""Starting and ending a session by hand."""

import uuid

from msgspec.structs import replace

from curator.language.redaction import redact
from curator.model import Action, Change, Run, Session, SessionStatus
from curator.model.requests import Scope
from curator.recall.sessions import SessionView, find_session, session_record, view
from curator.recall.workplaces import Here
from curator.store import projects
from curator.store.state import State
from curator.store.store import Store


def start(store: Store, scope: Scope, agent: str, intent: str, parent: str | None) -> SessionView:
    key = str(uuid.uuid4())

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder)
        here = Here.of(state, scope)
        before = find_session(state, parent).id if parent else waiting_transfer(state, here)
        session = Session(key, agent, project.name, store.clock(), intent=redact(intent), parent=before)
        session = replace(session, branch=here.place.branch, checkout=here.place.checkout)
        return [*projects.enrol(state, project), Change(session, Action.STARTED)]

    store.commit(Run.new("session"), decide)
    return view(store.read(), key)


def end(store: Store, ref: str, status: SessionStatus, summary: str, working_state: str) -> SessionView:
    def decide(state: State) -> list[Change]:
        session = session_record(state, find_session(state, ref).id)
        texts = {
            "summary": redact(summary) or session.summary,
            "working_state": redact(working_state) or session.working_state,
        }
        return [Change(replace(session, status=status, ended_at=store.clock(), **texts), Action(status))]

    store.commit(Run.new("session"), decide)
    return find_session(store.read(), ref)


def waiting_transfer(state: State, here: Here) -> str | None:
    """The latest transferred session of this branch or checkout, if none has taken it up yet."""
    own = [session for session in state[Session].values() if session.project == here.project]
    transferred = [s for s in own if s.status is SessionStatus.TRANSFERRED and here.is_near(s.place)]
    transferred = [s for s in transferred if not here.is_bygone(s.place, s.ended_at or s.started_at)]
    latest = max(transferred, key=lambda session: session.ended_at or session.started_at, default=None)
    return latest.id if latest and all(session.parent != latest.id for session in own) else None
