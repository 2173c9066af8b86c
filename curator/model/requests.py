"""The questions that can be put to the memory. This module is light, so a client can ask the resident server."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from curator.model import Category

Mode = Literal["hybrid", "text", "vector"]
Within = Literal["memories", "archive", "all"]


class Scope(Struct, frozen=True):
    """The named project, else the folder's. Global memories are in every scope.

    `reader` is the agent that asks, if one does. It has its own notes already, and unless it
    `is_a_subagent`, some of which load none, its instruction files. A `branch` stands in for the one checked out.
    """

    folder: str
    project: str | None = None
    all_projects: bool = False
    reader: str = ""
    is_a_subagent: bool = False
    branch: str | None = None


class SearchRequest(Struct, frozen=True, tag=True):
    query: str
    scope: Scope
    limit: int = 10
    mode: Mode = "hybrid"
    category: Category | None = None
    within: Within = "memories"
    tags: tuple[str, ...] = ()
    agent: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    explain: bool = False
    rerank: bool = False


class ContextRequest(Struct, frozen=True, tag=True):
    """With no `query`, the start brief. A `layered` one has the brief's essentials before what the query brings."""

    scope: Scope
    query: str | None = None
    budget: int | None = None
    cheatsheet: bool = False
    layered: bool = False
    explain: bool = False
