"""A Markdown file as items: one for the whole file, for each section, or for each statement."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pipelines import front_matter, markdown
from pipelines.export import END, START
from pipelines.imports import blocks, former, outline, phrasing, records
from pipelines.imports.document import Document, Record
from pipelines.imports.item import Item

FORMATS = ("markdown", "claude-code", "vibedoc")
_LABELLED = re.compile(r"^[-* ]{0,2}\*\*(\w[\w ]{0,20}?)(?::\*\*|\*\*:) *(.*)$\n?", re.M)
_LABELS = ("type", "scope", "sector", "salience", "pinned", "tags", "created", "updated", "date", "by", "source")
_SALIENT = re.compile(r"(?:[-*+] +)?\*\*(\d+%)\*\*(?: \[([^\]]*)\]| (\(pinned\)))*: (.*)", re.S)
_TITLE = re.compile(r"# +(?:E\d+\W+)?(.*)", re.I)
# How the rule files of Claude Code, Cursor and Copilot name the files that they are for.
_FILE_PATTERNS = ("paths", "globs", "applyto")


def flavour(text: str) -> str:
    if re.match(r"\s*# .*OpenMemory", text, re.I):
        return "openmemory"
    if re.search(r"^\*\*type:\*\*", text[:600], re.I | re.M) and re.match(r"\s*# E\d+", text, re.I):
        return "vibedoc"
    return "claude-code" if front_matter.split(text)[0].keys() >= {"name", "type"} else "markdown"


def read(text: str, tool: str, name: str, *, subfolder: str = "") -> Document:
    """`subfolder` is the part of its repository that the file is for."""
    fields, body = front_matter.split(text)
    body = re.sub(rf"{START}.*?{END}|<!--.*?-->", "", body, flags=re.S)
    found: list[Record]
    if tool == "openmemory":
        found = list(_open_memory(body))
    elif tool == "vibedoc" or (tool == "claude-code" and fields.keys() & {"name", "type", "description"}):
        found = [_entry(text) | {"id": "the file"}]
    else:
        found = list(_statements(body, _scope(fields, subfolder), is_index=name.upper() == "MEMORY.MD"))
    named = ((f"{name} entry {i}", record) for i, record in enumerate(found, 1))
    document = Document.of(tool, named, records.note)
    sections = [text] + [section for _, section in markdown.sections(body) if tool == "openmemory"]
    return replace(document, former=(*former.texts(body), *map(_former_entry, sections)))


def _scope(fields: dict[str, str], subfolder: str) -> outline.Context:
    patterns = next((fields[key] for key in _FILE_PATTERNS if key in fields), "").strip("[]").replace('"', "")
    always = fields.get("alwaysapply", "").lower() == "true" or patterns in ("", "**", "**/*")
    return tuple(filter(None, (subfolder and f"In {subfolder}/", "" if always else f"For {patterns}")))


def _statements(body: str, scope: outline.Context = (), *, is_index: bool = False) -> Iterator[Item]:
    for found in outline.statements(body):
        if is_index and phrasing.is_index_line(found.text):
            continue
        is_orphan = phrasing.is_reason(found.text) and all(map(phrasing.is_generic, found.context))
        yield Item(
            found.text,
            context=(*scope, *found.context),
            detail=found.detail,
            tags=tuple(part.strip("*_: ").lower() for part in found.context[-1:] if len(part.split()) < 5),
            left_out="it is a reason for nothing" if is_orphan else phrasing.why_left_out(found.text),
        )


def _open_memory(text: str) -> Iterator[Record]:
    for heading, body in markdown.sections(text):
        title = heading.rpartition(" › ")[2]
        if listed := [found for block in markdown.blocks(body) if (found := _SALIENT.match(block))]:
            yield from (
                {"text": f[4], "salience": f[1], "tags": f[2], "pinned": bool(f[3]), "type": title.partition(" ")[0]}
                for f in listed
            )
        elif title.lower() == "temporal facts":
            yield from _statements(body)
        elif body.strip() and (" › " in heading or "openmemory" not in title.lower()):
            entry = _entry(body)
            yield entry | {"name": title, "type": entry.get("sector") or title}


def _labelled(text: str) -> tuple[dict[str, str], str]:
    fields, body = front_matter.split(text)
    fields |= {key.lower(): value for key, value in _LABELLED.findall(body) if key.lower() in _LABELS}
    return fields, _LABELLED.sub(lambda found: "" if found[1].lower() in _LABELS else found[0], body).strip()


def _entry(text: str) -> dict[str, object]:
    """One memory. Its text is the opening where that stands alone, and its detail is all of it."""
    fields, body = _labelled(text)
    if (title := _TITLE.match(body)) and "description" not in fields:
        return {**fields, "text": title[1], "detail": body[title.end() :]}
    nodes, found = blocks.parse(body), list(outline.statements(body))
    opening = found[0] if found else None
    is_a_paragraph = bool(nodes) and nodes[0].type == "paragraph" and all(n.type not in blocks.LISTS for n in nodes[:2])
    if opening and is_a_paragraph and not opening.context:
        # A reason often follows on the very next line.
        first, *rest = re.split(r" (?=\*\*(?:Why|How to apply)\W)", opening.text)
        said = " ".join((first, *filter(phrasing.is_exception, rest)))
    else:
        said = " ".join(blocks.flat([node]) + (":" if node.type == "heading" else "") for node in nodes)
    if not said or len(said) > outline.WHOLE:
        said = fields.get("description") or said
    return {**fields, "text": said, "detail": "" if body == said else body}


def _former_entry(text: str) -> str:
    fields, body = _labelled(text)
    if title := _TITLE.match(body):
        return title[1].strip()
    first = body.partition("\n\n")[0].strip()
    return first if 0 < len(first) <= outline.WHOLE else fields.get("description") or first
