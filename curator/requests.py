"""The questions that can be put to the memory. This module is light, so a client can ask the resident server."""

from typing import Literal

from msgspec import Struct

from curator.model import Category

Mode = Literal["hybrid", "text", "vector"]


class Scope(Struct, frozen=True):
    """The named project, else the folder's. Global memories are in every scope."""

    folder: str
    project: str | None = None
    all_projects: bool = False


class SearchRequest(Struct, frozen=True, tag=True):
    query: str
    scope: Scope
    limit: int = 10
    mode: Mode = "hybrid"
    category: Category | None = None


class ContextRequest(Struct, frozen=True, tag=True):
    """With no `query`, the start brief."""

    scope: Scope
    query: str | None = None
    budget: int | None = None
    cheatsheet: bool = False
    handoff: bool = True
