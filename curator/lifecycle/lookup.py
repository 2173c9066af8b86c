"""What a reference names: a memory, a project or an agent."""

from urllib.parse import quote

from msgspec import Struct

from curator import projects
from curator.curator import Curator
from curator.lifecycle.memories import find, uri_parts
from curator.lifecycle.sessions import SessionView, find_session
from curator.model import Memory, Project, Status
from curator.recall.timeline import around_passage, find_passage
from curator.recall.uses import record_uses
from curator.store.state import State
from curator.views import MemoryView, PassageView, passage_fields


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


def get(curator: Curator, ref: str) -> MemoryView | ProjectView | AgentView | SessionView | PassageInContext:
    state = curator.store.read()
    match uri_parts(ref):
        case ["projects", name] | ["projects", name, "_meta"]:
            return project_view(state, projects.existing(state, name))
        case ["sessions", key, *_]:
            return find_session(state, key)
        case ["agents", name, *_]:
            own = [m for m in state[Memory].values() if m.source.agent == name and m.status is Status.ACTIVE]
            return AgentView(name, [MemoryView.of(memory) for memory in own])
    if uri_parts(ref) is None and not any(key.startswith(ref.strip().lower()) for key in state[Memory]):
        passage = find_passage(curator, ref)
        before, after = ([PassageView.of(p) for p in side] for side in around_passage(curator, passage))
        return PassageInContext(**passage_fields(passage), before=before, after=after)
    memory = find(state, ref)
    record_uses(curator.home, [memory.id], curator.clock())
    return MemoryView.of(memory)
