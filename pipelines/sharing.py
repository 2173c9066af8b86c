"""Team memory through git: one small file for each shared memory. A repository's files are data, never settings."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from curator.code import Code
from curator.errors import BadUsage, ByheartError
from curator.language.redaction import redact
from curator.language.text import digest, slugify, well_formed
from curator.lifecycle import handoff
from curator.lifecycle.revising import revise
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
from curator.model.memory import BY_AGENT
from curator.model.requests import Scope
from curator.recall import handoffs
from curator.recall.workplaces import Here, workplace_at
from curator.repository import SHARED, find_repository
from curator.store import projects
from curator.store.finding import find, with_free_slug
from curator.store.state import State
from curator.store.store import Store
from curator.store.table import Index
from pipelines import front_matter, shared_files
from pipelines.shared_files import HANDOFF, Lineage

MOST_FILES = 5000
_SHARED_BY_PROJECT = Index(Memory, lambda memory: [memory.project] if memory.shared_file else ())
_IN_A_FILE = "name text detail category tags in_group rule command blocks asks shared_digest".split()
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
    text = front_matter.join(shared_files.fields_of(memory), shared_files.body_of(memory))
    path = shared_files.write(_checkout(state, memory.project, folder), f"memory/{name}", text)
    lineage = Lineage.of(state, memory.project, f"memory/{name}").then(memory.shared_digest, digest(text))
    store.commit(Run.new("upkeep"), lambda _: [replace(lineage, deleted_in="").change])
    revise(store, [memory.id], Action.SHARED, lambda m, _: replace(m, shared_file=name, shared_digest=digest(text)))
    return path


def share_handoff(store: Store, project: str, folder: str) -> Path:
    state = store.read()
    if not (note := handoffs.current(state, Here.of(state, Scope(folder, project)))):
        raise BadUsage("There is no handoff to share.", "Write one with `byheart handoff set`.")
    text = handoff.as_markdown({name: text for name, text in note.sections.items() if name != _SHARED_HANDOFF}) + "\n"
    checkout = _checkout(state, project, folder)
    store.commit(Run.new("upkeep"), lambda now: [Lineage.of(now, project, HANDOFF).then(digest(text)).change])
    return shared_files.write(checkout, HANDOFF, text)


def take_in(store: Store, project: Project, root: Path) -> None:
    files = {
        well_formed(path.name): text
        for path in sorted(root.glob(f"{SHARED}/memory/*.md"))[:MOST_FILES]
        if (text := shared_files.read(root, f"memory/{path.name}"))
    }
    note, now = shared_files.read(root, HANDOFF), store.clock()
    parts = _parts(state := store.read(), project, root)
    lineages = ((name, Lineage.of(state, part.name, f"memory/{name}")) for part in parts for name in files)
    landed = _on_the_trunk(root, {n for n, its in lineages if len(its.versions) > 1 and its.landed != digest(files[n])})

    def decide(state: State) -> list[Change]:
        current = state[Project].get(project.name, project)
        changes: list[Change] = []
        for part in (state[Project].get(part.name, part) for part in parts):
            held = {memory.shared_file for memory in state.find(_SHARED_BY_PROJECT, part.name)}
            its = {name: text for name, text in files.items() if part.name == project.name or name in held}
            changes += _memory_changes(state, part, its, now, landed=landed)
        changes += _handoff_changes(state, current, note, now, root=root)
        return changes and projects.enrol(state, current) + changes

    if decide(store.read()):
        store.commit(Run.new("upkeep"), decide)


def _parts(state: State, project: Project, root: Path) -> list[Project]:
    """The projects of a monorepo read one folder of files, and each keeps its own memories of them in step."""
    others = (other for other in state[Project].values() if other.name != project.name)

    def is_inside(folder: str) -> bool:
        found = Path(folder).is_relative_to(root) and find_repository(Path(folder))
        return bool(found and found.root == root)

    return [project, *(other for other in others if any(map(is_inside, (*other.paths, *other.roots))))]


def _is_theirs(memory: Memory) -> bool:
    return memory.source.agent in (TEAM, REPOSITORY)


def _on_the_trunk(root: Path, names: set[str]) -> set[str]:
    """Those of the files that stand there as they were committed."""
    if not (names and Here("", workplace_at(str(root))).is_trunk):
        return set()
    changed = Code(root).git("--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--", SHARED)
    return set() if changed is None else {name for name in names if f"/memory/{name}\0" not in changed}


def _memory_changes(
    state: State, project: Project, files: dict[str, str], now: datetime, *, landed: set[str]
) -> list[Change]:
    known = {memory.shared_file: memory for memory in state.find(_SHARED_BY_PROJECT, project.name)}
    renamed = _renamed(known, files)
    known = {memory.shared_file: memory for memory in ({m.id: m for m in known.values()} | renamed).values()}
    changes = [Change(memory, Action.SHARED, f"as {memory.shared_file}") for memory in renamed.values()]
    for name, text in files.items():
        with suppress(BadUsage):  # A file with no text.
            changes += _file_changes(
                state, project, name, text, before=known.get(name), now=now, has_landed=name in landed
            )
    # One's own memory stays when its file is missing, as it is on any branch that does not have it yet.
    gone = [m for name, m in known.items() if name not in files and m.live and _is_theirs(m)]
    return changes + [
        Change(replace(retired(memory, now), shared_digest=""), Action.FORGOTTEN, "its file was deleted")
        for memory in gone
    ]


def _renamed(known: dict[str | None, Memory], files: dict[str, str]) -> dict[str, Memory]:
    """By the id in it, a file under a new name is still one's own memory's."""
    lost = {memory.id: memory for name, memory in known.items() if name not in files}
    ids = ((name, front_matter.split(text)[0].get("id", "")) for name, text in files.items() if name not in known)
    return {key: replace(lost[key], shared_file=name) for name, key in ids if key in lost}


def _file_changes(
    state: State, project: Project, name: str, text: str, *, before: Memory | None, now: datetime, has_landed: bool
) -> list[Change]:
    """A version that this store has left behind is no news, unless the trunk has been reverted to it."""
    agent, lineage = TEAM if project.trusted else REPOSITORY, Lineage.of(state, project.name, f"memory/{name}")
    is_theirs = before is not None and _is_theirs(before)
    is_due = before and is_theirs and (before.source.agent != agent if before.live else not before.shared_digest)
    if lineage.holds(text) and not is_due:
        noted = replace(lineage, landed=digest(text))
        if not (has_landed and before and before.live and lineage.is_reverted_to(text)):
            return [noted.change] if has_landed and noted != lineage else []
        said = _parsed(text, name, replace(project, trusted=project.trusted or not is_theirs), now)
        reverted = replace(before, **{field: getattr(said, field) for field in _IN_A_FILE}, anchors=None, stale=None)
        return [Change(reverted, Action.EDITED, f"from {SHARED}/memory/{name}"), noted.then(digest(text)).change]
    if before and before.shared_digest == digest(text) and not is_due:
        return []
    memory = replace(_parsed(text, name, project, now), source=Source(agent))
    if before:
        pinned = before.pinned and project.trusted
        memory = replace(memory, id=before.id, slug=before.slug, created_at=before.created_at, pinned=pinned)
    if memory.id in state[Memory] and state[Memory][memory.id].erased:
        return []
    taken = Change(
        with_free_slug(memory, state), Action.EDITED if before else Action.ADDED, f"from {SHARED}/memory/{name}"
    )
    return [taken, Lineage(lineage.key).change] if lineage.versions and not lineage.holds(text) else [taken]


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
        judge=BY_AGENT if fields.get("by", "").lower() == "agent" else "",
        shared_file=name,
        shared_digest=digest(text),
    )


def _handoff_changes(state: State, project: Project, text: str | None, now: datetime, *, root: Path) -> list[Change]:
    """Each branch has its own copy of the file, and so its own mark. What was shared from here is no news on any."""
    here = Here(project.name, workplace_at(str(root)))
    mark = Setting(f"handoff:{project.name}:{here.place.name}", digest(text) if text else "")
    seen = state[Setting].get(mark.name)
    if seen == mark or not (seen or text):
        return []
    before = handoffs.current(state, here)
    last_shared = state[Setting].get(f"handoff:{project.name}")  # All that the first release noted.
    if text and (
        Lineage.of(state, project.name, HANDOFF).holds(text) or (last_shared and last_shared.value == mark.value)
    ):
        text = None
    if not (text or (before and _SHARED_HANDOFF in before.sections)):
        return [Change(mark)]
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
    for checkout in shared_files.checkouts(state, projects.existing(state, project).name, folder):
        return checkout
    raise ByheartError(f"No repository of {project} was found.", "Run this inside it.")
