"""Telling from an agent's error that it is out of quota and until when, signed out, or cut off from its service."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

_LIMIT = re.compile(
    r"""(?:hit|reached|exceeded|exhausted)\ (?:your|the|its)\ (?!context|max|token\ limit|output)
        [\w'’ -]{0,40}(?:limit|quota|capacity|cap)\b
    | \b(?:usage|session|weekly|daily|monthly|hour|spend|rate|opus|sonnet)[ _-]limit[ _](?:reached|exceeded|error)
    | out\ of\ (?:extra\ usage|(?:usage\ )?credits|usage) | credit\ balance\ is\ too\ low | reached\ your\ specified
    | quota\ (?:exceeded|exhausted|will\ reset) | insufficient_quota | resource[ _](?:has\ been\ )?exhausted
    | TerminalQuotaError | too\ many\ requests | (?:error|status|code|rejected)\W{1,4}429\b""",
    re.I | re.X,
)
_SIGNED_OUT = re.compile(
    r"""invalid[ _](?:x-)?api[ _-]key | incorrect\ api\ key | api[ _]key[ _](?:not\ valid|invalid|expired)
    | run\ `?(?:/login|(?:claude|codex)\ (?:auth\ )?login) | \bnot\ (?:logged|signed)\ in\b | (?:sign|log)\ in\ again
    | (?:oauth|access|refresh)\ token\ (?:has\ |was\ )?(?:been\ )?(?:expired|revoked|could\ not\ be\ refreshed)
    | authentication_error | failed\ to\ authenticate | set\ an\ auth\ method | must\ specify\ the\ \w+_API_KEY
    | missing\ environment\ variable\W+\w+_API_KEY | organization\ has\ been\ disabled
    | (?:api\ error|(?:unexpected|last)\ status)\W{1,4}401\b""",
    re.I | re.X,
)
_OUTAGE = re.compile(
    r"""(?:api\ error|(?:unexpected|last|got)\ status)\W{1,4}(?:5\d\d\b|unavailable|request\ timed\ out)
    | overloaded_error | repeated\ 529 | (?:model|api|servers?)\ (?:is|are)\ (?:currently\ )?(?:overloaded|at\ capacity)
    | experiencing\ high\ (?:demand|load) | unable\ to\ connect\ to\ (?:the\ )?api | ^request\ timed\ out
    | stream\ disconnected\ before\ completion
    | api\ error.*(?:fetch\ failed|"code":\ ?5\d\d\b|overloaded|connection)""",
    re.I | re.X,
)
# An agent has tried again for some minutes by itself before it gives up.
OUTAGE_WAIT = timedelta(minutes=2)
_WHEN = r"(?:resets?|try again|retry|regain access)"
_EPOCH = re.compile(r"\|(\d{10})\b")
_ISO = re.compile(rf"{_WHEN}\D{{1,8}}(\d{{4}}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d)", re.I)
_SPAN = re.compile(rf"{_WHEN} (?:in|after) ((?:[\d.]+ ?[a-z]+(?:,| and)? ?)+)", re.I)
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CLOCK = re.compile(
    rf"""{_WHEN.replace(" ", "[ ]")}[ ](?:at[ ]|on[ ])?(?:(?P<weekday>{"|".join(_DAYS)})[a-z]*,?[ ])?
    (?:(?P<month>{"|".join(_MONTHS)})[a-z]*[ ](?P<day>\d\d?)(?:st|nd|rd|th)?(?:,?[ ](?P<year>\d{{4}}))?,?[ ]?)?
    (?:at[ ])?
    (?:(?P<hour>\d\d?)(?=:|\s?[ap]m)(?::(?P<minute>\d\d))?\s?(?P<half>[ap]m)?)?(?:[ ]?\((?P<zone>[\w/+-]+)\))?""",
    re.I | re.X,
)
# A clock time this little in the past is today's, rounded down, and not tomorrow's.
_JUST_PASSED = timedelta(minutes=5)


def limit_in(error: str) -> str:
    """The line that speaks of a usage limit, if one does."""
    return _line_with(_LIMIT, error)


def sign_out_in(error: str) -> str:
    return _line_with(_SIGNED_OUT, error)


def outage_in(error: str) -> str:
    return _line_with(_OUTAGE, error)


def _line_with(words: re.Pattern[str], error: str) -> str:
    return next((line.strip() for line in reversed(error.splitlines()) if words.search(line)), "")


def reset_time(error: str, now: datetime) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if found := _EPOCH.search(error):
            return datetime.fromtimestamp(int(found[1]), UTC)
        if found := _ISO.search(error):
            return datetime.fromisoformat(f"{found[1]}T{found[2]}Z")
        if found := _SPAN.search(error):
            parts = re.findall(r"([\d.]+) ?([a-z]+)", found[1].lower())
            return now + timedelta(
                seconds=sum(float(n) * _SECONDS.get(unit[0], 0) for n, unit in parts if unit != "ms")
            )
        for found in _CLOCK.finditer(error):
            if found["hour"] or found["month"]:
                return max(_next_such_time(found, now.astimezone(_zone(found["zone"]))), now).astimezone(UTC)
    return None


def _next_such_time(said: re.Match[str], now: datetime) -> datetime:
    hour = int(said["hour"] or 0)
    if said["half"]:
        hour = hour % 12 + (12 if said["half"].lower() == "pm" else 0)
    moment = now.replace(hour=hour, minute=int(said["minute"] or 0), second=0, microsecond=0)
    if said["month"]:
        month = _MONTHS.index(said["month"].lower()) + 1
        year = int(said["year"] or now.year + (1 if month < now.month - 1 else 0))
        return moment.replace(year=year, month=month, day=int(said["day"]))
    weekday = (said["weekday"] or "").lower()
    while moment < now - _JUST_PASSED or (weekday and _DAYS[moment.weekday()] != weekday):
        moment += timedelta(days=1)
    return moment


def _zone(name: str | None) -> tzinfo | None:
    """None is this machine's, in which an agent speaks unless it names another."""
    with suppress(KeyError, ValueError, OSError):
        if name:
            return UTC if name == "UTC" else ZoneInfo(name)
    return None
