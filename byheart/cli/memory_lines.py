"""Memories as a person reads them."""

from collections.abc import Iterator, Sequence

from byheart.cli.output import dim, fields, line, styled
from curator.language.text import one_line, shorten
from curator.model import Status
from curator.model.views import MemoryView, PassageView

_COLOURS = {"preference": "magenta", "decision": "blue", "case": "yellow", "entity": "cyan", "pattern": "green"}


def heading(memory: MemoryView) -> str:
    holds = {
        memory.status.value: memory.status is not Status.ACTIVE,
        "pinned": memory.pinned,
        "rule": memory.rule,
        f"{memory.acts} `{one_line(memory.command)}`": memory.rule and memory.command,
        f"noted by {' and '.join(memory.noted_by)}": memory.noted_by,
        "group": memory.scope == "group",
        f"stale: {memory.stale}": memory.stale,
        f"on {memory.branch}": memory.branch,
    }
    marks = [mark for mark in holds if holds[mark]]
    category = styled(memory.category.value, fg=_COLOURS.get(memory.category))
    times = f"  said in {memory.times_said} sessions" if memory.times_said > 1 else ""
    where = dim(f"{memory.project or 'global'}  {memory.said_at:%Y-%m-%d}{times}")
    return line(styled(memory.id[:8], bold=True), category, where, *(styled(mark, fg="red") for mark in marks))


def card(memory: MemoryView, *, quote: bool = False) -> Iterator[str]:
    yield heading(memory)
    yield f"  {one_line(memory.text)}"
    if quote and memory.evidence:
        yield dim(f"  “{shorten(one_line(memory.evidence), 160)}”")


def cards(memories: Sequence[MemoryView], empty: str, *, quote: bool = False) -> Iterator[str]:
    if not memories:
        yield empty
    for memory in memories:
        yield from card(memory, quote=quote)


def in_full(memory: MemoryView, text: str | None = None) -> Iterator[str]:
    yield heading(memory)
    yield from fields(
        ("name", memory.name),
        ("text", text or memory.text),
        ("detail", memory.detail),
        ("evidence", memory.evidence and f"“{memory.evidence}”"),
        ("source", " ".join(filter(None, (memory.source.agent, memory.source.session)))),
        ("importance", memory.importance),
        ("tags", ", ".join(memory.tags)),
        ("replaced by", memory.superseded_by),
        ("uri", memory.uri),
    )


def passage_heading(passage: PassageView) -> str:
    where = dim(
        f"{passage.project or 'global'}  {passage.said_at:%Y-%m-%d %H:%M}  {passage.origin or passage.source.agent}"
    )
    return line(styled(passage.id[:8], bold=True), passage.speaker.value, where)
