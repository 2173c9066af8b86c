"""Memories without a query."""

from curator.model import Category, Memory, Status
from curator.model.requests import Scope
from curator.recall.scope import Visibility
from curator.store.state import State


def listing(
    state: State, scope: Scope, category: Category | None, status: Status | None, holding: str = ""
) -> list[Memory]:
    """Newest first. With no `status`, in any. Each holds every word of `holding`."""
    visible = Visibility.of(state, scope)
    found = [
        memory
        for memory in visible.memories(state)
        if category in (None, memory.category)
        and status in (None, Status.ACTIVE if memory.id in visible.lasting else memory.status)
        and not memory.is_withdrawal
    ]
    for word in holding.casefold().split():
        found = [memory for memory in found if word in memory.text.casefold()]
    return sorted(found, key=lambda memory: (memory.said_at, memory.id), reverse=True)
