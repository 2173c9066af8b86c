"""Markdown as statements, each with all that it stands under.

A heading, a label or an opening line may turn an item round or limit it, in any words and any language. So they are
all kept, and what cannot be taken apart safely stays in one piece.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from markdown_it.tree import SyntaxTreeNode as Node

from curator.language.sentences import sentences
from pipelines.imports import blocks, phrasing
from pipelines.imports.blocks import CODE, LISTS, flat

Context = tuple[str, ...]

# With its context, a text of this length is still a short line of a brief.
WHOLE = 400
_LONGEST_CODE = 1500
_LONGEST_LEAD = 240
_LONGEST_LABEL = 8
# An opening sentence this short, such as "For the web app.", is there for the sake of its list.
_SHORT_LEAD = 60
_LAYOUT = frozenset("div p br hr img a b i em strong span center picture source details summary code".split())
_CONDITION = re.compile(r"""\b(?:if|when|for|title|name|type|scope|paths?|applyTo)=(?:"[^"]*"|'[^']*')""")
_ENDS = (".", "!", "?", "。", "！", "？")
_COLONS = (":", "：")


@dataclass(frozen=True)
class Statement:
    context: Context
    text: str
    detail: str = ""


@dataclass(frozen=True)
class _Scope:
    """A heading, or with a `tag` what stands between two tags."""

    text: str
    level: float = 0
    tag: str = ""


def statements(text: str) -> Iterator[Statement]:
    scopes: list[_Scope] = []
    closed = {found["name"].lower() for found in blocks.TAG.finditer(text) if found["end"]}
    sections = _sections(blocks.parse(text))
    for i, (opener, body) in enumerate(sections):
        if opener:
            scopes = _after_tags(scopes, opener.content, closed) if opener.type == "tag" else _under(scopes, opener)
        level = scopes[-1].level if scopes else 0
        following = sections[i + 1][0] if i + 1 < len(sections) else None
        has_parts = following is not None and (following.type == "tag" or _level(following) > level)
        if (has_parts or len(body) > 1) and _is_prose(body[:1]) and phrasing.is_only_a_limit(limit := flat(body[:1])):
            scopes.append(_Scope(limit, level + 0.5))
            body, opener = body[1:], None
        context = tuple(scope.text for scope in scopes if scope.text)
        if has_parts and body and body[-1].type == "paragraph" and _ends(lead := flat(body[-1:]), _COLONS):
            scopes.append(_Scope(lead, level + 0.5))
            body = body[:-1]
        yield from _Section(context).read(body)
        # Under a file's title, an introduction is about the project.
        introduces = has_parts and level > 1 and _is_prose(body)
        for text in (flat([node]) for node in body if node.type in ("paragraph", "blockquote")):
            if rest := phrasing.scope_of_the_rest(text) or (introduces and _qualifying(text)):
                scopes.append(_Scope(rest, level + 0.5))
        if opener and opener.type == "heading" and not (body or has_parts) and len(flat([opener]).split()) > 3:
            yield Statement(context[:-1], flat([opener]))


def _is_prose(nodes: Sequence[Node]) -> bool:
    """Paragraphs, also quoted ones."""
    return bool(nodes) and all(
        node.type == "paragraph" or (node.type == "blockquote" and _is_prose(node.children)) for node in nodes
    )


def _qualifying(introduction: str) -> str:
    parts = (part for part in sentences(introduction) if not phrasing.why_left_out(part))
    return " ".join(part for part in parts if phrasing.points_ahead(part) or phrasing.may_qualify(part))


def _sections(nodes: Sequence[Node]) -> list[tuple[Node | None, list[Node]]]:
    found: list[tuple[Node | None, list[Node]]] = [(None, [])]
    for node in nodes:
        if node.type in ("heading", "tag"):
            found.append((node, []))
        elif node.type != "hr":
            found[-1][1].append(node)
    return found


def _level(heading: Node) -> int:
    return int(heading.tag[1])


