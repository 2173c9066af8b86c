"""A Markdown file as items: one for the whole file, for each section, or for each statement."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it.tree import SyntaxTreeNode as Node

from pipelines import front_matter, markdown
from pipelines.export import END, START
from pipelines.imports import blocks, former, outline, phrasing, records
from pipelines.imports.document import Document, Record
from pipelines.imports.item import Item

FORMATS = ("markdown", "claude-code", "vibedoc")
_LABELLED = re.compile(r"^[-* ]{0,2}\*\*(\w[\w ]{0,20}?)(?::\*\*|\*\*:) *(.*)$\n?", re.M)
_LABELS = ("type", "scope", "sector", "salience", "pinned", "tags", "created", "updated", "date", "by", "source")
_SALIENT = re.compile(r"(?:[-*+] +)?\*\*(\d+%)\*\*(?: \[([^\]]*)\]| (\(pinned\)))*: (.*)", re.S)
_REASON_WITH_ITS_WORDS = re.compile(r"\W*(?:why|reasons?|rationale)[*_ ]*[:?：]\W*\w", re.I)
_TITLE = re.compile(r"# +(?:E\d+\W+)?(.*)", re.I)
# How the rule files of Claude Code, Cursor, Copilot and Kiro name the files that they are for.
_FILE_PATTERNS = ("paths", "globs", "applyto", "filematchpattern")


def flavour(text: str) -> str:
    if re.match(r"\s*# .*OpenMemory", text, re.I):
        return "openmemory"
    if re.search(r"^\*\*type:\*\*", text[:600], re.I | re.M) and re.match(r"\s*# E\d+", text, re.I):
        return "vibedoc"
    return "claude-code" if front_matter.split(text)[0].keys() >= {"name", "type"} else "markdown"


def read(text: str, tool: str, name: str, *, subfolder: str = "") -> Document:
    """`subfolder` is the part of its repository that the file is for."""
    fields, written = front_matter.split(text)
    # Not the front matter, where a session's id could be taken for a secret.
    masked = text[: text.rfind(written)] + (body := blocks.without_secrets(written))
    body = blocks.without_comments(re.sub(rf"{START}.*?{END}", "", body, flags=re.S))
    found: list[Record]
    if tool == "openmemory":
        found = list(_open_memory(body))
    elif tool == "vibedoc" or (tool == "claude-code" and fields.keys() & {"name", "type", "description"}):
        found = [_entry(masked) | {"id": "the file"}]
    else:
        found = list(_statements(body, _scope(fields, subfolder), is_index=name.upper() == "MEMORY.MD"))
    named = ((f"{name} entry {i}", record) for i, record in enumerate(found, 1))
    return replace(Document.of(tool, named, records.note), former=_former(text, tool))


def _former(text: str, tool: str) -> tuple[str, ...]:
    body = re.sub(rf"{START}.*?{END}|<!--.*?-->", "", front_matter.split(text)[1], flags=re.S)
    sections = [text] + [section for _, section in markdown.sections(body) if tool == "openmemory"]
    return (*former.texts(body), *map(_former_entry, sections))


def _scope(fields: dict[str, str], subfolder: str) -> outline.Context:
    return tuple(filter(None, (subfolder and f"In {subfolder}/", _condition(fields))))


def _condition(fields: dict[str, str]) -> str:
    """A rules file is for some files, or for when its description fits, or for always."""
    patterns = re.sub("[\"']", "", next((fields[key] for key in _FILE_PATTERNS if key in fields), "").strip("[]"))
    always = fields.get("alwaysapply", "").lower()
    if always == "true" or patterns in ("**", "**/*"):
        return ""
    if patterns:
        return f"For {patterns}"
    is_on_request = always == "false" or fields.get("trigger") in ("model_decision", "manual")
    return fields.get("description", "") if is_on_request else ""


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
    """One memory, with all of it in the detail. A text that leaves out what may qualify it ends in an ellipsis."""
    fields, body = _labelled(text)
    if (title := _TITLE.match(body)) and "description" not in fields:
        return {**fields, "text": title[1], "detail": body[title.end() :]}
    nodes = blocks.parse(body)
    parts = [part for node in nodes for part in _without_reasons(blocks.flat([node]), node.type)]
    said = whole = " ".join(parts)
    if not whole or len(whole) > outline.WHOLE:
        opening = parts[0] if parts and _opens_with_a_statement(nodes) and len(parts[0]) <= outline.WHOLE else ""
        said = opening or fields.get("description") or whole or body
        if phrasing.may_qualify(whole.removeprefix(said)):
            said += " …"
    return {**fields, "text": said, "detail": "" if body == said else body}


def _without_reasons(text: str, kind: str) -> list[str]:
    """A reason often follows on the very next line. "How to apply" is no reason here: it says where a note holds."""
    parts = re.split(r" (?=\*\*(?:Why|How to apply)\W)", f"{text}:" if kind == "heading" else text)
    return [part for part in parts if part and not _REASON_WITH_ITS_WORDS.match(part)]


def _opens_with_a_statement(nodes: Sequence[Node]) -> bool:
    is_a_paragraph = nodes[0].type == "paragraph" and all(node.type not in blocks.LISTS for node in nodes[:2])
    opening = blocks.flat(nodes[:1])
    return is_a_paragraph and not (opening.rstrip("*_").endswith((":", "：")) or blocks.is_stressed(opening))


def _former_entry(text: str) -> str:
    fields, body = _labelled(text)
    if title := _TITLE.match(body):
        return title[1].strip()
    first = body.partition("\n\n")[0].strip()
    return first if 0 < len(first) <= outline.WHOLE else fields.get("description") or first
