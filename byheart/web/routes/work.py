"""Sessions, handoffs and the orchestrator's runs."""

from byheart.opening import Parts
from byheart.web import replies, shapes
from byheart.web.replies import Page
from byheart.web.routing import Routes, page
from curator.lifecycle import handoff
from curator.model import Handoff, Memory
from curator.model.requests import Scope
from curator.recall import handoffs, injections
from curator.recall.sessions import SessionView, sessions_of
from orchestrator import runs

_EARLIER = 20

route = Routes()


@route("GET", "/memory/sessions")
def list_sessions(parts: Parts, given: shapes.Paged) -> Page[replies.SessionDetail]:
    """Sessions, latest first, with what each was given."""
    state = parts.store.read()

    def detail(session: SessionView) -> replies.SessionDetail:
        had = injections.of_session(parts.home, session.id)
        memories = filter(None, (state[Memory].get(key) for injection in had for key in injection.memories))
        return replies.SessionDetail(session, had, {memory.id: memory.text for memory in memories})

    return page(sessions_of(state, given.project or None), given, detail)


@route("GET", "/memory/handoff")
def handoff_history(parts: Parts, given: shapes.Paged) -> Page[Handoff]:
    """Every version of a project's handoff, latest first."""
    return page(handoffs.versions(parts.store.read(), given.project), given)


@route("GET", "/memory/handoff/current")
def current_handoffs(parts: Parts, given: shapes.Paged) -> Page[replies.Handoffs]:
    """Each branch's handoff, with up to 20 versions before it."""
    found = handoffs.by_workplace(parts.store.read(), given.project or None)
    return page(found, given, lambda notes: replies.Handoffs(notes[0], notes[1 : 1 + _EARLIER]))


@route("POST", "/memory/handoff")
def write_handoff(parts: Parts, given: shapes.Rewriting) -> Handoff:
    """Write a handoff whole, as a new version. With no sections it is cleared."""
    return handoff.rewrite(parts.store, given.project, given.sections, branch=given.branch.strip(), shown=given.version)


@route("POST", "/memory/handoff/restore")
def restore_handoff(parts: Parts, given: shapes.Restoring) -> Handoff:
    """Bring a version back."""
    return handoff.restore(parts.store, Scope("/", given.project), given.version)


@route("GET", "/memory/runs")
def list_runs(parts: Parts, given: shapes.Paged) -> Page[replies.RunDetail]:
    """The orchestrator's runs, with the end of each log."""
    return page(runs.every_run(parts.home), given, lambda record: replies.RunDetail(record, runs.log_tail(record)))