def _under(scopes: list[_Scope], heading: Node) -> list[_Scope]:
    kept = list(scopes)
    while kept and not kept[-1].tag and kept[-1].level >= _level(heading):
        kept.pop()
    return [*kept, _Scope(flat([heading]), _level(heading))]


def _after_tags(scopes: list[_Scope], line: str, closed: set[str]) -> list[_Scope]:
    if "<summary>" in line:
        return [*scopes, _Scope(blocks.TAG.sub("", line).strip(), tag="details")]
    for found in blocks.TAG.finditer(line):
        name = found["name"].lower()
        if found["end"] and (opened := [i for i, scope in enumerate(scopes) if scope.tag == name]):
            scopes = scopes[: opened[-1]]
        elif not found["end"] and name in closed and name not in _LAYOUT:
            scopes = [
                *scopes,
                _Scope(" ".join((re.sub("[_-]", " ", name), *_CONDITION.findall(found["attributes"] or ""))), tag=name),
            ]
    return scopes


class _Section:
    """Reads the blocks under one heading, or in one item or quotation."""

    def __init__(self, context: Context) -> None:
        self._outer = context
        self._labels: list[str] = []
        self._lead = ""
        self._found: list[Statement] = []
        # Where the statements of the last block start, and whether that was a list.
        self._last = 0
        self._after_list = False

    def read(self, nodes: Sequence[Node]) -> list[Statement]:
        fresh: list[str] = []
        for text, body in _groups(nodes):
            if _is_label(text, body):
                fresh.append(text)
                text = ""
            if text or body:
                if fresh:
                    # "**API**" over "**Avoid**" takes the place of two labels, and "**Prefer**" of one.
                    kept = self._labels[: -len(fresh)]
                    if phrasing.affirms(fresh[0]):
                        kept = [label for label in kept if not phrasing.negates(label)]
                    self._labels, self._lead = [*kept, *fresh], ""
                    self._last, self._after_list, fresh = len(self._found), False, []
                self._group(text, body)
        self._found += [Statement(self._outer, text) for text in fresh if _can_stand_alone(text)]
        return self._found

    def _group(self, text: str, body: Sequence[Node]) -> None:
        is_a_lead = _ends(text, _COLONS) or not _ends(text, _ENDS)
        announces = bool(body) and phrasing.points_ahead(text) and not phrasing.is_reason(text)
        if not announces and self._joins_the_last(text, body if is_a_lead else (), leads=bool(body)):
            if is_a_lead or not body:
                return
            text = ""
        own, lead = _split(text, body)
        if self._lead and not own and phrasing.goes_on(lead):
            lead = f"{self._lead} … {lead}"
        else:
            self._lead = lead
        context, self._last = self._context(text, leads=bool(lead)), len(self._found)
        rest = phrasing.scope_of_the_rest(text)
        if own and own != rest:
            self._found.append(Statement(context, own))
        inner = led = (*context, lead) if lead else context
        for node, following in zip_longest(body, body[1:]):
            if _is_a_quoted_lead(node, following):
                said, quoted = _split(flat([node]), [following])
                self._found += [Statement(led, said)] if said else []
                inner = (*led, quoted) if quoted else led
            elif node.type in CODE and own and not (lead or rest) and len(self._found) == self._last + 1:
                self._found[-1] = _with_code(self._found[-1], node)
            else:
                self._found += _block(node, inner)
        if rest:
            self._outer = (*self._outer, rest)
        self._after_list = self._after_list or any(node.type != "paragraph" for node in body)

    def _context(self, text: str, *, leads: bool) -> Context:
        """What follows a list of things to avoid is not one of them, unless it leads to more of the list."""
        if not self._after_list:
            return (*self._outer, *self._labels)
        is_apart = not leads or phrasing.affirms(text)
        if self._labels:
            label = self._labels[-1]
            has_its_own = text.startswith("**") and not phrasing.restricts(label)
            is_the_other_side = leads and phrasing.affirms(label) and phrasing.negates(text)
            if has_its_own or is_the_other_side or (is_apart and phrasing.negates(label)):
                self._labels.pop()
                self._after_list = False
        elif is_apart and self._outer and phrasing.negates(self._outer[-1]):
            return (*self._outer[:-1], f"Note after the list “{self._outer[-1]}”")
        return (*self._outer, *self._labels)

    def _joins_the_last(self, text: str, body: Sequence[Node], *, leads: bool) -> bool:
        """A reason, an exception or a "This …" means nothing alone, and what it qualifies says too much without it."""
        last, whole = self._found[self._last :], f"{text} {flat(body)}".strip()
        if not (text and last):
            return False
        if phrasing.is_reason(text):
            if not phrasing.why_left_out(whole):
                self._found[self._last :] = [replace(s, detail=f"{s.detail}\n\n{whole}".strip()) for s in last]
            return True
        looks_back = phrasing.looks_back(text) and not (body or phrasing.scope_of_the_rest(text))
        is_a_limit = phrasing.is_only_a_limit(text) and not leads
        if phrasing.is_exception(text) or is_a_limit or (looks_back and (len(last) == 1 or phrasing.restricts(text))):
            self._found[self._last :] = [replace(s, text=f"{_closed(s.text)} {whole}") for s in last]
            return True
        return False


