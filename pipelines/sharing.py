"""Team memory through git: one small file for each shared memory. A repository's files are data, never settings."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from curator.errors import BadUsage, ByheartError
from curator.files import read_text, write_atomically
from curator.language.redaction import redact
from curator.language.text import digest, slugify, well_formed
from curator.lifecycle import handoff
from curator.lifecycle.correcting import revise
from curator.model import (
    REPOSITORY,
    TEAM,
    Action,
    Category,
    Change,
    Handoff,
    Memory,
    Project,
    Run,
    Setting,
    Source,
    Status,
)
from curator.model.making import new_memory, retired
from curator.model.requests import Scope
from curator.recall import handoffs
from curator.recall.workplaces import Here, workplace_at
from curator.repository import SHARED, find_repository
from curator.store import projects
from curator.store.finding import find, with_free_slug
from curator.store.state import State
from curator.store.store import Store
from curator.store.table import Index
from pipelines import front_matter

LARGEST_FILE = 1 << 20
MOST_FILES = 5000
_SHARED_BY_PROJECT = Index(Memory, lambda memory: [memory.project] if memory.shared_file else ())
_SHARED_HANDOFF = "from a file in the repository, not from the user"


def share(store: Store, ref: str, folder: str | None = None) -> Path:
    """Without its quotes and its session. The id in the name keeps two people's additions apart."""
    memory = find(state := store.read(), ref)
    if not memory.recallable or memory.project is None:
        raise BadUsage(
            f"{memory.id[:8]} is {'global' if memory.live else memory.status}, so it is not shared.",
            "Share an active memory of a project.",
        )
    name = Path(memory.shared_file or f"{slugify(memory.name) or 'memory'}-{memory.id[:8]}.md").name
    fields = {
        "id": memory.id,
        "category": memory.category,
        "scope": memory.scope,
        "tags": ", ".join(memory.tags),
        "rule": ("true" if memory.rule else ""),
        "command": memory.command if memory.rule else "",
        "action": "block" if memory.blocks else "ask" if memory.asks else "",
    }
    text = front_matter.join(
        fields | {"date": memory.said_at.date()},
        "\n\n".join(filter(None, (" ".join(memory.text.split()), memory.detail))),
    )
    path = _write(_checkout(state, memory.project, folder), f"memory/{name}", text)
    revise(
        store, [memory.id], Action.SHARED, lambda memory: replace(memory, shared_file=name, shared_digest=digest(text))
    )
    return path


def share_handoff(store: Store, project: str, folder: str) -> Path:
    state = store.read()
    if not (note := handoffs.current(state, Here.of(state, Scope(folder, project)))):
        raise BadUsage("There is no handoff to share.", "Write one with `byheart handoff set`.")
    text = handoff.as_markdown({name: text for name, text in note.sections.items() if name != _SHARED_HANDOFF}) + "\n"
    checkout = _checkout(state, project, folder)
    marks = (f"handoff:{project}", f"handoff:{project}:{workplace_at(str(checkout)).name}")
    store.commit(Run.new("upkeep"), lambda _: [Change(Setting(mark, digest(text))) for mark in marks])
    return _write(checkout, "handoff.md", text)


def take_in(store: Store, project: Project, root: Path) -> None:
    files = {
        well_formed(path.name): text
        for path in sorted(root.glob(f"{SHARED}/memory/*.md"))[:MOST_FILES]
        if (text := _read(root, path))
    }
    note, now = _read(root, root / SHARED / "handoff.md"), store.clock()

    def decide(state: State) -> list[Change]:
        current = state[Project].get(project.name, project)
        changes = _memory_changes(state, current, files, now) + _handoff_changes(state, current, note, now, root=root)
        return changes and projects.enrol(state, current) + changes

    if decide(store.read()):
        store.commit(Run.new("upkeep"), decide)


