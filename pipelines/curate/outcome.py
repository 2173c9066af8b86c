"""How the last run ended. It is a file of its own, because a broken store cannot record that it is broken."""

from contextlib import suppress
from datetime import datetime

import msgspec

from curator.curator import Curator
from curator.errors import CapReached
from curator.files import write_atomically
from curator.home import Home
from pipelines.curate.report import Report


class Outcome(msgspec.Struct, frozen=True):
    at: datetime
    last_success: datetime | None
    error: str | None = None
    capped: str | None = None
    failures: int = 0


def last_outcome(home: Home) -> Outcome | None:
    try:
        return msgspec.json.decode((home.run / "outcome.json").read_bytes(), type=Outcome)
    except (OSError, msgspec.DecodeError):
        return None


def record_outcome(curator: Curator, report: Report, capped: CapReached | None = None) -> None:
    now, before = curator.clock(), last_outcome(curator.home)
    if report.errors:
        curator.log.warning("curation failed", run=report.run, cause=report.errors[0])
        outcome = Outcome(
            now, before.last_success if before else None, report.errors[0], None, before.failures + 1 if before else 1
        )
    else:
        outcome = Outcome(now, now, None, str(capped) if capped else None)
    with suppress(OSError):
        write_atomically(curator.home.run / "outcome.json", msgspec.json.encode(outcome), durable=False)
