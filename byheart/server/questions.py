"""Answering a request, in whichever process holds the memory."""

from typing import Any

from msgspec import Struct

from byheart.opening import Parts
from curator.model.requests import ContextRequest, SearchRequest

Request = SearchRequest | ContextRequest


class ServerStatus(Struct, frozen=True):
    running: bool
    pid: int | None = None
    version: str | None = None
    socket: str | None = None
    uptime_seconds: int | None = None


def answer_here(parts: Parts, request: Request) -> Any:
    if isinstance(request, SearchRequest):
        from curator.recall.search import search

        return search(parts.store, parts.indexes, request)
    from curator.recall.context import context

    return context(parts.store, parts.indexes, parts.config, request=request)
