"""Which project each turn belongs to, and when it was said."""

import os
from collections.abc import Iterator
from datetime import timedelta
from itertools import compress, groupby
from pathlib import Path

from msgspec.structs import replace

from curator.config import PrivacyConfig
from curator.lifecycle import privacy
from curator.model import Project, Run, Session, Source, Speaker
from curator.model.turns import Excerpt, Turn
from curator.repository import find_repository
from curator.store import projects
from curator.store.finding import erased_sources
from curator.store.state import State
from curator.store.store import Store
from pipelines.curate.stretches import Stretch

# Two machines' clocks may differ by this much without either being wrong.
_CLOCK_SLACK = timedelta(minutes=10)


class Placing:
    """Cuts stretches into excerpts of one project each, and makes new projects known.

    What is off the record is left out.
    """

    def __init__(self, store: Store, config: PrivacyConfig, run: Run, *, project: str | None) -> None:
        self._store = store
        self._config = config
        self._run = run
        self._forced = project
        self._names: dict[tuple[str, str], str] = {}

    def excerpts(self, stretch: Stretch, origin: str) -> Iterator[Excerpt]:
        turns, start, source = self._dated(stretch.turns), stretch.start, stretch.source
        if self._is_off_record(turns, source):
            return
        hidden = {cwd for cwd in {turn.cwd for turn in turns} if privacy.is_excluded(self._config, cwd)}
        if (erased := erased_sources(self._store.read())) or hidden:
            allowed = [turn.cwd not in hidden and turn.id not in erased for turn in turns]
            start, turns = sum(allowed[:start]), tuple(compress(turns, allowed))
        home = next((turn.cwd for turn in turns if turn.cwd), "") or str(Path(origin).parent)
        firsts = {turn.cwd: turn for turn in reversed(turns[start:])}
        names = {cwd: stretch.project or self._project(turn, home, source) for cwd, turn in reversed(firsts.items())}
        for name, group in groupby(turns[start:], lambda turn: names[turn.cwd]):
            end = start + len(list(group))
            yield Excerpt(turns[:end], start, name, source, origin)
            start = end

    def _dated(self, turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
        """A stamp from the future would outrank all that is said until then."""
        now = self._store.clock()
        latest = now + _CLOCK_SLACK
        return tuple(replace(turn, at=now, undated=True) if turn.at > latest else turn for turn in turns)

    def _is_off_record(self, turns: tuple[Turn, ...], source: Source) -> bool:
        store, config = self._store, self._config
        asks = any(privacy.asks_for_privacy(config, turn.text) for turn in turns if turn.speaker is Speaker.PERSON)
        if not (asks or privacy.is_off_record(store.read(), store.home, source.session)):
            return False
        privacy.commit_off_record(store, self._run, [source.session] if source.session else [])
        return True

    def _project(self, turn: Turn, home: str, source: Source) -> str:
        # An agent that changes into a subfolder, or to a scratch folder, is still at work on the same project.
        folder = (
            turn.cwd if Path(turn.cwd).is_absolute() and turn.cwd != home and find_repository(Path(turn.cwd)) else home
        )

        def located(state: State) -> Project:
            if self._forced is not None:
                return projects.named(state, self._forced)
            # A hook may have seen the session while its folder was still there.
            session = None if os.path.exists(folder) else state[Session].get(source.session or "")
            seen = state[Project].get(session.project or "") if session else None
            return seen or projects.locate(state[Project], folder, remote=turn.remote, branch=turn.branch)

        if (folder, turn.remote) not in self._names:
            if projects.enrol(self._store.read(), located(self._store.read())):
                self._store.commit(self._run, lambda state: projects.enrol(state, located(state)))
            self._names[folder, turn.remote] = located(self._store.read()).name
        return self._names[folder, turn.remote]
