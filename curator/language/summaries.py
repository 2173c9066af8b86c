"""An agent's reply as statements that can stand alone."""

import re

from curator.language.pasting import without_code
from curator.language.sentences import plain, sentences

_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)])\s+")
_HEADING = re.compile(r"\s*(?:#{1,6}\s+.*|\*\*[^*]+[^*.!?]\*\*:?)\s*")
_SHORT_CODE = re.compile(r"(?<=:)\s*\n\s*```\w*\n\s*([^\n`]{1,100})\n\s*```")
_CODE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.M | re.S)
_RULE = re.compile(r"[\s|:*_=`─★-]*")
_NOTHING = "\0"
_MOST_ITEMS = 4
_COLONS = ":："


def statements(markdown: str) -> list[str]:
    """What ends in a colon is joined to the list, table or line that it announces, or else ends as a sentence."""
    text = without_code(_CODE.sub(_NOTHING, _SHORT_CODE.sub(r" `\1`", markdown)))
    lines = [line for line in text.split("\n") if not _RULE.fullmatch(line)]
    told: list[str] = []
    while lines:
        line = lines.pop(0)
        if _is_row(line) or line == _NOTHING or (_HEADING.fullmatch(line) and not _announces(line)):
            continue
        said = [plain(sentence) for sentence in sentences(line)]
        if said and _announces(line):
            said[-1] = _completed(said[-1], lines)
        told += [sentence for sentence in said if len(sentence) > 3]
    return told


def _completed(lead: str, lines: list[str]) -> str:
    """Takes from the lines what it uses."""
    while lines and _HEADING.fullmatch(lines[0]):
        lines.pop(0)
    items: list[str] = []
    if lines and _is_row(lines[0]):
        lines.pop(0)  # The columns' names.
        while lines and _is_row(lines[0]):
            cells = [cell.strip() for cell in lines.pop(0).split("|")[1:]]
            items.append(" ".join(cells[1:3] if cells[0].isdigit() else cells[:2]))
    while lines and _ITEM.match(lines[0]) and len(items) < _MOST_ITEMS:
        items.append(_ITEM.sub("", lines.pop(0), count=1))
    if not items and lines and lines[0] != _NOTHING and not _announces(lines[0]):
        items = [lines.pop(0)]
    listed = "; ".join(plain(item).rstrip(f".;{_COLONS}") for item in items[:_MOST_ITEMS])
    whole = f"{lead} {listed}" if listed else lead.rstrip(_COLONS)
    return whole if whole.endswith(("!", "?")) else f"{whole}."


def _announces(line: str) -> bool:
    return plain(line).endswith(tuple(_COLONS))


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")
