"""Putting before an item the headings and labels that it stands under."""

import re

from pipelines.imports import phrasing
from pipelines.imports.item import Item

# Fewer words mean little without the heading that they stand under, however general that is.
_FEWEST_ALONE = 4


def in_context(item: Item, project: str | None) -> str:
    """As in "Web › Never do these: Push to main"."""
    parts = [
        part
        for i, part in enumerate(item.context)
        if not phrasing.is_generic(part, title_of=None if i else project or "")
    ]
    if not parts and len(item.text.split()) < _FEWEST_ALONE:
        parts = [part for part in item.context[-1:] if phrasing.words(part)]
    labels = list(dict.fromkeys(map(_bare, parts)))
    text = item.text
    for i, label in enumerate(reversed(labels)):
        # A whole sentence is only put first, as in the file. A colon would make the item its object.
        text = f"{label}{' ' if label.endswith(('.', '!', '?', '。')) else ' › ' if i else ': '}{text}"
    return text


def _bare(label: str) -> str:
    label = re.sub(r"\*\*([^*`]+)\*\*", r"\1", label).rstrip(":： ")
    return re.sub(r"^([*_]{1,2})([^*_]+)\1$", r"\2", label).rstrip(":： ")
