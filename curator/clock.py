"""Times. All are aware and in UTC."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from curator.errors import BadUsage

Clock = Callable[[], datetime]

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def now() -> datetime:
    return datetime.now(UTC)


def in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


def parse_moment(text: str, present: datetime, *, end_of_day: bool = False) -> datetime:
    """A date, a time or an age such as `7d`. A bare date is its first moment, or its last."""
    text = text.strip()
    try:
        if age := re.fullmatch(r"(\d+) ?([mhdw])[a-z]*", text.lower().replace("month", "?")):
            return present - timedelta(**{_UNITS[age[2]]: int(age[1])})
        if (back := {"today": 0, "yesterday": 1}.get(text.lower())) is not None:
            text = (present - timedelta(days=back)).date().isoformat()
        moment = in_utc(datetime.fromisoformat(text.replace("/", "-").upper()))
        return moment + timedelta(days=1, microseconds=-1) if end_of_day and len(text) <= 10 else moment
    except (ValueError, OverflowError):
        raise BadUsage(f"{text!r} is not a time.", "Use a date such as 2026-03-31, or an age such as 7d.") from None


def ago(moment: datetime, present: datetime) -> str:
    seconds = (present - moment).total_seconds()
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit} ago"
    return "just now"
