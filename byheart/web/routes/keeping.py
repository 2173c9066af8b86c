"""The store as a whole: its health, its projects, import and export."""

from byheart.opening import Parts
from byheart.web import replies, shapes
from byheart.web.replies import Page
from byheart.web.routing import Routes, page
from curator.language.text import well_formed
from curator.lifecycle import lookup
from curator.model import Memory, Project, Status
from pipelines import export
from pipelines.imports.importing import import_into
from pipelines.imports.report import Imported
from pipelines.imports.sources import named, open_text

route = Routes()


@route("GET", "/health")
def health(parts: Parts, given: shapes.Nothing) -> replies.Health:
    """Without a token it answers only that it is alive."""
    active = sum(m.status is Status.ACTIVE for m in parts.store.read()[Memory].values())
    passages, is_sealed = parts.indexes.archive.count(), parts.store.folder.sealing() is not None
    return replies.Health("ok", replies.MemoryHealth(True, str(parts.home.store), active, passages, is_sealed))


@route("GET", "/memory/projects")
def list_projects(parts: Parts, given: shapes.Paged) -> Page[lookup.ProjectView]:
    """The projects."""
    state = parts.store.read()
    known = sorted(state[Project].values(), key=lambda project: project.name)
    return page(known, given, lambda project: lookup.project_view(state, project))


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