def _groups(nodes: Sequence[Node]) -> list[tuple[str, list[Node]]]:
    """Each paragraph, with the lists, tables, code and quotations that follow it."""
    groups: list[tuple[str, list[Node]]] = []
    for node in nodes:
        text = flat([node]) if node.type in ("paragraph", "heading") else ""
        if node.type in ("heading", "tag"):
            groups.append((f"**{text or node.content}**", []))
        elif text and (label := _first_line_if_a_label(node)):
            groups += [(label, []), (text.removeprefix(label).strip(), [])]
        elif text and not (groups and _continues(*groups[-1], text=text)):
            groups.append((text, []))
        elif groups:
            groups[-1][1].append(node)
        else:
            groups.append(("", [node]))
    return groups


def _is_a_quoted_lead(node: Node, following: Node | None) -> bool:
    is_over_a_block = following is not None and following.type in (*LISTS, *CODE, "table")
    return node.type == "blockquote" and is_over_a_block and _is_prose([node])


def _first_line_if_a_label(paragraph: Node) -> str:
    first, more, rest = paragraph.children[0].content.partition("\n")
    label = " ".join(first.split())
    return label if more and not rest[:1].islower() and blocks.is_stressed(label) and _is_label(label, ()) else ""


def _continues(opening: str, body: Sequence[Node], *, text: str) -> bool:
    """After a colon come one paragraph, or several that are not whole sentences."""
    if not _ends(opening, _COLONS) or blocks.is_stressed(text) or _ends(text, _COLONS):
        return False
    return not body or (body[-1].type == "paragraph" and not _ends(text, _ENDS) and not _ends(flat(body), _ENDS))


def _is_label(text: str, body: Sequence[Node]) -> bool:
    if phrasing.is_reason(text) or (body and phrasing.is_exception(text) and _ends(text, _COLONS)):
        return False
    if blocks.is_stressed(text) and len(text.split()) <= _LONGEST_LABEL and not _ends(text, _ENDS):
        return True
    return _ends(text, _COLONS) and not body


def _can_stand_alone(label: str) -> bool:
    return len(label.split()) > 2 and not _ends(label, _COLONS)


def _split(text: str, body: Sequence[Node]) -> tuple[str, str]:
    """What a paragraph says for itself, and what it says of the blocks after it."""
    if not (text and body):
        return text, ""
    parts = sentences(text) or [text]
    if _ends(text, _COLONS) or (len(parts) == 1 and not _ends(text, _ENDS)):
        if len(text) <= _LONGEST_LEAD:
            return "", text
        # "This includes:" leans on the sentence before it.
        start = -2 if phrasing.looks_back(parts[-1]) or len(parts[-1].split()) < 5 else -1
        head = text[: max(0, text.rfind(parts[start:][0]))]
        return head.strip(), text[len(head) :]
    if all(node.type in CODE for node in body):
        return text, ""
    points_ahead = phrasing.points_ahead(text)
    if len(text) <= _SHORT_LEAD or (len(text) <= _LONGEST_LEAD and (points_ahead or phrasing.may_qualify(text))):
        return "" if points_ahead else text, text
    # A list can be warned against in any words, and most often that is done right above it.
    return text, " ".join([part for part in parts if phrasing.points_ahead(part)] or parts[-1:])


