"""How the last run ended. It is a file of its own, because a broken store cannot record that it is broken."""

from contextlib import suppress
from datetime import datetime

import msgspec

from curator.clock import now
from curator.errors import CapReached
from curator.files import write_atomically
from curator.home import Home
from curator.language.redaction import redact
from curator.language.text import digest, one_line, printable, shorten
from curator.log import Log
from curator.store.store import Store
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


def record_outcome(store: Store, report: Report, capped: CapReached | None = None, *, judged: bool = True) -> None:
    """A run that met the cap before it had `judged` anything is no success, and does not clear an earlier failure."""
    if report.errors:
        Log(store.home).warning("curation failed", run=report.run, cause=report.errors[0])
        record_failure(store.home, report.errors[0])
    elif capped and not judged:
        before = last_outcome(store.home) or Outcome(store.clock(), None)
        _write(store.home, msgspec.structs.replace(before, at=store.clock(), capped=str(capped)))
    else:
        _write(store.home, Outcome(store.clock(), store.clock(), None, str(capped) if capped else None))


def record_failure(home: Home, error: str) -> None:
    before = last_outcome(home) or Outcome(now(), None)
    _write(home, Outcome(now(), before.last_success, redact(error), None, before.failures + 1))


def untold_trouble(home: Home) -> str | None:
    """One line, once for each spell of failures and once for each day on which the cap is hit."""
    outcome = last_outcome(home) or Outcome(now(), None)
    if error := _write_error(home) or outcome.error:
        spell = f"failing since {outcome.last_success}"
        line = f"capture is failing. {shorten(error, 200)} See `byheart doctor`."
    elif outcome.capped:
        spell, line = f"capped on {outcome.at.date()}", outcome.capped
    else:
        return None
    told = home.run / f"told-{digest(spell)}"  # Empty, since on a full disk only its name can be written.
    if told.exists():
        return None
    with suppress(OSError):
        for earlier in home.run.glob("told*"):
            earlier.unlink()
        told.touch()
    return printable(one_line(line))


def _write_error(home: Home) -> str | None:
    """On a full disk no run can record that it failed."""
    try:
        if home.run.exists():
            write_atomically(home.run / "probe", b"\n", durable=False)
    except OSError as error:
        return f"{home.root} cannot be written: {error.strerror}."
    return None


def _write(home: Home, outcome: Outcome) -> None:
    with suppress(OSError):
        write_atomically(home.run / "outcome.json", msgspec.json.encode(outcome), durable=False)
