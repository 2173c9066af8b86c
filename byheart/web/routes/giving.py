"""What agents are given, and what has come of it."""

from datetime import timedelta

from byheart.opening import Parts
from byheart.setup.broken_hooks import connected_agents
from byheart.web import replies, shapes
from byheart.web.routing import Routes
from curator.language.patterns import fitting
from curator.language.shell import calls_in
from curator.lifecycle import review
from curator.model import Status
from curator.model.requests import ContextRequest, Scope
from curator.model.views import Context, MemoryView
from curator.recall.context import context
from curator.recall.effect import DAYS, effect
from curator.recall.evaluation import RecallCheck, recall_check
from curator.recall.listing import listing
from curator.recall.scope import Visibility
from pipelines import previewing
from pipelines.activity import activity
from pipelines.status import overview

_LATEST = 6
# No folder is in it, so it sees the global memories alone.
_NO_PROJECT = Scope("/", "(no project)")

route = Routes()


@route("GET", "/memory/context")
def preview(parts: Parts, given: shapes.Prompting) -> Context:
    """Exactly what an agent would be given: the brief, or with `query` what that prompt brings."""
    scope = given.owner or _NO_PROJECT
    if given.project and given.branch:
        scope = previewing.scope_on(parts.store.read(), given.project, given.branch)
    request = ContextRequest(scope, given.query, given.budget, explain=given.explain)
    return context(parts.store, parts.indexes, parts.config, request=request)


@route("POST", "/memory/context", only_reads=True)
def preview_by_body(parts: Parts, given: shapes.Prompting) -> Context:
    """The same, for a prompt that is too long for an address."""
    return preview(parts, given)


@route("GET", "/memory/branches")
def list_branches(parts: Parts, given: shapes.InProject) -> previewing.KnownBranches:
    """A project's branches, for a preview."""
    return previewing.branches_of(parts.store.read(), given.project or "")


@route("GET", "/memory/rules/fitting")
def fitting_rules(parts: Parts, given: shapes.Trying) -> replies.Memories:
    """The rules whose pattern fits a command, the strictest first. Nothing is run."""
    state, calls = parts.store.read(), list(calls_in(given.command))
    rules = (m for m in Visibility.of(state, given.where).recalled(state) if m.rule and fitting(m.command, calls))
    return replies.Memories([MemoryView.of(rule) for rule in sorted(rules, key=lambda m: (not m.blocks, not m.asks))])


@route("GET", "/memory/overview")
def dashboard(parts: Parts, given: shapes.InZone) -> replies.Dashboard:
    """Status, the last 30 days, the latest memories, and what was given and said again."""
    state, now = parts.store.read(), parts.store.clock()
    visible = Visibility.of(state, given.where)
    latest = [m for m in listing(state, given.where, None, Status.ACTIVE) if not m.derived and m.said_at <= now]
    return replies.Dashboard(
        overview(parts.store, parts.config, visible),
        activity(parts.store, visible, days=DAYS, utc_offset=timedelta(minutes=given.utc_offset)),
        [MemoryView.of(memory) for memory in latest[:_LATEST]],
        review=len(review.queue(parts.home, state, visible)),
        given=effect(parts.store, visible.project),
        connected=connected_agents(),
    )


@route("GET", "/memory/recall-check")
def check_recall(parts: Parts, given: shapes.InProject) -> RecallCheck:
    """How well search finds what is in this store."""
    return recall_check(parts.store, parts.indexes, given.where, k=5, samples=25)
