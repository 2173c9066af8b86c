"""Why no run may start now: a person's pause, the agent's usage limit, or the day's budget. It outlasts a restart."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from enum import StrEnum
from pathlib import Path

import msgspec

from curator.config import OrchestratorConfig
from curator.files import write_atomically
from curator.home import Home
from curator.language.redaction import redact
from curator.language.text import digest, one_line, shorten
from orchestrator import runs
from orchestrator.endings import UsageLimit

# When the agent names no time, or one that has passed. A try that meets the limit again costs nothing.
_UNKNOWN_RESET = timedelta(minutes=15)
_LATE_RESET = timedelta(minutes=1)


class Cause(StrEnum):
    PERSON = "person"
    USAGE_LIMIT = "usage_limit"
    BUDGET = "budget"


class Pause(msgspec.Struct, frozen=True):
    """An empty `repo` or `agent` is every one. With `stops_agents`, the runs under way end too."""

    cause: Cause
    reason: str
    until: datetime | None = None
    repo: str = ""
    agent: str = ""
    stops_agents: bool = False

    def told(self, now: datetime) -> str:
        which = f"The queue of {self.repo}" if self.repo else "The queue"
        if self.until is None:
            return f"{which} is paused until `byheart agent-resume`. {self.reason}".strip()
        until = self.until.astimezone()
        day = "" if until.date() == now.astimezone().date() else f"{until:%Y-%m-%d} "
        return f"{which} is paused until {day}{until:%H:%M %Z}. {self.reason}".strip()


def begin(home: Home, pause: Pause) -> Pause:
    write_atomically(_path(home, pause), msgspec.json.encode(pause))
    return pause


def for_usage_limit(home: Home, config: OrchestratorConfig, limit: UsageLimit, now: datetime) -> Pause:
    until = limit.resets_at or now + _UNKNOWN_RESET
    reason = f"{limit.what}: {shorten(one_line(redact(limit.said)), 200)}"
    return begin(
        home, Pause(Cause.USAGE_LIMIT, reason, until if until > now else now + _LATE_RESET, agent=config.agent)
    )


def end(home: Home, repo: str | None, now: datetime) -> list[Pause]:
    """That repository's own pause, or every pause but the budget's. Returns those that were in force."""
    ended = [pause for pause in _kept(home) if repo is None or pause.repo.lower() == repo.lower()]
    for pause in ended:
        _path(home, pause).unlink(missing_ok=True)
    return [pause for pause in ended if pause.until is None or pause.until > now]


def in_force(home: Home, config: OrchestratorConfig, repo: str | None, now: datetime) -> list[Pause]:
    """For that repository, or for any. The one that lasts longest is first."""
    found = [
        pause
        for pause in _kept(home)
        if (pause.until is None or pause.until > now)
        and (repo is None or pause.repo.lower() in ("", repo.lower()))
        and pause.agent in ("", config.agent)
    ]
    if spent := over_budget(home, config, now):
        found.append(spent)
    return sorted(found, key=lambda pause: (pause.until is None, pause.until or now), reverse=True)


def over_budget(home: Home, config: OrchestratorConfig, now: datetime) -> Pause | None:
    today = now.astimezone().date()
    if not config.daily_usd or runs.spent_on(home, today) < config.daily_usd:
        return None
    midnight = datetime.combine(today + timedelta(days=1), time()).astimezone()
    return Pause(Cause.BUDGET, f"The daily budget of ${config.daily_usd:.2f} is spent.", midnight)


def _kept(home: Home) -> Iterator[Pause]:
    for path in home.root.glob("orchestrator/.pauses/*.json"):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            yield msgspec.json.decode(path.read_bytes(), type=Pause)


def _path(home: Home, pause: Pause) -> Path:
    return home.root / "orchestrator/.pauses" / f"{digest(pause.cause, pause.repo.lower(), pause.agent)}.json"
