"""Saving a memory by hand."""

from dataclasses import dataclass

from msgspec.structs import replace

from curator import projects
from curator.curator import Curator
from curator.errors import BadUsage
from curator.lifecycle.memories import new_memory, twin_of, with_free_slug
from curator.model import Category, Change, Memory, Source, Status
from curator.redact import redact
from curator.requests import Scope
from curator.store.state import State

SAVED_IMPORTANCE = 0.7


@dataclass(frozen=True)
class Note:
    text: str
    category: Category | None = None
    importance: float | None = None
    tags: tuple[str, ...] = ()
    name: str | None = None
    detail: str | None = None
    source: Source = Source()  # noqa: RUF009  (immutable)


def save(curator: Curator, note: Note, scope: Scope | None, actor: str = "save") -> Memory:
    """With no scope it is global. Saving a text that is there already changes that memory and makes no second one."""
    saved: list[Memory] = []
    importance = check_importance(note.importance)

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder) if scope else None
        owner = project.name if project else None
        memory = new_memory(note.text, Category.ENTITY, owner, curator.clock(), name=note.name, detail=note.detail)
        twin = twin_of(memory, state)
        base = twin or replace(
            memory, category=category_of(memory.text), importance=SAVED_IMPORTANCE, source=note.source
        )
        memory = replace(
            base,
            name=memory.name if note.name else base.name,
            detail=memory.detail or base.detail,
            category=note.category or base.category,
            importance=base.importance if importance is None else importance,
            tags=clean_tags(base.tags + note.tags),
            status=Status.ACTIVE,
        )
        saved[:] = [with_free_slug(memory, state)]
        return projects.enrol(state, project) + [Change(saved[0], "edited" if twin else "saved")] * (saved[0] != twin)

    curator.store.commit(curator.run(actor), decide)
    return saved[0]


def category_of(text: str) -> Category:
    from curator.judge.category import guess

    return guess(text)


def clean_tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (redact(tag).strip()[:100] for tag in tags))))


def check_importance(importance: float | None) -> float | None:
    if importance is not None and not 0 <= importance <= 1:
        raise BadUsage(f"An importance of {importance} is out of range.", "Give a number from 0 to 1.")
    return importance
