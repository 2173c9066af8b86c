"""session and handoff."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import click

from byheart.cli import options
from byheart.cli.command import Group
from byheart.cli.output import dim, fields, line, show, styled
from byheart.opening import Parts
from curator.clock import ago, now
from curator.errors import BadUsage
from curator.language.text import one_line, shorten
from curator.lifecycle import handoff, privacy, sessions
from curator.model import Handoff, SessionStatus
from curator.recall import handoffs
from curator.recall.resuming import resumption
from curator.recall.scope import project_of
from curator.recall.sessions import SessionView, sessions_of
from curator.recall.workplaces import Here
from pipelines import milestones

F = TypeVar("F", bound=Callable[..., None])


def _open() -> Parts:
    """With what the hooks have noted but the worker has not yet taken in."""
    parts = options.open_parts()
    milestones.track(parts.store, parts.config, milestones.waiting(parts.home))
    return parts


def _ending(command: F) -> F:
    status = click.option(
        "--status",
        type=click.Choice(["ended", "transferred"]),
        default="ended",
        help="transferred: another agent takes over.",
    )
    return status(click.option("--summary", default="")(click.option("--working-state", default="")(command)))


@click.group("session", cls=Group)
def session_command() -> None:
    """Track sessions. The hooks do this by themselves."""


@session_command.command()
@click.option("--agent", default="cli", show_default=True)
@options.project_option
@click.option("--intent", default="", help="What the session is for.")
@click.option("--parent", metavar="ID", help="The session that this one continues. Default: one that was transferred.")
def start(agent: str, project: str | None, intent: str, parent: str | None) -> None:
    """Start a session, and print its id."""
    show(sessions.start(_open().store, options.here(project), agent, intent, parent), lambda session: [session.id])


@session_command.command()
@click.argument("id")
@_ending
def end(id: str, status: str, summary: str, working_state: str) -> None:
    """End a session."""
    show(sessions.end(_open().store, id, SessionStatus(status), summary, working_state), session_lines)


@session_command.command("end-active")
@options.project_option
@click.option("--agent", help="Only this agent's.")
@_ending
def end_active(project: str | None, agent: str | None, status: str, summary: str, working_state: str) -> None:
    """End the latest active session of this branch or checkout, if there is one."""
    parts = _open()
    active = (s for s in _near(parts, project) if s.status is SessionStatus.ACTIVE and agent in (None, s.agent))
    ended = next((sessions.end(parts.store, s.id, SessionStatus(status), summary, working_state) for s in active), None)
    show(ended, session_lines)


@session_command.command()
@options.project_option
def resume(project: str | None) -> None:
    """Show where the last session on this branch left off."""
    parts = _open()
    state = parts.store.read()
    found = resumption(state, Here.of(state, options.here(project)), now())
    last = found.last or next(iter(_near(parts, project)), None)
    show(last, lambda _: [*session_lines(last), *_aside(found.elsewhere)])


@session_command.command("list")
@options.project_option
@options.all_projects_option
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
def list_sessions(project: str | None, all_projects: bool, limit: int) -> None:
    """List sessions, latest first."""
    show(_listed(_open(), project, all_projects)[:limit], _rows)


def _listed(parts: Parts, project: str | None, all_projects: bool = False) -> list[SessionView]:
    state = parts.store.read()
    return sessions_of(state, project_of(state, options.here(project, all_projects)))


def _near(parts: Parts, project: str | None) -> list[SessionView]:
    """This branch's own come first."""
    state = parts.store.read()
    here = Here.of(state, options.here(project))
    near = (session for session in sessions_of(state, here.project) if here.is_near(session.place))
    near = (session for session in near if not here.is_bygone(session.place, session.last_active))
    return sorted(near, key=lambda session: not here.owns(session.place))


def _aside(text: str) -> list[str]:
    return [dim(text)] if text else []


def session_lines(session: SessionView | None) -> Iterator[str]:
    if session is None:
        yield "There is no such session here."
        return
    yield from fields(
        ("session", session.id),
        ("agent", f"{session.agent}, {session.status}, {ago(session.last_active, now())}"),
        ("branch", session.place.name),
        ("continues", session.parent),
        ("intent", session.intent),
        ("summary", session.summary),
        ("state", session.working_state),
    )


def _rows(found: list[SessionView]) -> Iterator[str]:
    if not found:
        yield "No sessions here. Try --all-projects."
    for s in found:
        when = dim(f"{s.agent:<11} {s.status:<11} {ago(s.last_active, now()):<8} {s.place.name}".rstrip())
        yield line(styled(s.id[:8], bold=True), when, shorten(one_line(s.intent or s.summary), 70))


@click.group("handoff", cls=Group, invoke_without_command=True)
@click.pass_context
def handoff_command(ctx: click.Context) -> None:
    """Read and write the note that this branch's next session starts with."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(show_handoff)


@handoff_command.command("show")
@options.project_option
def show_handoff(project: str | None) -> None:
    """Show this branch's handoff."""
    state = options.open_store().read()
    found = resumption(state, Here.of(state, options.here(project)), now())
    show(found.note, lambda note: [*_handoff_lines(note), *_aside(found.elsewhere)])


@handoff_command.command("set")
@options.project_option
@click.option("--goal")
@click.option("--done")
@click.option("--next")
@click.option("--blockers")
@click.option("--notes")
@click.option("--section", "named", multiple=True, metavar="NAME=TEXT", help="A section of any name.")
@click.option("--from-stdin", is_flag=True, help="Markdown, with a section under each ## heading.")
def set_handoff(project: str | None, named: tuple[str, ...], from_stdin: bool, **usual: str | None) -> None:
    """Rewrite the sections given, and keep the others. An empty text removes a section."""
    sections = handoff.from_markdown(options.standard_input(1 << 20)) if from_stdin else {}
    sections |= {name: text for name, text in usual.items() if text is not None}
    sections |= dict(pair.split("=", 1) for pair in named if "=" in pair)
    if not sections or not all("=" in pair for pair in named):
        raise BadUsage("No section was given.", 'For example: byheart handoff set --next "Convert the export"')
    parts, scope = options.open_parts(), options.here(project)
    privacy.refuse_off_record(parts.config.privacy, scope.folder)
    show(handoff.write(parts.store, scope, sections), _handoff_lines)


@handoff_command.command()
@options.project_option
def history(project: str | None) -> None:
    """List every version of every branch, latest first."""
    state = options.open_store().read()
    found = handoffs.versions(state, project_of(state, options.here(project)))
    show(found, lambda _: [text for version in found for text in (*_handoff_lines(version), "")])


@handoff_command.command()
@click.argument("version", type=int)
@options.project_option
def restore(version: int, project: str | None) -> None:
    """Bring an earlier version back, as this branch's new one."""
    show(handoff.restore(options.open_store(), options.here(project), version), _handoff_lines)


def _handoff_lines(note: Handoff | None) -> list[str]:
    if note is None:
        return ["There is no handoff here. `byheart session resume` shows where the last session stopped."]
    about = (f"Version {note.version}", note.place.name, ago(note.at, now()))
    return [dim(", ".join(filter(None, about))), handoff.as_markdown(note.sections)]
