"""Editing JSON, with or without comments, so that every byte outside the edit stays as its owner wrote it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = r"//[^\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf"{_COMMENT}|({_STRING}|[{{}}\[\]:,]|[^\s{{}}\[\]:,\"/]+)", re.S)

KeyPath = tuple[str | int, ...]


@dataclass
class _Node:
    """`start` is where the member begins, its key included."""

    start: int
    end: int = 0
    comma: int | None = None
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Raises ValueError."""
    return json.loads(re.sub(rf"({_STRING})|{_COMMENT}", lambda m: m[1] or "\n" * m[0].count("\n"), text, flags=re.S))


def insert(text: str, path: KeyPath, value: object) -> str:
    """Add a last member. The path ends in its key, or for an array in any number. Missing parents are made."""
    parent, depth = _parse(text), 0
    while depth < len(path) - 1 and path[depth] in parent.children:
        parent, depth = parent.children[path[depth]], depth + 1
    for key in reversed(path[depth + 1 :]):
        value = [value] if isinstance(key, int) else {key: value}
    step = min(re.findall(r'\n([ \t]+)"', text), key=len, default="  ")
    newline = "\r\n" if "\r\n" in text else "\n"
    indent = newline + step * (depth + 1)
    label = "" if isinstance(path[depth], int) else f"{json.dumps(path[depth])}: "
    member = indent + label + json.dumps(value, indent=step, ensure_ascii=False).replace("\n", indent)
    at = len(text[: parent.end - 1].rstrip())
    closing = "" if "\n" in text[at : parent.end] else newline + step * depth
    text = text[:at] + member + closing + text[at:]
    if parent.children:
        last = max(child.end for child in parent.children.values())
        text = f"{text[:last]},{text[last:]}"
    return text


def remove(text: str, path: KeyPath) -> str:
    parent = _parse(text)
    for key in path[:-1]:
        parent = parent.children[key]
    node = parent.children[path[-1]]
    commas = [child.comma for child in parent.children.values() if child.comma is not None]
    comma = node.comma if node.comma is not None else max(commas, default=None)
    cuts = [(len(text[: node.start].rstrip()), node.end)] + ([(comma, comma + 1)] if comma is not None else [])
    if re.search(r"//[^\n]*$", text[: cuts[0][0]]) and not re.match(r",?\r?\n", text[node.end :]):
        cuts[0] = (node.start, node.end)  # The line break has to stay, to end the comment before it.
    for start, end in sorted(cuts, reverse=True):
        text = text[:start] + text[end:]
    return re.sub(r"^\{\s+\}", "{}", text)


def _parse(text: str) -> _Node:
    tokens = iter([token for token in _TOKEN.finditer(text) if token[1]])

    def value(first: re.Match[str], start: int) -> _Node:
        node, last = _Node(start, first.end()), None
        if first[0] in "{[":
            while (token := next(tokens))[0] not in "}]":
                if token[0] == "," and last:
                    last.comma = token.start()
                elif first[0] == "{":
                    next(tokens)
                    last = node.children[json.loads(token[0])] = value(next(tokens), token.start())
                else:
                    last = node.children[len(node.children)] = value(token, token.start())
            node.end = token.end()
        return node

    return value(first := next(tokens), first.start())
