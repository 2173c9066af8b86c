"""The HTTP routes. Each parses, calls the function that the CLI calls, and returns its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from msgspec.structs import replace

from byheart.opening import Parts
from byheart.web import shapes
from byheart.web.shapes import Page
from curator.errors import NotFound
from curator.language.text import well_formed
from curator.lifecycle import correcting, facts, handoff, history, lookup, review, saving, undo
from curator.model import Category, Handoff, Memory, Project, Source, Status
from curator.model.requests import ContextRequest, Scope, SearchRequest
from curator.model.views import Context, MemoryView, PassageView
from curator.recall import handoffs, injections, timeline
from curator.recall.archive_hint import archive_has_more
from curator.recall.context import context
from curator.recall.evaluation import RecallCheck, recall_check
from curator.recall.listing import listing
from curator.recall.scope import Visibility
from curator.recall.search import search
from curator.recall.sessions import sessions_of
from curator.store.finding import find
from orchestrator import runs
from pipelines import export, sharing
from pipelines.activity import activity
from pipelines.imports.importing import import_into
from pipelines.imports.report import Imported
from pipelines.imports.sources import named, open_text
from pipelines.status import overview

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_MOST_RESULTS = 1000
# No folder is in it, so it sees the global memories alone.
_NO_PROJECT = Scope("/", "(no project)")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handle: Callable[[Parts, Any], object]


ROUTES: list[Route] = []


def route(method: str, path: str) -> Callable[[F], F]:
    def register(handle: F) -> F:
        ROUTES.append(Route(method, path, handle))
        return handle

    return register


def _page(items: Sequence[Any], given: shapes.Paged, view: Callable[[Any], T]) -> Page[T]:
    return Page(
        [view(item) for item in items[given.offset : given.offset + given.limit]], len(items), given.limit, given.offset
    )


def _same(item: T) -> T:
    return item


@route("GET", "/health")
def health(parts: Parts, given: shapes.Nothing) -> shapes.Health:
    """Without a token it answers only that it is alive."""
    active = sum(m.status is Status.ACTIVE for m in parts.store.read()[Memory].values())
    passages, is_sealed = parts.indexes.archive.count(), parts.store.folder.sealing() is not None
    return shapes.Health("ok", shapes.MemoryHealth(True, str(parts.home.store), active, passages, is_sealed))


@route("GET", "/memory/list")
def list_memories(parts: Parts, given: shapes.Listing) -> Page[MemoryView]:
    """Memories, newest first. `q` keeps those that hold each of its words."""
    status = None if given.status == "all" else Status(given.status)
    found = [
        m
        for m in listing(parts.store.read(), given.where, given.category, status, given.q)
        if m.rule or not given.rules
    ]
    if given.scope != "all":
        found = [m for m in found if (m.scope != "project" or m.shared_file is not None) == (given.scope == "shared")]
    return _page(found, given, MemoryView.of)


@route("GET", "/memory/search")
def search_memory(parts: Parts, given: shapes.Searching) -> shapes.Results:
    """Search, best first. `total` counts up to one past this page. `in_archive`: `within=archive` has more."""
    limit = min(_MOST_RESULTS, given.offset + given.limit + 1)
    request = SearchRequest(given.q, given.where, limit, given.mode, given.category, given.within)
    hits = search(parts.store, parts.indexes, request)
    page = _page(hits, given, _same)
    in_archive = archive_has_more(partial(search, parts.store, parts.indexes), request, hits)
    return shapes.Results(page.items, page.total, page.limit, page.offset, in_archive)


@route("GET", "/memory/context")
def preview(parts: Parts, given: shapes.Prompting) -> Context:
    """Exactly what an agent would be given: the brief, or with `query` what that prompt brings."""
    return context(
        parts.store,
        parts.indexes,
        parts.config,
        request=ContextRequest(given.owner or _NO_PROJECT, given.query, given.budget, explain=given.explain),
    )


@route("POST", "/memory/add")
def add(parts: Parts, given: shapes.Adding) -> MemoryView:
    """Save a memory, or a rule."""
    category = Category.PREFERENCE if given.rule else given.category
    note = saving.Note(
        given.text, category, given.importance, given.tags, given.name, given.detail, Source("http"), rule=given.rule
    )
    return MemoryView.of(saving.save(parts.store, note, given.owner))


@route("POST", "/memory/import")
def import_text(parts: Parts, given: shapes.Importing) -> Imported:
    """Import an export of byheart or of another tool."""
    store, indexes = (parts.store.scratch(), None) if given.dry_run else (parts.store, parts.indexes)
    opened = named(open_text(given.content, given.format, given.name or "The content"), well_formed(given.name))
    return import_into(store, indexes, parts.config, opened=opened, scope=given.owner)


@route("GET", "/memory/export")
def export_json(parts: Parts, given: shapes.InProject) -> export.Export:
    """Everything, as JSON that round-trips."""
    return export.as_json(parts.store, given.project or None)


@route("POST", "/memory/undo")
def undo_run(parts: Parts, given: shapes.Undoing) -> undo.Undone:
    """Revert a run, by default the latest."""
    return undo.undo(parts.store, parts.indexes, undo.choose(parts.store, given.run))


@route("GET", "/memory/overview")
def dashboard(parts: Parts, given: shapes.InProject) -> shapes.Dashboard:
    """Status, the last 30 days, and the latest memories."""
    state = parts.store.read()
    recent = [MemoryView.of(memory) for memory in listing(state, given.where, None, Status.ACTIVE)[:6]]
    return shapes.Dashboard(
        overview(parts.store, parts.config),
        activity(parts.store, 30),
        recent,
        len(review.queue(parts.home, state, Visibility.of(state, given.where))),
    )


@route("GET", "/memory/projects")
def list_projects(parts: Parts, given: shapes.Paged) -> Page[lookup.ProjectView]:
    """The projects."""
    state = parts.store.read()
    return _page(
        sorted(state[Project].values(), key=lambda p: p.name),
        given,
        lambda project: lookup.project_view(state, project),
    )


@route("GET", "/memory/review")
def review_queue(parts: Parts, given: shapes.Paged) -> Page[review.Item]:
    """What waits for a person's word."""
    state = parts.store.read()
    return _page(review.queue(parts.home, state, Visibility.of(state, given.where)), given, _same)


