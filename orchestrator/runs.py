"""This machine's record of each issue's run, for `agent-status` and for resuming. GitHub holds the truth."""

from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path

import msgspec

from curator.files import write_atomically
from curator.home import Home
from curator.language.redaction import redact
from curator.store.locks import Busy, locked

UNDER_WAY = ("starting", "agent", "gate", "publishing")
_RECORDS = "orchestrator/*/*/runs/*.json"


class RunRecord(msgspec.Struct):
    """`state` is one of UNDER_WAY, or review, merged, closed, parked, waiting, stopped, failed or interrupted."""

    repo: str
    issue: int
    updated_at: datetime
    state: str = "starting"
    title: str = ""
    attempts: int = 0
    cost_usd: float = 0.0
    pull_request: str | None = None
    reason: str = ""
    log: str = ""
    failures: int = 0
    # Of the round under way, so that a restart neither repeats a finished attempt nor gets a new allowance.
    round_attempts: int = 0
    round_cost_usd: float = 0.0
    awaits_gate: bool = False
    summary: str = ""
    sessions: list[str] = []
    # `cost_usd` by the local day on which it was spent.
    spent: dict[date, float] = {}

    def end_round(self) -> None:
        self.round_attempts = self.failures = 0
        self.round_cost_usd, self.awaits_gate, self.sessions = 0, False, []


def folder_of(home: Home, repo: str) -> Path:
    return home.root / "orchestrator" / repo.lower()


def lock_of(home: Home, repo: str, issue: int) -> Path:
    return folder_of(home, repo) / "runs" / f"{issue}.lock"


def load(home: Home, repo: str, issue: int, now: datetime) -> RunRecord:
    path = lock_of(home, repo, issue).with_suffix(".json")
    return _read(path) or RunRecord(repo, issue, now, log=str(path.with_suffix(".log")))


def save(home: Home, record: RunRecord) -> None:
    _book_cost(record)
    write_atomically(
        lock_of(home, record.repo, record.issue).with_suffix(".json"), msgspec.json.encode(record), durable=False
    )


def report(home: Home, record: RunRecord, now: datetime, *, state: str, reason: str) -> None:
    record.state, record.reason, record.updated_at = state, redact(reason), now
    save(home, record)


def every_run(home: Home) -> list[RunRecord]:
    """Latest first."""
    records = [record for path in home.root.glob(_RECORDS) if (record := _as_it_stands(path))]
    return sorted(records, key=lambda record: record.updated_at, reverse=True)


def log_tail(record: RunRecord, size: int = 20_000) -> str:
    with suppress(OSError), open(record.log, "rb") as file:
        if file.seek(max(0, file.seek(0, 2) - size)):
            file.readline()
        return file.read().decode(errors="replace")
    return ""


def spent_on(home: Home, day: date) -> float:
    midnight = datetime.combine(day, time()).timestamp()
    recent = (path for path in home.root.glob(_RECORDS) if path.stat().st_mtime >= midnight)
    return sum(record.spent.get(day, 0.0) for path in recent if (record := _read(path)))


def _as_it_stands(path: Path) -> RunRecord | None:
    if (record := _read(path)) and record.state in UNDER_WAY:
        with suppress(Busy), locked(path.with_suffix(".lock"), 0):
            if (record := _read(path)) and record.state in UNDER_WAY:  # It may have ended just now.
                record.state = "interrupted"
    return record


def _book_cost(record: RunRecord) -> None:
    day = record.updated_at.astimezone().date()
    if (new := record.cost_usd - sum(record.spent.values())) > 1e-9:
        record.spent[day] = record.spent.get(day, 0.0) + new


def _read(path: Path) -> RunRecord | None:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=RunRecord)
    except (OSError, msgspec.DecodeError):
        return None
    _book_cost(record)  # An earlier release kept only the sum.
    return record
