"""Exports in JSON, and telling which tool made one."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from curator.errors import ByheartError
from pipelines.imports import records
from pipelines.imports.document import Document, Opened
from pipelines.imports.item import Fields

DEEPEST = 100
_TELLTALES = {
    "uri": "rememora",
    "fact": "zep",
    "memory_session_id": "claude-mem",
    "sdk_session_id": "claude-mem",
    "narrative": "claude-mem",
    "memory": "mem0",
    "content": "openmemory",
}
_LISTS = ("results", "memories", "edges", "facts", "observations", "data")
_PAGE_SIZES = {"mem0": (20, 100), "rememora": (10_000,)}


def read(text: str, form: str, name: str) -> Opened:
    value = _parsed(text, name)
    top = Fields(value if isinstance(value, dict) else {})
    if form == "byheart" or top.text("format") == "byheart":
        return Opened("byheart", own=value)
    listed = value if isinstance(value, list) else top.get(*_LISTS)
    if isinstance(listed, dict):
        listed = (top := Fields(listed)).get(*_LISTS)
    if listed is None and any(key in top for key in _TELLTALES):
        listed = [value]
    if not isinstance(listed, list):
        raise ByheartError(f"{name} holds no list of memories.", f"byheart imports: {', '.join(records.BY_FORMAT)}.")
    form = _tool(listed, "claude-mem" if form == "auto" and "observations" in top else form, name)
    convert, named = records.BY_FORMAT[form], list(enumerate(listed, 1))
    if form == "zep":
        nodes = [record for record in listed if _is_node(record)]
        convert = partial(records.zep, names=_names(top.entries("nodes", "entities") + nodes))
        named = [(i, record) for i, record in named if not _is_node(record)]
    elif form == "openmemory":
        convert = partial(records.openmemory, names=_names(top.entries("categories")))
    document = Document.of(form, ((f"record {i}", record) for i, record in named), convert)
    document = replace(document, is_partial=len(listed) in _PAGE_SIZES.get(form, ()) or bool(top.get("next")))
    return Opened(form, (document,), warnings=tuple(_warnings(document, top, len(listed))))


def _tool(listed: list[Any], form: str, name: str) -> str:
    samples = [Fields(record) for record in (*listed[:200], *listed[-1:]) if isinstance(record, dict) and record]
    seen = [tool for key, tool in _TELLTALES.items() if any(key in sample for sample in samples)]
    if form == "auto":
        if samples and not seen:
            raise ByheartError(f"It is not plain which tool made {name}.", "Say so with --format.")
        return seen[0] if seen else "mem0"
    if seen and form not in seen:
        raise ByheartError(f"{name} looks like {seen[0]}'s format, not {form}'s.", f"Use --format {seen[0]}.")
    return form


def _is_node(record: object) -> bool:
    return (
        isinstance(record, dict) and "fact" not in (fields := Fields(record)) and "uuid" in fields and "name" in fields
    )


def _names(listed: list[Any]) -> records.Names:
    found = (Fields(record) for record in listed if isinstance(record, dict))
    return {key: name for fields in found if (key := fields.text("uuid", "id")) and (name := fields.text("name"))}


def _warnings(document: Document, top: Fields, count: int) -> Iterator[str]:
    if document.is_partial:
        yield f"It holds {count:,} records, which is where {document.tool} ends a page. Check that the export is whole."
    if document.tool == "zep" and (nameless := sum(not (item.fact or item.left_out) for _, item in document.items)):
        yield (
            f"The nodes of {nameless:,} of its edges have no names here, so those are plain memories and not facts. "
            'Export {"nodes": […], "edges": […]} to have both.'
        )
    if document.tool == "claude-mem" and top.entries("summaries") + top.entries("prompts"):
        yield "Only its observations are taken, not its summaries of sessions or its prompts."


def _parsed(text: str, name: str) -> Any:
    too_deep = ByheartError(f"{name} is nested deeper than {DEEPEST} levels.", "Check that it is an export.")
    try:
        try:
            value = json.loads(text, strict=False)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            value = [json.loads(line, strict=False) for line in text.split("\n") if line.strip()]
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ByheartError(f"{name} is not valid JSON: {error}.", "Export it again, or correct that place.") from None
    level = [value]
    for _ in range(DEEPEST):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node if isinstance(node, list) else ())
            if isinstance(child, dict | list)
        ]
    if level:
        raise too_deep
    return value
