"""The MCP server. Every word of a tool's description is paid for in each of the agent's requests."""

import functools
import os
from collections.abc import Callable
from datetime import datetime
from itertools import groupby
from typing import Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from msgspec.structs import replace

from byheart import __version__
from byheart.mcp_caller import calling_session
from byheart.opening import Parts
from byheart.server.client import ask, wait_if_starting
from curator.errors import BadUsage, ByheartError, as_byheart_error
from curator.language.text import shorten
from curator.lifecycle import by_agents, handoff, lookup, privacy
from curator.model import Category
from curator.model.memory import NOTE_KEEPERS
from curator.model.requests import Scope, SearchRequest, Within
from curator.model.views import MemoryView
from curator.recall.archive_hint import archive_has_more
from curator.recall.fence import attribution, fenced
from curator.recall.resuming import resumption
from curator.recall.workplaces import Here
from curator.store.store import Store
from pipelines import milestones

Kind = Literal["preference", "entity", "decision", "event", "case", "pattern"]
_LONGEST_HIT = 400


def build(parts: Parts) -> MCPServer:
    server = MCPServer("byheart", version=__version__, log_level="WARNING")
    scope = Scope(os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd())
    started = parts.store.clock()

    def tool(function: Callable[..., str]) -> Callable[..., str]:
        return server.tool(structured_output=False)(_guarded(function, parts.store))

    @tool
    def search(context: Context, query: str, limit: int = 8, archive: bool = False) -> str:
        """Search what earlier sessions learned. Gives short results with ids. archive: also what was said verbatim."""
        asked = replace(scope, reader=_reader(context))
        within: Within = "all" if archive else "memories"
        return _searched(parts, SearchRequest(query, asked, max(1, min(limit, 50)), within=within))

    @tool
    def get(ids: list[str]) -> str:
        """Read results in full, with the quote behind each."""
        return fenced(line for ref in ids[:20] for line in _in_full(lookup.get(parts.store, parts.indexes, ref)))

    @tool
    def save(text: str, category: Kind | None = None, everywhere: bool = False) -> str:
        """Remember one lasting fact, worded to make sense alone. everywhere: it holds in all projects."""
        privacy.refuse_off_record(parts.config.privacy, scope.folder)
        kind = Category(category) if category else None
        return _told("Saved as", by_agents.save(parts.store, text, kind, scope, everywhere=everywhere))

    @tool
    def correct(id: str, text: str = "", forget: bool = False) -> str:
        """Reword a memory that is wrong, or forget it."""
        if forget == bool(text):
            raise BadUsage("Nothing was changed.", "Give either text or forget.")
        if forget:
            return f"Forgot {by_agents.forget(parts.store, id).id[:8]}."
        privacy.refuse_off_record(parts.config.privacy, scope.folder)
        return _told("Corrected", by_agents.reword(parts.store, id, text, scope))

    def handoff_tool(context: Context, sections: dict[str, str] | None = None) -> str:
        """Read where work on this branch stopped, or rewrite sections of its note (goal, done, next, blockers)."""
        if sections:
            privacy.refuse_off_record(parts.config.privacy, scope.folder)
            return f"Saved as version {handoff.write(parts.store, scope, sections).version}."
        return _handoff(parts, scope, _client(context), started)

    handoff_tool.__name__ = "handoff"
    tool(handoff_tool)
    return server


def _searched(parts: Parts, request: SearchRequest) -> str:
    hits, lines = ask(parts, request), []
    for hit in hits:
        cut = " (cut short: get has the rest)" if len(hit.text) > _LONGEST_HIT else ""
        lines.append(f"- [{hit.id[:8]}] {shorten(hit.text, _LONGEST_HIT)}{cut}{_whose(hit)}")
    if archive_has_more(functools.partial(ask, parts), request, hits):
        found = fenced(lines) or "Nothing found in the memories."
        return f"{found}\nThe archive has a match: search with archive=true."
    return fenced(lines) or "Nothing found."


def _guarded(function: Callable[..., str], store: Store) -> Callable[..., str]:
    @functools.wraps(function)
    def guarded(**arguments: Any) -> str:
        try:
            if store.folder.sealing():  # An agent may hold the key back from us, and pass it to its hooks' server.
                wait_if_starting(store.home)
            return function(**arguments)
        except (ByheartError, OSError) as error:
            raise ToolError(str(as_byheart_error(error))) from error
        finally:
            store.checkpoint()

    return guarded


def _reader(context: Context) -> str:
    """By the name with which the client introduced itself. Codex's is codex-mcp-client."""
    return next((agent for agent in NOTE_KEEPERS if _client(context).startswith(agent)), "")


def _client(context: Context) -> str:
    given = context.session.client_params
    return given.client_info.name if given else ""


def _whose(found: object) -> str:
    return f" ({attribution(found.noted_by)})" if isinstance(found, MemoryView) and found.noted_by else ""


def _told(done: str, written: by_agents.Written) -> str:
    others = ", ".join(f"[{other.id[:8]}]" for other in written.opposed)
    warning = f"This seems to contradict {others}, which comes first until the user settles it. " if others else ""
    return f"{warning}{done} {written.memory.id[:8]}."


def _handoff(parts: Parts, scope: Scope, client: str, started: datetime) -> str:
    milestones.track(parts.store, parts.config, milestones.waiting(parts.home))
    state = parts.store.read()
    here = Here.of(state, scope)
    caller = calling_session(state, parts.home, here, client=client, started=started)
    found = resumption(state, here, parts.store.clock(), but=caller)
    lines: list[str] = []
    for heading, under in groupby(found.lines(in_full=True), key=lambda line: line[0]):
        lines += [heading, *(text for _, text in under)]
    return fenced([*lines, found.elsewhere]) or "There is none yet."


def _in_full(found: object) -> list[str]:
    if isinstance(found, lookup.PassageInContext):
        return [
            f"- [{p.id[:8]}] {p.said_at.date()}, {p.speaker}: {p.text}" for p in (*found.before, found, *found.after)
        ]
    if not isinstance(found, MemoryView):
        raise BadUsage("That is not a search result.", "Give an id from search.")
    head = f"- [{found.id[:8]}] ({found.category}, {found.status}, {found.said_at.date()}) {found.text}{_whose(found)}"
    return [
        head,
        *(f"{label}: {text}" for label, text in (("Detail", found.detail), ("Quote", found.evidence)) if text),
    ]
