"""Markdown as records: a file for each memory, a section for each, or a bullet or paragraph for each."""

import re
from collections.abc import Iterator

from pipelines import front_matter, markdown
from pipelines.export import END, START

Record = dict[str, object]

_LABELLED = re.compile(r"^[-* ]{0,2}\*\*(\w[\w ]{0,20}?)(?::\*\*|\*\*:) *(.*)$\n?", re.M)
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\] )?")
_SALIENT = re.compile(r"\*\*(\d+%)\*\*(?: \[([^\]]*)\]| (\(pinned\)))*: (.*)", re.S)


def flavour(text: str) -> str:
    if re.match(r"\s*# .*OpenMemory", text, re.I):
        return "openmemory"
    if re.search(r"^\*\*type:\*\*", text[:600], re.I | re.M) and re.match(r"\s*# E\d+", text, re.I):
        return "vibedoc"
    return "claude-code" if front_matter.split(text)[0].keys() >= {"name", "type"} else "markdown"


def records(text: str, form: str) -> Iterator[Record]:
    if form in ("claude-code", "vibedoc"):
        yield _entry(text)
        return
    text = re.sub(rf"{START}.*?{END}|<!--.*?-->", "", front_matter.split(text)[1], flags=re.S)
    for heading, body in markdown.sections(text):
        title, blocks = heading.rpartition(" › ")[2], markdown.blocks(body)
        if form != "openmemory":
            yield from _blocks(title, blocks)
        elif listed := [found for block in blocks if (found := _SALIENT.match(_BULLET.sub("", block, count=1)))]:
            yield from (
                {"text": f[4], "salience": f[1], "tags": f[2], "pinned": bool(f[3]), "type": title.partition(" ")[0]}
                for f in listed
            )
        elif title.lower() == "temporal facts":
            yield from _blocks("", blocks)
        elif body.strip() and (" › " in heading or "openmemory" not in title.lower()):
            entry = _entry(body)
            yield entry | {"name": title, "type": entry.get("sector") or title}


def _entry(text: str) -> Record:
    fields, body = front_matter.split(text)
    known = ("type", "scope", "sector", "salience", "pinned", "tags", "created", "updated", "date", "by", "source")
    fields |= {key.lower(): value for key, value in _LABELLED.findall(body) if key.lower() in known}
    body = _LABELLED.sub(lambda found: "" if found[1].lower() in known else found[0], body).strip()
    if title := re.match(r"# +(?:E\d+\W+)?(.*)", body, re.I):
        return {**fields, "text": title[1], "detail": body[title.end() :]}
    first = body.partition("\n\n")[0]
    return {
        **fields,
        "text": first if 0 < len(first) <= 400 else fields.get("description") or first,
        "detail": body if body != first or len(first) > 400 else "",
    }


def _blocks(title: str, blocks: list[str]) -> Iterator[Record]:
    lead = ""
    for block in blocks:
        if re.fullmatch(r"[-=*_ ]+|@\S+", block):
            continue
        if block.endswith(":") and not _BULLET.match(block) and len(block) < 200:
            lead = " ".join(block.split())
            continue
        is_code, bullet = block.startswith("```"), _BULLET.match(block)
        text = (
            block.partition("\n")[2].rstrip("`").strip()
            if is_code
            else " ".join(block[bullet.end() if bullet else 0 :].split())
        )
        # A few words, or a bare command, mean little without what they stand under.
        context = (
            lead
            if lead and (is_code or bullet)
            else f"{title}:"
            if title and (is_code or len(text.split()) < 4)
            else ""
        )
        yield {"text": f"{context} {text}".strip() if text else "", "tags": [title.lower()] if title else []}
        lead = lead if bullet else ""
