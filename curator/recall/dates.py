"""The span of time that a question names, if it names one."""

import re
from calendar import month_name, monthrange
from datetime import UTC, datetime, timedelta

_MONTHS = {name.lower(): number for number, name in enumerate(month_name) if name}
_DAY = r"(\d{1,2})(?:st|nd|rd|th)?\b"
_NAMED = re.compile(rf"(?:\b{_DAY}(?: of)? )?\b({'|'.join(_MONTHS)})\b(?: {_DAY})?(?:,? ?(\d{{4}}))?", re.I)
_ISO = re.compile(r"\b(\d{4})-(\d\d)(?:-(\d\d))?\b")
# How many days back each begins and ends. People are loose with these, so the spans are wide.
_RELATIVE = {
    "today": (1, 0),
    "yesterday": (2, 0),
    "this week": (7, 0),
    "last week": (14, 3),
    "this month": (31, 0),
    "last month": (62, 14),
}
# People tell of a thing in the days after it happened.
_AFTERMATH = timedelta(days=8)


def nearness(question: str, said_at: list[datetime], now: datetime) -> list[float]:
    """For each time, 1 within what the question names, 1.5 if that is a single day, less just after it, else 0."""
    spans = {year: _span(question, year, now) for year in {moment.year for moment in said_at}}
    found = []
    for moment in said_at:
        start, end = spans[moment.year] or (now, now - _AFTERMATH)
        weight = 1.5 if end - start <= timedelta(days=1) else 1.0
        found.append(weight if start <= moment < end else 0.55 * weight if start <= moment < end + _AFTERMATH else 0.0)
    return found


def named_span(question: str, now: datetime) -> tuple[datetime, datetime] | None:
    """With the days after it. A month without a year is the latest such month."""
    span = _span(question, now.year, now)
    if span and span[0] > now:
        span = _span(question, now.year - 1, now)
    return (span[0], min(span[1], now) + _AFTERMATH) if span else None


def undated(question: str) -> str:
    for pattern in (_ISO, _NAMED, "|".join(_RELATIVE)):
        question = re.sub(pattern, " ", question)
    return question


def _span(question: str, usual_year: int, now: datetime) -> tuple[datetime, datetime] | None:
    for words, (start, end) in _RELATIVE.items():
        if words in question.lower():
            return now - timedelta(days=start), now - timedelta(days=end)
    if found := _ISO.search(question):
        year, month, day = int(found[1]), int(found[2]), found[3]
    elif found := next((f for f in _NAMED.finditer(question) if f[2] != "may" and (f.start() or f[2] != "May")), None):
        year, month, day = int(found[4] or usual_year), _MONTHS[found[2].lower()], found[1] or found[3]
    else:
        return None
    try:
        first = datetime(year, month, int(day or 1), tzinfo=UTC)
        return first, first + timedelta(days=1 if day else monthrange(year, month)[1])
    except (ValueError, OverflowError):
        return None
