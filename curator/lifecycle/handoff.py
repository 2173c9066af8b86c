"""The handoff: a project's note to whoever works on it next, in named sections. Every version is kept."""

import re
from collections.abc import Mapping

from curator import projects
from curator.curator import Curator
from curator.errors import BadUsage, NotFound
from curator.model import Change, Handoff
from curator.redact import redact
from curator.requests import Scope
from curator.store.state import State

LONGEST = 20_000


def versions(state: State, project: str | None) -> list[Handoff]:
    """Latest first."""
    return sorted((h for h in state[Handoff].values() if h.project == project), key=lambda h: -h.version)


def current(state: State, project: str | None) -> Handoff | None:
    return next(iter(versions(state, project)), None)


def write(curator: Curator, scope: Scope, sections: Mapping[str, str], *, whole: bool = False) -> Handoff:
    """Rewrite the sections given, and keep the others unless this is the `whole`. An empty text removes one."""
    if sum(len(name + text) for name, text in sections.items()) > LONGEST:
        raise BadUsage(
            f"A handoff takes at most {LONGEST:,} characters at once.", "Keep it to what the next session needs."
        )
    given = {" ".join(redact(name).lower().split()) or "notes": redact(text).strip() for name, text in sections.items()}
    written: list[Handoff] = []

    def decide(state: State) -> list[Change]:
        project = projects.choose(state, scope.project, scope.folder)
        before = current(state, project.name)
        merged = {
            name: text for name, text in ((before.sections if before and not whole else {}) | given).items() if text
        }
        if before and merged == before.sections:
            written[:] = [before]
            return []
        written[:] = [Handoff(project.name, before.version + 1 if before else 1, curator.clock(), merged)]
        return [*projects.enrol(state, project), Change(written[0], "written")]

    curator.store.commit(curator.run("handoff"), decide)
    return written[0]


def restore(curator: Curator, scope: Scope, version: int) -> Handoff:
    """As a new version, so that nothing is lost."""
    state = curator.store.read()
    project = projects.choose(state, scope.project, scope.folder).name
    if (old := state[Handoff].get(f"{project}:{version}")) is None:
        raise NotFound(f"The handoff of {project} has no version {version}.", "`byheart handoff history` lists them.")
    return write(curator, scope, old.sections, whole=True)


def as_markdown(sections: Mapping[str, str]) -> str:
    return "\n\n".join(f"## {name.capitalize()}\n{text}" for name, text in sections.items())


def from_markdown(text: str) -> dict[str, str]:
    first, *rest = re.split(r"^##? +(.+)$", text, flags=re.M)
    return ({"notes": first} if first.strip() else {}) | dict(zip(rest[::2], rest[1::2], strict=True))
