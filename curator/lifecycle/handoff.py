"""The handoff: a branch's note to whoever works on it next, in named sections. Every version is kept."""

import re
from collections.abc import Mapping

from curator.errors import BadUsage, Conflict, NotFound
from curator.language.redaction import redact
from curator.language.text import one_line, shorten
from curator.model import Action, Change, Handoff, Run
from curator.model.requests import Scope
from curator.model.workplace import Workplace
from curator.recall.handoffs import by_workplace, current, next_version
from curator.recall.workplaces import Here
from curator.store import projects
from curator.store.state import State
from curator.store.store import Store

LONGEST = 20_000


def write(store: Store, scope: Scope, sections: Mapping[str, str], *, restored: Workplace | None = None) -> Handoff:
    """Rewrite the sections given, and keep the others. An empty text removes one.

    From outside the project's checkouts it goes on with the latest handoff. Sections that are `restored` from a
    workplace are the whole, and from outside they go back there.
    """
    if sum(len(name + text) for name, text in sections.items()) > LONGEST:
        raise BadUsage(
            f"A handoff takes at most {LONGEST:,} characters at once.", "Keep it to what the next session needs."
        )
    given = {" ".join(redact(name).lower().split()) or "notes": redact(text).strip() for name, text in sections.items()}
    written: list[Handoff] = []
    is_whole = restored is not None

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder)
        here = Here.of(state, scope)
        if restored is not None and not here.place.is_known:
            here = Here(project.name, restored)
        before = current(state, here)
        place = here.place if here.place.is_known or is_whole or not before else before.place
        merged = {
            name: text for name, text in ((before.sections if before and not is_whole else {}) | given).items() if text
        }
        if before and merged == before.sections and before.branch == place.branch:
            written[:] = [before]
            return []
        written[:] = [
            Handoff(project.name, next_version(state, project.name), store.clock(), merged, **place._asdict())
        ]
        return [*projects.enrol(state, project), Change(written[0], Action.WRITTEN)]

    store.commit(Run.new("handoff"), decide)
    return written[0]


def restore(store: Store, scope: Scope, version: int) -> Handoff:
    """As this branch's new version, so that nothing is lost. It may have been another branch's."""
    state = store.read()
    project = projects.choose(state, scope.project, scope.folder).name
    if (old := state[Handoff].get(f"{project}:{version}")) is None:
        raise NotFound(f"The handoff of {project} has no version {version}.", "`byheart handoff history` lists them.")
    return write(store, scope, old.sections, restored=old.place)


def rewrite(store: Store, project: str, sections: Mapping[str, str], *, branch: str, shown: int | None) -> Handoff:
    """The whole handoff of a workplace: that of the version `shown`, or with none a first one for the branch."""
    projects.existing(state := store.read(), project)
    if not branch.isprintable():
        raise BadUsage(f"{branch!r} cannot name a branch.", "Use printable characters.")
    for latest, *earlier in by_workplace(state, project):
        if latest.version == shown:
            return write(store, Scope("/", project), sections, restored=latest.place)
        is_taken = latest.branch == branch and bool(branch or not latest.checkout) and bool(latest.sections)
        if any(note.version == shown for note in earlier) or (shown is None and is_taken):
            seen = shorten(one_line("; ".join(f"{name}: {text}" for name, text in latest.sections.items())), 300)
            raise Conflict(f"There is a handoff that you have not seen: “{seen}”", "Nothing was done.")
    if shown is not None:
        raise NotFound(f"The handoff of {project} has no version {shown}.", "`byheart handoff history` lists them.")
    if not any(text.strip() for text in sections.values()):
        raise BadUsage("The handoff is empty.", "Fill in at least one section.")
    return write(store, Scope("/", project), sections, restored=Workplace(branch))


def as_markdown(sections: Mapping[str, str]) -> str:
    return "\n\n".join(f"## {name.capitalize()}\n{text}" for name, text in sections.items())


def from_markdown(text: str) -> dict[str, str]:
    first, *rest = re.split(r"^##? +(.+)$", text, flags=re.M)
    return ({"notes": first} if first.strip() else {}) | dict(zip(rest[::2], rest[1::2], strict=True))