def _memory_changes(state: State, project: Project, files: dict[str, str], now: datetime) -> list[Change]:
    known = {memory.shared_file: memory for memory in state.find(_SHARED_BY_PROJECT, project.name)}
    agent, changes = TEAM if project.trusted else REPOSITORY, []
    for name, text in files.items():
        before = known.get(name)
        theirs = before is None or before.source.agent in (TEAM, REPOSITORY)
        if (
            before
            and before.shared_digest == digest(text)
            and not (theirs and before.live and before.source.agent != agent)
        ):
            continue
        with suppress(BadUsage):  # A file with no text.
            memory = _parsed(text, name, project, now)
            if before:
                memory = replace(
                    memory,
                    id=before.id,
                    slug=before.slug,
                    created_at=before.created_at,
                    pinned=before.pinned and project.trusted,
                )
            if not (memory.id in state[Memory] and state[Memory][memory.id].erased):
                changes.append(
                    Change(
                        with_free_slug(replace(memory, source=Source(agent)), state),
                        Action.EDITED if before else Action.ADDED,
                        f"from {SHARED}/memory/{name}",
                    )
                )
    # One's own memory stays when its file is missing, as it is on any branch that does not have it yet.
    gone = [m for name, m in known.items() if name not in files and m.live and m.source.agent in (TEAM, REPOSITORY)]
    return changes + [
        Change(replace(retired(memory, now), shared_digest=""), Action.FORGOTTEN, "its file was deleted")
        for memory in gone
    ]


def _parsed(text: str, name: str, project: Project, now: datetime) -> Memory:
    fields, body = front_matter.split(text)
    first, _, detail = body.partition("\n\n")
    category = next((c for c in Category if c == fields.get("category", "").lower()), Category.ENTITY)
    memory = new_memory(first, category, project.name, now, detail=detail)
    is_a_rule = project.trusted and fields.get("rule", "").lower() == "true"
    command = redact(fields.get("command", "")) if is_a_rule else ""
    action = fields.get("action", "").lower() if command else ""
    return replace(
        memory,
        id=digest("shared", project.name, name),
        status=Status.ACTIVE,
        tags=tuple(filter(None, map(str.strip, redact(fields.get("tags", "")).split(","))))[:20],
        in_group=fields.get("scope", "").lower() == "group",
        rule=is_a_rule,
        command=command,
        blocks=action == "block",
        asks=action == "ask",
        shared_file=name,
        shared_digest=digest(text),
    )


def _handoff_changes(state: State, project: Project, text: str | None, now: datetime, *, root: Path) -> list[Change]:
    """Each branch has its own copy of the file, and so its own mark. The project's mark is of what was shared here."""
    here = Here(project.name, workplace_at(str(root)))
    mark = Setting(f"handoff:{project.name}:{here.place.name}", digest(text) if text else "")
    seen = state[Setting].get(mark.name)
    if seen == mark or not (seen or text):
        return []
    if not seen and state[Setting].get(f"handoff:{project.name}") == replace(mark, name=f"handoff:{project.name}"):
        return [Change(mark)]
    before = handoffs.current(state, here)
    sections = {name: body for name, body in (before.sections if before else {}).items() if name != _SHARED_HANDOFF}
    if text:
        text = redact(text[: handoff.LONGEST]).strip()
        sections |= (
            {name.lower(): body.strip() for name, body in handoff.from_markdown(text).items()}
            if project.trusted
            else {_SHARED_HANDOFF: text}
        )
    return [
        Change(mark),
        Change(
            Handoff(project.name, handoffs.next_version(state, project.name), now, sections, **here.place._asdict()),
            Action.WRITTEN,
        ),
    ]


def _checkout(state: State, project: str, folder: str | None) -> Path:
    known = projects.existing(state, project)
    for place in filter(None, (folder, *known.paths, *known.roots)):
        if (repository := find_repository(Path(place))) and projects.locate(state[Project], place).name == project:
            return repository.checkout
    raise ByheartError(f"No repository of {project} was found.", "Run this inside it.")


def _write(checkout: Path, name: str, text: str) -> Path:
    if (path := checkout / SHARED / name).resolve() != path:
        raise ByheartError(f"{path} is, or lies behind, a symbolic link.", "Replace the link with a real folder.")
    write_atomically(path, text.encode(), mode=0o644)
    return path


def _read(root: Path, path: Path) -> str | None:
    """A link could point to any file of the user's, so none is followed."""
    with suppress(OSError, ByheartError):
        if path.resolve() == root.resolve() / path.relative_to(root) and path.is_file():
            return read_text(path, LARGEST_FILE)
    return None
