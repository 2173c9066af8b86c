"""Markdown with `key: value` lines between two rules at its top."""

import re

_FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^[ \t]*([\w-]+)[ \t]*:[ \t]*(.*?)[ \t]*$", re.M)
# Agents write values with colons in them, which a YAML parser refuses. So lists and folded texts are joined here.
_LIST = re.compile(r":[ \t]*((?:\n[ \t]*- .*)+)")
_FOLDED = re.compile(r"^([ \t]*)([\w-]+):[ \t]*[>|][+-]?[ \t]*((?:\n\1[ \t]+.*)+)", re.M)


def split(text: str) -> tuple[dict[str, str], str]:
    """The fields, nested ones too, under lower-case keys; and the body."""
    if not (found := _FRONT.match(text)):
        return {}, text.strip()
    front = _FOLDED.sub(lambda field: f"{field[2]}: {' '.join(field[3].split())}", found[1])
    front = _LIST.sub(lambda items: ": " + ", ".join(map(_unquoted, re.findall(r"- (.*)", items[1]))), front)
    fields = {key.lower(): _unquoted(value) for key, value in _FIELD.findall(front) if value}
    return fields, text[found.end() :].strip()


def _unquoted(value: str) -> str:
    return value.strip().strip("\"'")


def join(fields: dict[str, object], body: str) -> str:
    lines = "".join(f"{key}: {' '.join(str(value).split())}\n" for key, value in fields.items() if value)
    return f"---\n{lines}---\n{body}\n"
