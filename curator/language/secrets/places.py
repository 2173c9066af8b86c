"""Places in a syntax that hold a secret without naming it: addresses, command lines, tables."""

import re
from collections.abc import Iterator

from curator.language.secrets.cues import Cue, Kind, cues_in
from curator.language.secrets.looks import Look, Span, look_of

_VALUE = r"""(?P<secret>(?<=")[^"\n]{3,200}|(?<=')[^'\n]{3,200}|[^\s"'`]{3,200})"""
_Q = r"""["']?"""
# A pattern runs only on a text that has its mark. What it finds is a secret if it has at least that look.
_PLACES: tuple[tuple[str, str, Look], ...] = (
    ("://", r"://[^\s:/@]{0,100}:(?!\d+/)(?P<secret>\S{1,200})@(?=[\w\[])", Look.WORD),
    ("://", r"://(?P<secret>[\w-]{16,200})@", Look.RANDOM),
    ("@", r"(?<![\w:/.@-])[\w.-]{1,40}:(?P<secret>[^\s/'\"]{3,100})@(?=tcp|unix|\(|[\w.-]+(?::\d|/))", Look.WORD),
    ("@", r"(?<![\w/.@-])\w{1,30}[:/](?P<secret>[^\s/'\"]{3,100})@(?=[a-zA-Z/])(?!v\d|sha\d)", Look.ODD),
    ("sqlplus", r"sqlplus(?: -\w+)* \w+/(?P<secret>[^\s@]{3,100})", Look.WORD),
    (":", r"(?m)(?:^|(?<=[\s'\"`]))[\w.*-]+:(?:\d{2,5}|\*):[\w*-]+:[\w.*-]+:(?P<secret>[^\s'\"`]{3,200})", Look.WORD),
    ("cookie", rf"(?i)cookies?[:\s] *{_Q}(?P<secret>[\w.-]+=[^\n'\"]{{8,2000}})", Look.ODD),
    ("curl", rf" -b {_Q}(?P<secret>[\w.-]+=[^\n'\"]{{8,2000}})", Look.ODD),
    (" -", rf"(?<=\s)(?:-[uUa]|--(?:proxy-)?(?:user|auth|creds))[ =]?{_Q}[A-Za-z][\w.@\\-]*[:%]{_VALUE}", Look.ODD),
    ("curl", rf"curl\b[^\n]{{0,300}}? (?:-u ?|--user[ =]){_Q}[\w.@-]+:{_VALUE}", Look.WORD),
    ("-p", rf"(?:(?:mysql|mariadb)\w*[^\n|;&]{{0,200}}? -p|sshpass -p ?){_Q}{_VALUE}", Look.WORD),
    (" -", rf"(?<=\s)-[pPaw] ?{_Q}{_VALUE}", Look.PASSWORD),
    ("p:", rf"(?<!\S)[pP]: ?{_VALUE}", Look.PASSWORD),
    (" -", rf"(?:login|redis-cli|mongo\w*|sqlcmd|ldap\w+)\b[^\n|;&]{{0,200}}? -[pPaw] {_Q}{_VALUE}", Look.ODD),
    ("-stdin", rf"(?:echo|printf) (?:-n )?{_Q}{_VALUE}{_Q} ?\|[^\n]{{0,200}}--password-stdin", Look.WORD),
    ("chpasswd", rf"echo {_Q}\w+:{_VALUE}{_Q} ?\|", Look.WORD),
    ("user", rf"\b(?:add|create|net)[ _-]?user [\w.@-]+ {_Q}{_VALUE}", Look.ODD),
    ("pass ", rf"(?m)\bPASS {_VALUE}$", Look.ODD),
    # A call that logs in takes the password after the user.
    ("login(", rf"""(?i)login\(["'][^"'\n]{{1,100}}["'], ?["']{_VALUE}["']""", Look.WORD),
    ("sudo -s", rf"echo {_Q}{_VALUE}{_Q} ?\| ?sudo -S", Look.WORD),
)  # fmt: skip
_COMPILED = [(mark, re.compile(pattern), least) for mark, pattern, least in _PLACES]
_LONGEST_HEADING = 30


def places_in(text: str, lower: str) -> Iterator[Span]:
    for mark, pattern, least in _COMPILED:
        if mark in lower:
            yield from (found.span("secret") for found in pattern.finditer(text) if _is_a_value(found["secret"], least))


def _is_a_value(token: str, least: Look) -> bool:
    look = look_of(token)
    is_a_hash = least is Look.PASSWORD and look is Look.RANDOM and token.islower()  # git cat-file -p HASH
    return (
        look >= least and not is_a_hash and not re.fullmatch(r"(?i)pass(?:word)?|pwd?|token|secret|cred|\d{2,5}", token)
    )


def columns_in(text: str) -> Iterator[Span]:
    """The cells of a table, in Markdown, CSV or a database's output, under a heading that names a secret."""
    columns: dict[int, Cue] = {}
    mark, width, start = "", 0, 0
    for line in text.split("\n") if "\n" in text else ():
        if columns and line.count(mark) == width:
            yield from _cells(line, start, mark=mark, columns=columns)
        elif not (columns and re.fullmatch(r"[\s+|:=-]+", line)):
            mark = max("|\t,;", key=line.count)
            width = line.count(mark)
            columns = _secret_columns(line, mark) if width else {}
        start += len(line) + 1


def _secret_columns(line: str, mark: str) -> dict[int, Cue]:
    headings = [heading.strip() for heading in line.split(mark)]
    if max(map(len, headings)) > _LONGEST_HEADING or re.search(r"[=:(]", line):
        return {}
    return {i: cue for i, heading in enumerate(headings) for cue in cues_in(heading) if cue.kind > Kind.ACCESS}


def _cells(line: str, start: int, *, mark: str, columns: dict[int, Cue]) -> Iterator[Span]:
    for i, cell in enumerate(line.split(mark)):
        value = cell.strip(' `*"')
        if (
            i in columns
            and " " not in value
            and look_of(value) >= (Look.ODD if columns[i].is_a_password else Look.PASSWORD)
        ):
            yield start + cell.index(value), start + cell.index(value) + len(value)
        start += len(cell) + 1
