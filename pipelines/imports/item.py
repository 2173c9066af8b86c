"""One record of another tool, and reading its fields however they were spelled."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from curator.clock import in_utc
from curator.language.text import well_formed
from curator.model import Category, Fact

GLOBAL = "\0global"
_CATEGORIES = {
    Category.PREFERENCE: "preferences user feedback convention emotional",
    Category.ENTITY: "entities project reference semantic discovery fact",
    Category.DECISION: "decisions",
    Category.EVENT: "events episodic feature change refactor",
    Category.CASE: "cases gotcha bugfix",
    Category.PATTERN: "patterns procedural reflective",
}
_DATE_FORMS = ("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y")


class Skip(Exception):
    """Why a record is left out."""


@dataclass(frozen=True)
class Item:
    """`project` is None where the record names none, and GLOBAL where it says that it holds everywhere.

    In its place it may have a `folder` on this machine, a `claude_folder`, or a `location`: a path or a repository.
    """

    text: str
    # The headings and labels that it stands under, outermost first.
    context: tuple[str, ...] = ()
    # Its tool's name for the record, which outlasts a change of its text.
    id: str = ""
    name: str = ""
    detail: str = ""
    category: Category | None = None
    project: str | None = None
    folder: str = ""
    claude_folder: Path | None = None
    location: str = ""
    tags: tuple[str, ...] = ()
    importance: float | None = None
    pinned: bool = False
    in_group: bool = False
    said_at: datetime | None = None
    until: datetime | None = None
    session: str = ""
    fact: Fact | None = None
    is_passage: bool = False
    # Other folders and sessions that went into it.
    drawn_from: tuple[str, ...] = ()
    sessions: tuple[str, ...] = ()
    # Why it is not taken.
    left_out: str = ""

    @property
    def names_its_project(self) -> bool:
        return bool(self.project or self.folder or self.claude_folder or self.location)


class Fields:
    """A record's fields under any letter case, in snake_case or camelCase. The first name that has a value wins."""

    def __init__(self, record: object) -> None:
        if not isinstance(record, Mapping):
            raise Skip("it is empty" if not record else "it is not an object")
        self._values = {_key(str(key)): value for key, value in record.items()}

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._values

    def get(self, *names: str) -> Any:
        return next((value for name in names if (value := self._values.get(_key(name))) not in (None, "")), None)

    def inner(self, name: str) -> "Fields":
        return Fields(value if isinstance(value := self.get(name), Mapping) else {})

    def text(self, *names: str) -> str:
        value = self.get(*names)
        return well_formed(str(value)).replace("\r\n", "\n").strip() if isinstance(value, str | int | float) else ""

    def entries(self, *names: str) -> list[Any]:
        """A list, also one that was stored as JSON in a text."""
        value = self.get(*names)
        if isinstance(value, str):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        return value if isinstance(value, list) else []

    def flag(self, *names: str) -> bool:
        return self.text(*names).lower() in ("true", "1", "yes")

    def share(self, *names: str) -> float | None:
        if not (text := self.text(*names).replace(",", ".")):
            return None
        with suppress(ValueError):
            if 0 <= (number := float(text.rstrip("% ")) / (100 if "%" in text else 1)) <= 1:
                return number
        raise Skip(f"its {names[0]} {text[:20]!r} is not a number from 0 to 1")

    def tags(self, *names: str) -> tuple[str, ...]:
        value = self.get(*names)
        parts = value if isinstance(value, list) else re.split(r"[,;]", self.text(*names).strip("[]"))
        return tuple(tag for part in parts if part is not None and (tag := well_formed(str(part)).strip(" \"'")))[:50]

    def category(self, *names: str) -> Category | None:
        word = self.text(*names).lower()
        return next(
            (category for category, words in _CATEGORIES.items() if word == category or word in words.split()), None
        )

    def moment(self, *names: str) -> datetime | None:
        text = self.text(*names)
        return _moment(text) if text and text.lower() not in ("null", "none", "n/a", "0") else None


def _key(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "").replace(" ", "")


def _moment(text: str) -> datetime:
    with suppress(ValueError, OverflowError, OSError):
        if re.fullmatch(r"\d{9,}(?:\.\d+)?", text):
            return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
        return in_utc(datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text.upper().replace("/", "-"))))
    if found := re.match(r"(\d{1,2})[/-](\d{1,2})[/-](\d{4})\b", text):
        first, second = int(found[1]), int(found[2])
        if first != second and max(first, second) <= 12:
            raise Skip(f"its date {text[:30]!r} could be day first or month first; write it as YYYY-MM-DD")
        text = f"{found[3]}/{min(first, second)}/{max(first, second)}{text[found.end() :]}"
    plain = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|,", "", text)
    for form in (
        date + time for date in _DATE_FORMS for time in ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
    ):
        with suppress(ValueError):
            return datetime.strptime(plain, form).replace(tzinfo=UTC)
    with suppress(ValueError, OverflowError):
        return in_utc(parsedate_to_datetime(text))
    raise Skip(f"its date {text[:30]!r} cannot be read; write it as YYYY-MM-DD")
