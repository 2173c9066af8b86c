"""forget."""

import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime

import click
from msgspec.structs import replace

from byheart.cli import options
from byheart.cli.command import Command
from byheart.cli.memory_lines import cards, passage_heading
from byheart.cli.output import aside, notice, show
from byheart.opening import Parts
from curator.clock import parse_moment
from curator.errors import BadUsage
from curator.language.query import parse
from curator.language.text import one_line, plural, shorten
from curator.lifecycle import correcting, erasing, lookup
from curator.lifecycle.runs import work_of
from curator.lifecycle.selecting import Selection
from curator.lifecycle.traces import Target, Traces
from curator.lifecycle.words import ERASED
from curator.model import Handoff, Memory, Passage, Recap, Session
from curator.model.views import MemoryView, PassageView
from curator.recall.scope import Visibility
from curator.store import projects
from pipelines.resharing import pass_on

_MOST_SHOWN = 30


@click.command("forget", cls=Command)
@click.argument("refs", nargs=-1)
@click.option("--query", metavar="WORDS", help="Those that hold all of these words.")
@click.option("--session", metavar="ID", help="Those that came from this session alone.")
@click.option("--run", metavar="RUN", help="Those that this run added. `byheart log` lists the runs.")
@click.option("--since", metavar="WHEN", help="Those first said since a date, or an age such as 7d.")
@click.option("--all", "everything", is_flag=True, help="All of the project's memories.")
@options.project_option
@options.all_projects_option
@click.option("--erase", is_flag=True, help="Remove the words from the disk for good. A REF may be a passage's id.")
@options.dry_run_option
@options.yes_option
def forget_command(
    refs: tuple[str, ...],
    everything: bool,
    project: str | None,
    all_projects: bool,
    erase: bool,
    dry_run: bool,
    yes: bool,
    **conditions: str | None,
) -> None:
    """Forget memories. They stay gone unless you say them anew."""
    is_a_selection = any(value is not None for value in conditions.values())
    if bool(refs) + everything + is_a_selection != 1:
        raise BadUsage(
            "forget needs either references, or --all, or any of --query, --session, --run and --since.",
            "For example: byheart forget 3fa1c2e9",
        )
    parts = options.open_parts() if dry_run else options.open_in_step()
    state, passages, session = parts.store.read(), [], None
    if refs:
        named = [lookup.memory_or_passage(parts.store, parts.indexes, ref) for ref in dict.fromkeys(refs)]
        memories, passages = [m for m in named if isinstance(m, Memory)], [p for p in named if isinstance(p, Passage)]
    elif everything:
        if all_projects:
            raise BadUsage("--all is for one project.", "Name it with --project.")
        owner = projects.existing(state, project) if project else projects.choose(state, None, options.here().folder)
        memories = [memory for memory in state.memories_of(owner.name) if memory.live or erase]
    else:
        memories, passages, session = _selected(parts, project, all_projects, erase=erase, **conditions)

    if not (memories or passages or session):
        show([], lambda _: ["Nothing matches."])
    elif erase:
        _erase(parts, Target([memory.id for memory in memories], passages, session), dry_run=dry_run, yes=yes)
    elif passages:
        raise BadUsage(f"{passages[0].id[:8]} is a passage of the archive.", "Add --erase to remove it for good.")
    elif dry_run:
        _show(memories, [], f"Dry run: this would forget {plural(len(memories), 'memory')}.")
    else:
        if not (refs or yes):
            aside(_listed(memories))
            options.confirm(f"Forget: {plural(len(memories), 'memory')}.")
        _show(correcting.forget(parts.store, [memory.id for memory in memories]), [], "`byheart undo` takes it back.")


