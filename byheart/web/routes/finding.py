"""Listing, searching and reading memories and the archive."""

from functools import partial

from msgspec.structs import asdict

from byheart.opening import Parts
from byheart.web import replies, shapes
from byheart.web.replies import Found, Page
from byheart.web.routing import Routes, page
from curator.errors import NotFound
from curator.lifecycle import facts, history, lookup
from curator.lifecycle.sorts import of_sort
from curator.model import Memory, Status
from curator.model.requests import SearchRequest
from curator.model.views import MemoryView, PassageView
from curator.recall import browsing
from curator.recall.archive_hint import archive_has_more
from curator.recall.browsing import FoundMemory, FoundPassage
from curator.recall.conversation import Conversation, conversation, conversation_of
from curator.recall.listing import listing
from curator.recall.scope import Visibility
from curator.recall.search import search
from curator.store.finding import find

_MOST_RESULTS = 1000

route = Routes()


def _listed(parts: Parts, given: shapes.Listing, holding: str = "") -> list[Memory]:
    status = None if given.status == "all" else Status(given.status)
    found = listing(parts.store.read(), given.where, given.category, status, holding)
    if given.scope != "all":
        found = [m for m in found if (m.scope != "project" or m.shared_file is not None) == (given.scope == "shared")]
    return [memory for memory in found if memory.rule] if given.rules else found


@route("GET", "/memory/list")
def list_memories(parts: Parts, given: shapes.Listing) -> Page[MemoryView]:
    """Memories, newest first. `q` keeps those that hold each of its words."""
    return page(_listed(parts, given, given.q), given, MemoryView.of)


@route("GET", "/memory/browse")
def browse(parts: Parts, given: shapes.Browsing) -> Found[FoundMemory]:
    """Memories of any status, for a search that is still being typed. Those that have ended come by their end."""
    among = of_sort(parts.store, _listed(parts, given), given.only)
    if given.status in ("forgotten", "superseded"):
        among.sort(key=lambda memory: memory.retired_at or memory.said_at, reverse=True)
    exact, searching = browsing.matching(among, given.q), partial(search, parts.store, parts.indexes)
    close = browsing.close_to(searching, among, given.q, exact=exact, scope=given.where)
    shown = page(exact + close, given, lambda m: browsing.found_memory(m, given.q, is_close=m in close))
    return Found(**asdict(shown), matches=len(exact))


@route("GET", "/memory/browse/all")
def browse_all(parts: Parts, given: shapes.Browsing) -> list[replies.Sketch]:
    """Every match, unpaged, to be named in a change. What is only close is not among them."""
    found = browsing.matching(of_sort(parts.store, _listed(parts, given), given.only), given.q)
    return [replies.Sketch(memory.id, memory.status, memory.project, memory.pinned) for memory in found]


@route("GET", "/memory/browse/archive")
def browse_archive(parts: Parts, given: shapes.Typing) -> Found[FoundPassage]:
    """The best 100 passages, for a search that is still being typed."""
    found = browsing.browse_archive(partial(search, parts.store, parts.indexes), given.q, given.where)
    return Found(**asdict(page(found, given)), matches=sum(not one.is_close for one in found))


@route("GET", "/memory/search")
def search_memory(parts: Parts, given: shapes.Searching) -> replies.Results:
    """Search, best first. `total` counts up to one past this page. `in_archive`: `within=archive` has more."""
    limit = min(_MOST_RESULTS, given.offset + given.limit + 1)
    request = SearchRequest(given.q, given.where, limit, given.mode, given.category, given.within)
    hits = search(parts.store, parts.indexes, request)
    in_archive = archive_has_more(partial(search, parts.store, parts.indexes), request, hits)
    return replies.Results(**asdict(page(hits, given)), in_archive=in_archive)


@route("GET", "/memory/facts")
def list_facts(parts: Parts, given: shapes.Typing) -> Page[MemoryView]:
    """Facts, also those that are closed or yet to begin."""
    state = parts.store.read()
    found = facts.facts(state, Visibility.of(state, given.where), at=None)
    return page(browsing.matching(found, given.q), given, MemoryView.of)


@route("GET", "/memory/passages/{id}")
def get_passage(parts: Parts, given: shapes.ById) -> lookup.PassageInContext:
    """A passage with its neighbours."""
    if not isinstance(found := lookup.get(parts.store, parts.indexes, given.id), lookup.PassageInContext):
        raise NotFound("That is not a passage.", "Search with within=archive for ids.")
    return found


@route("GET", "/memory/conversations/{id}")
def get_conversation(parts: Parts, given: shapes.Reading) -> Conversation:
    """The conversation of a passage, of a quote's `turn` or of a session."""
    return conversation(parts.indexes, given.id, offset=given.offset, limit=given.limit)


@route("GET", "/memory/{id}")
def get(parts: Parts, given: shapes.ById) -> MemoryView:
    """One memory."""
    return MemoryView.of(find(parts.store.read(), given.id))


@route("GET", "/memory/{id}/receipt")
def receipt(parts: Parts, given: shapes.ById) -> replies.Receipt:
    """Its quotes, its history, its links, and the conversation around its first quote."""
    around = conversation_of(parts.indexes, find(parts.store.read(), given.id))
    return replies.Receipt(history.why(parts.store, given.id), [PassageView.of(passage) for passage in around])
