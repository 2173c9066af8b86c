"""Acting on the starts, stops and ends that the hooks have noted."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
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
from curator.model import Action, Change, Entry, Run, Session, SessionStatus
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


class Milestone(msgspec.Struct, frozen=True):
    event: str
    agent: str
    session: str
    cwd: str = ""
    transcript: str = ""
    at: datetime | None = None


def waiting(home: Home) -> list[Path]:
    return sorted((home.run / "milestones").glob("*.json"))


def catch_up(store: Store, indexes: Indexes, config: Config, *, files: Sequence[Path]) -> None:
    """Track the sessions, then curate all that is new, whichever session it came from, and the agents' notes."""
    milestones = track(store, config, files)
    ready = partial(_ready, milestones, paid=is_paid(config.judge.name))
    for folder in {milestone.cwd for milestone in milestones if milestone.cwd}:
        follow(store, config, folder)
    curate(store, indexes, config, transcripts=ready(), options=Options(look_again=ready))
    notes = agent_notes.take_in(store, indexes, config)
    for warning in notes.warnings if notes else ():
        Log(store.home).warning("reading the agents' notes", cause=warning)
    injections.expire(store.home)


def _ready(milestones: Sequence[Milestone], *, paid: bool) -> list[discovery.Transcript]:
    paths = {milestone.transcript for milestone in milestones if os.path.isfile(milestone.transcript)}
    transcripts = [*discovery.discover(), *discovery.named(map(Path, sorted(paths)))]
    if not paid:
        return transcripts
    closed = {m.session for m in milestones if m.event in ("SessionEnd", "PreCompact") and m.session}
    done = {os.path.realpath(m.transcript) for m in milestones if m.session in closed}
    settled = (time.time() - SETTLE_SECONDS) * 1e9
    return [t for t in transcripts if t.modified < settled or t.path in done or any(s in t.path for s in closed)]


def track(store: Store, config: Config, files: Sequence[Path]) -> list[Milestone]:
    """Bring the sessions up to date. Doing it twice for the same files changes nothing."""
    milestones = []
    for file in files:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            at = datetime.fromtimestamp(int(file.name.partition("-")[0]) / 1e9, UTC)
            milestones.append(replace(msgspec.json.decode(file.read_bytes(), type=Milestone), at=at))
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
            state = state.apply([Entry(state.seq + 1, milestone.at, run, tuple(step))])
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
