"""Markdown with `key: value` lines between two rules at its top."""

import re

_FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.S)
_FIELD = re.compile(r"^[ \t]*([\w-]+)[ \t]*:[ \t]*(.*?)[ \t]*$", re.M)


def split(text: str) -> tuple[dict[str, str], str]:
    """The fields, nested ones too, under lower-case keys; and the body."""
    if not (found := _FRONT.match(text)):
        return {}, text.strip()
    return {key.lower(): value.strip("\"'") for key, value in _FIELD.findall(found[1]) if value}, text[
        found.end() :
    ].strip()


def join(fields: dict[str, object], body: str) -> str:
    lines = "".join(f"{key}: {' '.join(str(value).split())}\n" for key, value in fields.items() if value)
    return f"---\n{lines}---\n{body}\n"
