"""What a reference names: a memory, a project or an agent."""

from urllib.parse import quote

from msgspec import Struct

from curator.errors import NotFound
from curator.index.indexes import Indexes
from curator.language.text import shorten
from curator.model import Memory, Passage, Project, Recap, Session, Status
from curator.model.views import MemoryView, PassageView, passage_fields
from curator.recall.conversation import around_passage
from curator.recall.sessions import SessionView, find_session
from curator.recall.timeline import find_passage
from curator.store import projects
from curator.store.finding import find, uri_parts
from curator.store.state import State
from curator.store.store import Store
from curator.store.uses import record_uses


class ProjectView(Struct, frozen=True):
    name: str
    uri: str
    path: str | None
    paths: tuple[str, ...]
    remotes: tuple[str, ...]
    description: str
    stack: tuple[str, ...]
    memories: int
    groups: tuple[str, ...]
    trusted: bool


class PassageInContext(PassageView, frozen=True, kw_only=True):
    before: list[PassageView]
    after: list[PassageView]


class AgentView(Struct, frozen=True):
    name: str
    memories: list[MemoryView]


def project_view(state: State, project: Project) -> ProjectView:
    paths = tuple(dict.fromkeys(project.paths + project.roots))
    active = sum(memory.status is Status.ACTIVE for memory in state.memories_of(project.name))
    uri = f"byheart://projects/{quote(project.name, safe='')}/_meta"
    return ProjectView(
        project.name,
        uri,
        next(iter(paths), None),
        paths,
        project.remotes,
        project.description,
        project.stack,
        active,
        project.groups,
        project.trusted,
    )


def get(
    store: Store, indexes: Indexes, ref: str
) -> MemoryView | ProjectView | AgentView | SessionView | PassageInContext:
    state = store.read()
    match uri_parts(ref):
        case ["projects", name] | ["projects", name, "_meta"]:
            return project_view(state, projects.existing(state, name))
        case ["sessions", key, *_]:
            return find_session(state, key)
        case ["agents", name, *_]:
            own = [m for m in state[Memory].values() if m.source.agent == name and m.status is Status.ACTIVE]
            return AgentView(name, [MemoryView.of(memory) for memory in own])
    found = memory_or_passage(store, indexes, ref)
    if isinstance(found, Passage):
        before, after = ([PassageView.of(p) for p in side] for side in around_passage(indexes, found))
        return PassageInContext(**passage_fields(found), before=before, after=after)
    record_uses(store.home, [found.id], store.clock())
    return MemoryView.of(found)


def memory_or_passage(store: Store, indexes: Indexes, ref: str) -> Memory | Passage:
    state = store.read()
    if uri_parts(ref) is None and not any(key.startswith(ref.strip().lower()) for key in state[Memory]):
        return find_passage(indexes, ref)
    return find(state, ref)


def session_id(state: State, ref: str) -> str:
    """Of the session whose id is or starts with the reference."""
    known = {*state[Session], *state[Recap], *(memory.source.session or "" for memory in state[Memory].values())}
    found = [key for key in known if ref and key.startswith(ref)]
    if ref not in found and len(found) != 1:
        raise NotFound(f"{shorten(ref, 200)!r} names no one session.", "`byheart session list` and `why` show ids.")
    return ref if ref in found else found[0]
