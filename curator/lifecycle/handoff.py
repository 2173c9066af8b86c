"""The handoff: a project's note to whoever works on it next, in named sections. Every version is kept."""

import re
from collections.abc import Mapping

from curator.errors import BadUsage, NotFound
from curator.language.redaction import redact
from curator.model import Action, Change, Handoff, Run
from curator.model.requests import Scope
from curator.recall.handoffs import current
from curator.store import projects
from curator.store.state import State
from curator.store.store import Store

LONGEST = 20_000


def write(store: Store, scope: Scope, sections: Mapping[str, str], *, whole: bool = False) -> Handoff:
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
        written[:] = [Handoff(project.name, before.version + 1 if before else 1, store.clock(), merged)]
        return [*projects.enrol(state, project), Change(written[0], Action.WRITTEN)]

    store.commit(Run.new("handoff"), decide)
    return written[0]


def restore(store: Store, scope: Scope, version: int) -> Handoff:
    """As a new version, so that nothing is lost."""
    state = store.read()
    project = projects.choose(state, scope.project, scope.folder).name
    if (old := state[Handoff].get(f"{project}:{version}")) is None:
        raise NotFound(f"The handoff of {project} has no version {version}.", "`byheart handoff history` lists them.")
    return write(store, scope, old.sections, whole=True)


def as_markdown(sections: Mapping[str, str]) -> str:
    return "\n\n".join(f"## {name.capitalize()}\n{text}" for name, text in sections.items())


def from_markdown(text: str) -> dict[str, str]:
    first, *rest = re.split(r"^##? +(.+)$", text, flags=re.M)
    return ({"notes": first} if first.strip() else {}) | dict(zip(rest[::2], rest[1::2], strict=True))
