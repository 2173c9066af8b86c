"""Markdown as a tree of blocks, parsed as the people who write to agents mean it."""

import re
from collections.abc import Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.tree import SyntaxTreeNode as Node

from curator.language.redaction import redact
from curator.language.text import one_line

LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
TAG = re.compile(r"<(?P<end>/?)(?P<name>[A-Za-z][\w-]*)(?P<attributes>\s[^<>]*)?/?>")
_TAG_LINE = re.compile(r"(?:</?[A-Za-z][\w-]*(?:\s[^<>]*)?/?>\s*)+|(?:<details[^<>]*>\s*)?<summary>.*</summary>\s*")
_STRESSED = re.compile(r"[^\w*]{0,4}(\*\*|__|\*|_)(?:(?!\1).)+\1\W{0,3}")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s")
_COMMENT_OR_CODE = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>```|~~~).*?^[ \t]*(?P=fence)|`[^`\n]+`)|<!--.*?-->", re.S | re.M
)


def without_secrets(text: str) -> str:
    """For a whole file: a private passage or a key may span blocks. A tag that is only named hides nothing."""
    return redact(re.sub(r"(?i)`<(/?private)>`", r"`‹\1›`", text))


def without_comments(text: str) -> str:
    return _COMMENT_OR_CODE.sub(lambda found: found["code"] or "", text)


def parse(text: str) -> list[Node]:
    """Also text that was copied from a web page, with its bullets and no-break spaces."""
    plain = re.sub(r"(?m)^([ \t]*)[•◦▪][ \t]+", r"\1- ", text.replace("\xa0", " "))
    nodes: list[Node] = []
    for node in Node(_parser.parse(plain)).children:
        if nodes and node.type in LISTS and _ends_in_a_title(nodes[-1]):
            item = nodes[-1].children[-1]
            item.children = [*item.children, node]
        else:
            nodes.append(node)
    return nodes


def _ends_in_a_title(node: Node) -> bool:
    """As "1. Forbidden" does, over bullets that were not indented."""
    if node.type not in LISTS or len(parts := node.children[-1].children) != 1:
        return False
    text = flat(parts).rstrip("*_")
    return text.endswith((":", "：")) or (node.type == "ordered_list" and not text.endswith((".", "。")))


def is_stressed(text: str) -> bool:
    """All of it is bold or italic."""
    return bool(_STRESSED.fullmatch(text))


def flat(nodes: Sequence[Node]) -> str:
    """All their words, as running text."""
    return " ".join(filter(None, map(_flat, nodes)))


def rows(table: Node) -> list[str]:
    """Each cell is named by its column. A row keeps the group that it is in, and the ticks that it lacks."""
    head, *body = ([flat(cell.children) for cell in row.children] for part in table.children for row in part.children)
    blanks = ["(blank)" if _is_of_ticks(column) else "" for column in zip(*body, strict=True)]
    found: list[str] = []
    group = first = ""
    for row, below in zip(body, [*body[1:], []], strict=False):
        if is_stressed(row[0]) and not any(row[1:]) and any(below[1:]):
            group, first = f"{row[0]} › ", ""
        elif any(row):
            # An empty first cell stands for the one above it.
            first = row[0] or blanks[0] or first
            cells = (first, *(cell or blank for cell, blank in zip(row[1:], blanks[1:], strict=True)))
            named = (f"{name}: {cell}" if name else cell for name, cell in zip(head, cells, strict=True) if cell)
            found.append(group + "; ".join(named))
    return found


def _is_of_ticks(column: Sequence[str]) -> bool:
    return any(column) and all(len(cell) < 2 or not re.search(r"\w", cell) for cell in column)


def _flat(node: Node) -> str:
    if node.type == "inline":
        return one_line(re.sub(r"^\[!(\w+)\]\s*", lambda found: f"{found[1].capitalize()}: ", node.content))
    if node.type in CODE:
        return f"`{code}`" if (code := node.content.strip()) else ""
    if node.type == "ordered_list":
        return " ".join(f"{item.info}. {flat(item.children)}" for item in node.children)
    if node.type == "bullet_list":
        return "; ".join(flat(item.children).removesuffix(".") for item in node.children)
    if node.type == "table":
        return " | ".join(rows(node))
    if node.type == "tag":
        return node.content
    return flat(node.children)


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()


def _tag(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """A line of tags alone, such as <never> or <details>, is a block of its own."""
    if state.is_code_block(start) or not _TAG_LINE.fullmatch(line := _line(state, start)):
        return False
    if not silent:
        state.push("tag", "", 0).content = line
        state.line = start + 1
    return True


def _label_after_a_list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Ends a list. To CommonMark a "Don't:" with no blank line above it is a part of the last "Do"."""
    if not silent or state.sCount[start] >= state.blkIndent:
        return False
    line = _line(state, start)
    leads_a_list = start + 1 < end and bool(_BULLET.match(_line(state, start + 1)))
    is_a_title = len(line.split()) < 5 and not line[:1].islower() and not line.endswith(".")
    return is_stressed(line) or line.rstrip("*_").endswith((":", "：")) or (leads_a_list and is_a_title)


# With HTML on, a heading right under a <div> would be taken for part of it.
_parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
_parser.block.ruler.before("lheading", "tag", _tag, {"alt": ["paragraph", "blockquote"]})
_parser.block.ruler.before("lheading", "label", _label_after_a_list, {"alt": ["paragraph"]})
