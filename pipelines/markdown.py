"""The parts of a Markdown text, each as it was written."""

from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt

# With HTML on, a heading right under a <div> would be taken for part of it.
_parser = MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
_LISTS = ("bullet_list_open", "ordered_list_open")


def sections(text: str) -> Iterator[tuple[str, str]]:
    """Each under the trail of headings that leads to it."""
    lines, start = text.split("\n"), 0
    trail: dict[int, str] = {}
    for token, content in pairwise(_parser.parse(text)):
        if token.type == "heading_open" and token.level == 0 and token.map:
            level, titles = int(token.tag[1]), content.content.split("\n")
            # Of a paragraph above an underline, only the last line is meant as the title.
            yield " › ".join(trail.values()), "\n".join(lines[start : token.map[0] + len(titles) - 1])
            trail = {depth: title for depth, title in trail.items() if depth < level} | {level: titles[-1][:100]}
            start = token.map[1]
    yield " › ".join(trail.values()), "\n".join(lines[start:])


def blocks(text: str) -> list[str]:
    """Paragraphs, code, and each item of a list with what is nested in it."""
    lines = text.split("\n")
    spans = (
        token.map
        for token in _parser.parse(text)
        if token.map and token.type not in _LISTS and token.level == (1 if token.type == "list_item_open" else 0)
    )
    return ["\n".join(lines[start:end]).strip() for start, end in spans]