def _selected(
    parts: Parts,
    project: str | None,
    all_projects: bool,
    *,
    erase: bool,
    query: str | None = None,
    session: str | None = None,
    run: str | None = None,
    since: str | None = None,
) -> tuple[list[Memory], list[Passage], str | None]:
    """With the session to erase whole, if any. It, or a run, is looked for in every project unless one is named."""
    state = parts.store.read()
    moment: datetime | None = None if since is None else parse_moment(since, parts.store.clock())
    selection = Selection(
        query=None if query is None else parse(query),
        session=None if session is None else lookup.session_id(state, session),
        work=None if run is None else work_of(parts.store, run),
        since=moment,
    )
    everywhere = all_projects or (project is None and bool(session or run))
    visible = Visibility.of(state, options.here(project and projects.existing(state, project).name, everywhere))
    owned = (
        m for m in visible.memories(state) if everywhere or m.project == visible.project or not (m.project or project)
    )
    found = [memory for memory in selection.among(owned) if memory.live or visible.holds(memory) or erase]
    if spared := [memory.id[:8] for memory in found if memory.protected]:
        notice(f"Pinned, shared or a rule, so left unless you name it: {' '.join(spared)}")
    whole = selection.session if erase and selection == Selection(session=selection.session) else None
    passages = parts.indexes.archive.where(lambda col, lit: col("session") == lit(whole)) if whole else []
    passages = [passage for passage in passages if everywhere or passage.project == visible.project]
    return [memory for memory in found if not memory.protected], passages, whole if everywhere else None


def _erase(parts: Parts, target: Target, *, dry_run: bool, yes: bool) -> None:
    traces, passages = erasing.traces_of(parts.store, target), target.passages
    repeats = len(traces.echoes) + len(traces.copies)
    amount = f"{plural(len(traces.memories), 'memory')} and {plural(len(traces.passages), 'passage')}"
    if dry_run:
        _show(traces.memories, passages, f"Dry run: this would erase {amount}.")
        aside([*_copy_lines(traces), *_other_lines(traces)])
        return
    if not yes:
        aside(_listed([*traces.memories, *traces.passages]))
        options.confirm(f"Erase for good: {amount}.")
    aside(_copy_lines(traces))
    copies = bool(repeats) and (yes or click.confirm("Erase the words there too?", default=True, err=True))
    before = parts.store.read()
    stones = erasing.erase(parts.store, target, copies=copies)
    pass_on(parts.store, before, (key for key, memory in before[Memory].items() if memory.shared_file), notice)
    also = f", and the words in {plural(repeats, 'other place')}" if copies else ""
    _show(stones, [replace(passage, text=ERASED) for passage in passages], f"Erased {amount}{also}.")
    aside(_other_lines(traces))
    if any((folder := parts.home.replaced).glob("*")):
        notice(f"The old stores in {folder}, from a restore or a repair, may still hold the words.")
        if not yes and click.confirm("Delete them?", err=True):
            shutil.rmtree(folder)


def _show(memories: Sequence[Memory], passages: Sequence[Passage], ending: str) -> None:
    views = [MemoryView.of(memory) for memory in memories]
    lines = [*(cards(views, "") if views else ()), *_listed(passages), ending]
    show([*views, *map(PassageView.of, passages)], lambda _: lines)


def _copy_lines(traces: Traces) -> list[str]:
    places = [*traces.echoes, *traces.copies]
    return ["These repeat the words:", *_listed(places)] if places else []


def _other_lines(traces: Traces) -> list[str]:
    heading = "These may hold the words too, and stay unless you erase them by their ids or with --session:"
    return [heading, *_listed(traces.others)] if traces.others else []


def _listed(places: Sequence[Memory | Passage | Handoff | Session | Recap]) -> Iterator[str]:
    for place in places[:_MOST_SHOWN]:
        if isinstance(place, Memory):
            yield from cards([MemoryView.of(place)], "")
        elif isinstance(place, Passage):
            yield passage_heading(PassageView.of(place))
            yield f"  {shorten(one_line(place.text), 100)}"
        elif isinstance(place, Handoff):
            yield f"handoff {place.version} of {place.project}"
        else:
            yield f"the notes of session {place.key}"
    if len(places) > _MOST_SHOWN:
        yield f"and {len(places) - _MOST_SHOWN:,} more"
