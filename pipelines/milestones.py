"""Acting on the starts, stops and ends that the hooks have noted."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from curator.config import Config
from curator.home import Home
from curator.index.indexes import Indexes
from curator.judge.choose import is_paid
from curator.lifecycle import privacy
from curator.lifecycle.sessions import waiting_transfer
from curator.log import Log
from curator.model import Action, Change, Run, Session, SessionStatus
from curator.recall import injections
from curator.recall.workplaces import Here, workplace_at
from curator.store import projects
from curator.store.state import State
from curator.store.store import Store
from pipelines.curate.curate import curate
from pipelines.curate.report import Options
from pipelines.imports import agent_notes
from pipelines.readers import discovery
from pipelines.upkeep import follow

# A paid judge waits for a session to pause this long, so that it is called once and not after every reply.
SETTLE_SECONDS = 600
# The agent's last reply reaches its transcript a little after Stop, and events come in bursts.
QUIET_SECONDS = 1.5
_LONGEST_DELAY = 20

Variables = tuple[tuple[str, str], ...]


class Milestone(msgspec.Struct, frozen=True):
    """`variables` are those of the hook's that say where transcripts are and who judges them."""

    event: str
    agent: str
    session: str
    cwd: str = ""
    transcript: str = ""
    at: datetime | None = None
    variables: Variables | None = None


@dataclass(frozen=True)
class Group:
    """The files of the milestones that have the same variables, oldest first."""

    variables: Variables | None
    files: Sequence[Path]

    def dismiss(self) -> None:
        for file in self.files:
            file.unlink(missing_ok=True)


@dataclass(frozen=True)
class News:
    """The transcripts that an environment leads to. A paid judge is still waiting for the `unsettled`."""

    environment: Mapping[str, str]
    ready: Sequence[discovery.Transcript]
    unsettled: Sequence[discovery.Transcript]
    look_again: Callable[[], Sequence[discovery.Transcript]]
    only_replies: bool


def waiting(home: Home) -> list[Path]:
    return sorted((home.run / "milestones").glob("*.json"))


def once_quiet(home: Home, sleep: Callable[[float], object]) -> list[Path]:
    """Those that wait, when no more have come for a moment."""
    give_up = time.monotonic() + _LONGEST_DELAY
    while True:
        before = waiting(home)
        sleep(QUIET_SECONDS)
        if (now := waiting(home)) == before or time.monotonic() > give_up:
            return now


def grouped(files: Sequence[Path]) -> list[Group]:
    groups: dict[Variables | None, list[Path]] = {}
    for file in files:
        milestone = _read(file)
        groups.setdefault(milestone.variables if milestone else None, []).append(file)
    return [Group(variables, own) for variables, own in groups.items()]


def notice(store: Store, config: Config, files: Sequence[Path], environment: Mapping[str, str]) -> News:
    """Track the sessions, follow their repositories, and find the transcripts, whichever session they are of."""
    milestones = track(store, config, files)
    for folder in {milestone.cwd for milestone in milestones if milestone.cwd}:
        follow(store, config, folder)

    def look() -> tuple[list[discovery.Transcript], list[discovery.Transcript]]:
        paths = {milestone.transcript for milestone in milestones if os.path.isfile(milestone.transcript)}
        found = [*discovery.discover(environment), *discovery.named(map(Path, sorted(paths)))]
        unsettled = _unsettled(milestones, found) if is_paid(config.judge.name) else []
        held = {transcript.path for transcript in unsettled}
        return [transcript for transcript in found if transcript.path not in held], unsettled

    return News(environment, *look(), lambda: look()[0], all(milestone.event == "Stop" for milestone in milestones))


def catch_up(store: Store, indexes: Indexes, config: Config, *, news: News) -> bool:
    """Curate all that is ready, and the agents' notes. Says whether it read a transcript. It does not consolidate."""
    options = Options(look_again=news.look_again, consolidates=False)
    report = curate(store, indexes, config, transcripts=news.ready, options=options)
    notes = agent_notes.take_in(store, indexes, config, news.environment)
    for warning in notes.warnings if notes else ():
        Log(store.home).warning("reading the agents' notes", cause=warning)
    injections.expire(store.home)
    return report.files > 0


def _unsettled(milestones: Sequence[Milestone], found: Sequence[discovery.Transcript]) -> list[discovery.Transcript]:
    closed = {m.session for m in milestones if m.event in ("SessionEnd", "PreCompact") and m.session}
    done = {os.path.realpath(m.transcript) for m in milestones if m.session in closed}
    settled = (time.time() - SETTLE_SECONDS) * 1e9
    return [t for t in found if not (t.modified < settled or t.path in done or any(s in t.path for s in closed))]


def _read(file: Path) -> Milestone | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        at = datetime.fromtimestamp(int(file.name.partition("-")[0]) / 1e9, UTC)
        return replace(msgspec.json.decode(file.read_bytes(), type=Milestone), at=at)
    return None


def track(store: Store, config: Config, files: Sequence[Path]) -> list[Milestone]:
    """Bring the sessions up to date. Doing it twice for the same files changes nothing."""
    milestones = [milestone for file in files if (milestone := _read(file))]
    kept = [
        milestone
        for milestone in milestones
        if milestone.session and milestone.cwd
        if not (
            privacy.is_off_record(store.read(), store.home, milestone.session)
            or privacy.is_excluded(config.privacy, milestone.cwd)
        )
    ]
    run = Run.new("hook")
    if _changes(store.read(), kept, run):
        store.commit(run, lambda state: _changes(state, kept, run))
    return milestones


def _changes(state: State, milestones: Sequence[Milestone], run: Run) -> list[Change]:
    changes: list[Change] = []
    for milestone in milestones:
        if milestone.at and (step := _step(state, milestone, milestone.at)):
            state = state.supposing(run, step, milestone.at)
            changes += step
    return changes


def _step(state: State, milestone: Milestone, at: datetime) -> list[Change]:
    before = state[Session].get(milestone.session)
    if before and at <= (before.ended_at or before.started_at):
        return []
    project = projects.choose(state, None, milestone.cwd)
    here = Here(project.name, workplace_at(milestone.cwd))
    session = before or Session(
        milestone.session, milestone.agent, project.name, at, parent=waiting_transfer(state, here)
    )
    # Switching branches and then closing an idle session does not move its work.
    has_worked = milestone.event == "Stop" and session.project == project.name
    if here.place.is_known and (before is None or has_worked):
        session = replace(session, branch=here.place.branch, checkout=here.place.checkout)
    if milestone.event == "SessionEnd" and session.status is SessionStatus.ACTIVE:
        session = replace(session, status=SessionStatus.ENDED, ended_at=at)
    elif milestone.event == "SessionStart" and session.status is SessionStatus.ENDED:
        session = replace(session, status=SessionStatus.ACTIVE)
    return [] if session == before else [*projects.enrol(state, project), Change(session, Action(session.status))]
