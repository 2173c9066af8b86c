"""Memories without a query."""

from curator.model import Category, Memory, Status
from curator.recall.scope import project_of, shelves
from curator.requests import Scope
from curator.store.state import State


def listing(state: State, scope: Scope, category: Category | None, status: Status | None) -> list[Memory]:
    """Newest first. With no `status`, in any."""
    found = [
        memory
        for memories in shelves(state, project_of(state, scope))
        for memory in memories
        if category in (None, memory.category) and status in (None, memory.status) and not memory.is_withdrawal
    ]
    return sorted(found, key=lambda memory: (memory.said_at, memory.id), reverse=True)
