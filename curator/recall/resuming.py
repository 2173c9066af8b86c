"""Where the work stands: the handoff and the last session here, and a line on the other branches and worktrees."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from curator.clock import ago
from curator.language.text import one_line, shorten
from curator.model import Handoff
from curator.model.workplace import Workplace
from curator.recall import handoffs
from curator.recall.sessions import SessionView, sessions_of
from curator.recall.workplaces import Here
from curator.store.state import State

# Where work is older than this, it has moved on.
_LASTS = timedelta(days=30)
_OTHERS_NAMED = 3
_LONGEST_TOPIC = 50
_ASKS_WHERE = re.compile(
    r"\bwhere (?:were we|was i|are we at)\b(?! (?:\w+ing|supposed|meant)\b)"
    r"|\bwhere (?:did |had |have )?(?:we|i|you) (?:(?:leave|left) off|(?:stop|stopped|get to)\s*(?:[?.!]|$))"
    r"|\bwhat (?:were we|was i) (?:working on|doing\s*(?:[?.!]|$|here|last|yesterday))",
    re.I,
)


class _Work(NamedTuple):
    at: datetime
    place: Workplace
    topic: str
    is_session: bool


@dataclass(frozen=True)
class Resumption:
    here: Here
    now: datetime
    note: Handoff | None
    last: SessionView | None
    # Latest first, one for each other branch or worktree.
    others: list[_Work]

    def lines(self, *, in_full: bool = False) -> list[tuple[str, str]]:
        """Each with its heading. Unless `in_full`, without a session that is old or that the handoff came after."""
        note, last, lines = self.note, self.last, []
        if note:
            heading = f"Handoff ({self.whence(note.place, note.at)}):"
            lines += [(heading, f"{name}: {text}") for name, text in note.sections.items()]
        if last and (in_full or self._is_news(last)):
            heading = f"Last session ({last.agent}, {self.whence(last.place, last.last_active)}):"
            texts = (*last.working_state.split("\n"), last.summary and f"Summary: {last.summary}")
            lines += [(heading, text) for text in texts if text]
        return lines

    def whence(self, place: Workplace, at: datetime) -> str:
        """Its branch and its age, and that it is not this branch's own if it is not."""
        told = self._dated(place, at)
        return told if self.here.owns(place) or not place.is_known else f"{told}; you are on {self.here.place.name}"

    @property
    def elsewhere(self) -> str:
        """Empty if there is no other work. What is still open comes first."""
        ordered = sorted(self.others, key=lambda work: bool(self.here.fate(work.place, work.at)))
        named = [
            f"{shorten(one_line(work.topic), _LONGEST_TOPIC)} ({self._dated(work.place, work.at)})"
            for work in ordered[:_OTHERS_NAMED]
        ]
        if len(ordered) > len(named):
            named.append(f"and {len(ordered) - len(named)} more")
        if not named:
            return ""
        nothing = "" if self.note or self.last else f"Nothing yet on {self.here.place.name}. "
        return f"{nothing}Elsewhere: {'; '.join(named)}"

    def _dated(self, place: Workplace, at: datetime) -> str:
        name = place.name or ("no branch" if self.here.place.is_known else "")
        return ", ".join(filter(None, (name, self.here.fate(place, at), ago(at, self.now))))

    def _is_news(self, last: SessionView) -> bool:
        return self.now - last.last_active < _LASTS and not (self.note and self.note.at > last.last_active)


def resumption(state: State, here: Here, now: datetime, *, but: str | None = None) -> Resumption:
    """`but` is the session that asks."""
    sessions = [s for s in sessions_of(state, here.project) if s.id != but and (s.summary or s.working_state)]
    sessions = [s for s in sessions if not (here.owns(s.place) and here.is_bygone(s.place, s.last_active))]
    note, last = handoffs.current(state, here), _last(sessions, here)
    shown = [found.place for found in (note, last) if found]
    work = [_Work(s.last_active, s.place, s.intent or s.summary, True) for s in sessions if s is not last]
    work += [_Work(h.at, h.place, _topic(h), False) for h in handoffs.versions(state, here.project) if h is not note]
    recent = sorted((w for w in work if now - w.at < _LASTS and not here.is_bygone(w.place, w.at)), reverse=True)
    latest: dict[str, _Work] = {}
    for one in recent:
        latest.setdefault(one.place.name, one)
    others = [one for one in latest.values() if one.topic and _is_other(one, here, shown=shown, note=note)]
    return Resumption(here, now, note, last, others)


def asks_where(prompt: str) -> bool:
    """Such as "where were we?"."""
    return bool(_ASKS_WHERE.search(prompt[:300]))


def _last(sessions: list[SessionView], here: Here) -> SessionView | None:
    """This branch's, or else this checkout's. The trunk also takes over from a branch that has ended here."""

    def is_own(session: SessionView) -> bool:
        if here.owns(session.place):
            return not here.is_twin(session.place)
        is_heir = here.is_trunk and here.shares_checkout(session.place)
        return is_heir and bool(here.fate(session.place, session.last_active))

    return next(filter(is_own, sessions), None) or next((s for s in sessions if here.is_near(s.place)), None)


def _is_other(work: _Work, here: Here, *, shown: list[Workplace], note: Handoff | None) -> bool:
    if not work.place.is_known:
        return not here.owns(work.place) and note is not None and note.place.is_known and work.at > note.at
    if not here.place.is_known:
        return all(work.place.name != place.name for place in shown)
    return not here.owns(work.place) and not (work.place in shown and work.is_session)


def _topic(note: Handoff) -> str:
    text = note.sections.get("goal") or next(iter(note.sections.values()), "")
    return text and f"handoff: {text}"