@route("GET", "/memory/sessions")
def list_sessions(parts: Parts, given: shapes.Paged) -> Page[shapes.SessionDetail]:
    """Sessions, latest first, with what each was given."""
    found = sessions_of(parts.store.read(), given.project or None)
    return _page(
        found, given, lambda session: shapes.SessionDetail(session, injections.of_session(parts.home, session.id))
    )


@route("GET", "/memory/handoff")
def handoff_history(parts: Parts, given: shapes.Paged) -> Page[Handoff]:
    """Every version of a project's handoff, latest first."""
    return _page(handoffs.versions(parts.store.read(), given.project), given, _same)


@route("POST", "/memory/handoff/restore")
def restore_handoff(parts: Parts, given: shapes.Restoring) -> Handoff:
    """Bring a version back."""
    return handoff.restore(parts.store, Scope("/", given.project), given.version)


@route("GET", "/memory/facts")
def list_facts(parts: Parts, given: shapes.Paged) -> Page[MemoryView]:
    """Facts, closed ones too."""
    state = parts.store.read()
    return _page(
        facts.facts(state, Visibility.of(state, given.where), closed_too=True, as_of=None), given, MemoryView.of
    )


@route("GET", "/memory/recall-check")
def check_recall(parts: Parts, given: shapes.InProject) -> RecallCheck:
    """How well search finds what is in this store."""
    return recall_check(parts.store, parts.indexes, given.where, k=5, samples=25)


@route("GET", "/memory/runs")
def list_runs(parts: Parts, given: shapes.Paged) -> Page[shapes.RunDetail]:
    """The orchestrator's runs, with the end of each log."""
    return _page(runs.every_run(parts.home), given, lambda record: shapes.RunDetail(record, runs.log_tail(record)))


@route("GET", "/memory/passages/{id}")
def get_passage(parts: Parts, given: shapes.ById) -> lookup.PassageInContext:
    """A passage with its neighbours."""
    if not isinstance(found := lookup.get(parts.store, parts.indexes, given.id), lookup.PassageInContext):
        raise NotFound("That is not a passage.", "Search with within=archive for ids.")
    return found


@route("GET", "/memory/{id}")
def get(parts: Parts, given: shapes.ById) -> MemoryView:
    """One memory."""
    return MemoryView.of(find(parts.store.read(), given.id))


@route("PATCH", "/memory/{id}")
def edit(parts: Parts, given: shapes.Editing) -> MemoryView:
    """Change the fields that are given."""
    if given.pinned is not None:
        correcting.pin(parts.store, given.id, pinned=given.pinned)
    note = saving.Note(given.text or "", given.category, given.importance, given.tags or (), given.name, given.detail)
    if replace(given, pinned=None) != shapes.Editing(id=given.id):
        correcting.edit(parts.store, given.id, note, retag=given.tags is not None)
    return get(parts, given)


@route("DELETE", "/memory/{id}")
def forget(parts: Parts, given: shapes.ById) -> MemoryView:
    """Forget it. This can be undone."""
    return MemoryView.of(correcting.forget(parts.store, [given.id])[0])


@route("GET", "/memory/{id}/receipt")
def receipt(parts: Parts, given: shapes.ById) -> shapes.Receipt:
    """Its quotes, its history, its links, and the conversation around its first quote."""
    around = timeline.conversation_of(parts.indexes, find(parts.store.read(), given.id))
    return shapes.Receipt(history.why(parts.store, given.id), [PassageView.of(passage) for passage in around])


@route("POST", "/memory/{id}/review")
def settle(parts: Parts, given: shapes.Settling) -> MemoryView:
    """Accept or reject what waits for review."""
    return MemoryView.of(review.settle(parts.store, [given.id], accept=given.accept, kind=given.kind)[0])


@route("POST", "/memory/{id}/share")
def share(parts: Parts, given: shapes.ById) -> shapes.Shared:
    """Write it into its repository's .byheart/memory/."""
    return shapes.Shared(str(sharing.share(parts.store, given.id)))