def _block(node: Node, context: Context) -> list[Statement]:
    if node.type in LISTS:
        return _list(node, context)
    if node.type == "table":
        return [Statement(context, row) for row in blocks.rows(node) if row]
    if node.type in CODE:
        return [_with_code(Statement(context, ""), node)] if node.content.strip() else []
    if node.type == "blockquote":
        return _Section(context).read(node.children)
    return [Statement(context, text)] if (text := flat([node])) else []


def _list(node: Node, context: Context) -> list[Statement]:
    is_ordered = node.type == "ordered_list"
    if is_ordered and len(node.children) > 1 and len(whole := flat([node])) <= WHOLE:
        return [Statement(context, whole)]  # Steps, which are not to be taken one without the other.
    found: list[Statement] = []
    inner = context
    for item, following in zip_longest(node.children, node.children[1:]):
        first, rest, text = flat(item.children[:1]), item.children[1:], flat(item.children)
        number = f"{item.info}. " if is_ordered and len(node.children) > 1 else ""
        is_a_limit = not rest and phrasing.is_only_a_limit(text) and not blocks.is_stressed(text)
        if (
            found
            and (phrasing.is_reason(text) or phrasing.is_exception(text) or is_a_limit)
            and found[-1].context == inner
        ):
            found[-1] = replace(found[-1], text=f"{_closed(found[-1].text)} {text}")
        elif not rest and (_ends(first, _COLONS) or (following and _is_a_stressed_title(first, flat([following])))):
            inner = (*context, first)  # A label over items that were not indented.
        elif rest and _names_a_list(first, rest):
            found += _Section((*inner, number + first)).read(rest)
        elif text:
            found.append(Statement(inner, number + (f"{_closed(first)} {flat(rest)}" if rest else text)))
    return found


def _is_a_stressed_title(text: str, following: str) -> bool:
    """Not a rule in bold, nor one of a list that is all bold."""
    is_a_title = len(text.split()) < 3 or phrasing.points_ahead(text) or phrasing.is_only_a_limit(text)
    return is_a_title and _is_label(text, ()) and not blocks.is_stressed(following)


def _names_a_list(first: str, rest: Sequence[Node]) -> bool:
    """A whole sentence keeps what is nested in it, which may be its exceptions."""
    is_a_name = len(first.split()) < 4 and not _ends(first, _ENDS)
    if not (is_a_name or _ends(first, _COLONS)) or len(first) > _LONGEST_LEAD:
        return False
    nested = [flat(item.children) for node in rest if node.type in LISTS for item in node.children]
    return not any(phrasing.is_reason(text) or phrasing.is_exception(text) for text in nested[:1])


def _with_code(statement: Statement, node: Node) -> Statement:
    """Long code goes whole into the detail. Half of it could be the wrong half."""
    code = node.content.strip()
    if len(statement.text) + len(code) <= (WHOLE if statement.text else _LONGEST_CODE):
        return replace(statement, text=f"{statement.text} {flat([node])}".strip())
    text = statement.text or f"{len(code.splitlines())} lines, in the detail."
    return replace(statement, text=text, detail=f"{statement.detail}\n\n{code}".strip())


def _ends(text: str, marks: tuple[str, ...]) -> bool:
    return text.rstrip('*_)"” ').endswith(marks)


def _closed(text: str) -> str:
    return text if _ends(text, (*_ENDS, *_COLONS, ",", ";")) else f"{text} —"
