"""Saving a memory by hand."""

from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from curator.errors import BadUsage, ByheartError, Conflict
from curator.language.redaction import redact
from curator.lifecycle.anchors import check_anchors
from curator.lifecycle.category import guess
from curator.model import BY_HAND, Action, Category, Change, Memory, Project, Run, Source, Status
from curator.model.making import may_follow_a_branch, new_memory
from curator.model.memory import BY_AGENT
from curator.model.requests import Scope
from curator.repository import branch_at, find_repository
from curator.store import projects
from curator.store.finding import twin_of, with_free_slug
from curator.store.state import State
from curator.store.store import Store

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
    in_group: bool | None = None
    rule: bool = False
    command: str = ""
    blocks: bool = False
    asks: bool = False
    by_an_agent: bool = False
    # A rule that is there already may not be given another pattern or a milder action.
    spares_a_rule: bool = False


def save(store: Store, note: Note, scope: Scope | None, actor: str = "save") -> Memory:
    """With no scope it is global. Saving a text that is there already changes that memory and makes no second one."""
    saved: list[Memory] = []
    importance = check_importance(note.importance)

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder) if scope else None
        owner = project.name if project else None
        memory = new_memory(note.text, Category.ENTITY, owner, store.clock(), name=note.name, detail=note.detail)
        twin = twin_of(memory, state) or _global_rule(memory, note, state)
        base = _saved_again(twin, note) if twin else _fresh(memory, note)
        memory = replace(
            base,
            name=memory.name if note.name else base.name,
            detail=memory.detail or base.detail,
            category=base.category if base.rule and note.rule else note.category or base.category,
            importance=base.importance if importance is None else importance,
            tags=clean_tags(base.tags + note.tags),
            status=Status.ACTIVE,
            in_group=check_group(state, owner, note.in_group, base.in_group),
        )
        if note.rule:
            memory = _as_a_rule(memory, note)
        if scope and scope.project is None and not twin and may_follow_a_branch(memory):
            memory = replace(
                memory, branch=branch if (branch := branch_at(scope.folder)) not in ("main", "master") else None
            )
        saved[:] = [with_free_slug(memory, state)]
        changes = projects.enrol(state, project)
        if saved[0] != twin:
            changes.append(Change(saved[0], Action.EDITED if twin else Action.SAVED))
        return changes

    store.commit(Run.new(actor), decide)
    if scope and scope.project is None and (repository := find_repository(Path(scope.folder))):
        check_anchors(store, saved, repository.root)
    return store.read()[Memory].get(saved[0].id, saved[0])


def _global_rule(memory: Memory, note: Note, state: State) -> Memory | None:
    """It holds in this project already."""
    twin = twin_of(replace(memory, project=None), state) if note.rule and note.spares_a_rule else None
    return twin if twin and twin.rule else None


def _fresh(memory: Memory, note: Note) -> Memory:
    judge = BY_AGENT if note.by_an_agent else ""
    return replace(memory, category=guess(memory.text), importance=SAVED_IMPORTANCE, source=note.source, judge=judge)


def _saved_again(twin: Memory, note: Note) -> Memory:
    """From now on it is the saver's, whatever its file says. An agent takes nothing over from the person."""
    if not (twin.secondhand or (twin.origins and not note.by_an_agent)):
        return twin
    judge = BY_AGENT if note.by_an_agent else BY_HAND
    return replace(twin, judge=judge, importance=max(twin.importance, SAVED_IMPORTANCE))


def _as_a_rule(memory: Memory, note: Note) -> Memory:
    """Adding a rule again takes nothing from it."""
    command = redact(note.command) or (memory.command if memory.rule else "")
    if note.spares_a_rule and memory.rule and memory.command:
        if command != memory.command or (note.asks and memory.blocks):
            raise Conflict(
                f"That rule is there already, for `{memory.command}`.", "Edit it, or word this one differently."
            )
    if note.blocks or note.asks:
        memory = replace(memory, blocks=note.blocks, asks=note.asks)
    command = check_pattern(command, is_needed=memory.blocks or memory.asks)
    return replace(memory, rule=True, command=command, source=memory.source if memory.rule else note.source)


def check_pattern(command: str, *, is_needed: bool) -> str:
    if is_needed and not command:
        raise BadUsage("A rule that asks or blocks needs a command.", "Give its start, such as: git push --force")
    return command


def check_group(state: State, project: str | None, wanted: bool | None, current: bool) -> bool:
    if wanted and not (project and project in state[Project] and state[Project][project].groups):
        raise ByheartError(f"{project or 'A global memory'} is in no group.", "Join one with `byheart group add NAME`.")
    return current if wanted is None else wanted


def clean_tags(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (redact(tag).strip()[:100] for tag in tags))))


def check_importance(importance: float | None) -> float | None:
    if importance is not None and not 0 <= importance <= 1:
        raise BadUsage(f"An importance of {importance} is out of range.", "Give a number from 0 to 1.")
    return importance
