"""How a row looks. All text is made into Rich Text objects, so none of it is ever read as markup."""

from collections.abc import Iterator
from datetime import datetime, time
from itertools import takewhile

from rich.text import Text

from byheart.opening import Parts
from byheart.tui.rows import Logged, Row
from curator.clock import now
from curator.language.text import one_line, plural, printable, shorten
from curator.language.typed import Typed
from curator.lifecycle import changelog, history, lookup, review
from curator.model import Memory, Status
from curator.model.views import MemoryView
from curator.recall.sessions import SessionView

_LONGEST_LABEL = 300
_LONGEST_DETAIL = 20_000
_CONFLICT = "These disagree. 1 or 2 keeps that one and retires the other; b keeps both."


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def label(row: Row, *, query: str = "", is_chosen: bool = False, outcome: str = "") -> Text:
    kind, text = _kind_and_text(row)
    text = one_line(text[:_LONGEST_LABEL])
    pieces = Typed(query).marked(text) if query else [text]
    style = "dim strike" if outcome else ""
    words = (plain(piece, "bold underline" if i % 2 else style) for i, piece in enumerate(pieces))
    start = plain(f"{outcome or kind:<12} ", "yellow" if outcome else "dim")
    return Text.assemble(plain("● " if is_chosen else "  ", "bold green"), start, *words)


def detail(parts: Parts, row: Row, *, in_full: bool) -> Text:
    """Only `in_full` reads the journal."""
    match row:
        case Memory():
            lines = [*_memory(parts, row.id), *(_history(parts, row.id) if in_full else ())]
        case review.Item(kind="conflict"):
            sides = (line for n, key in enumerate(row.ids, 1) for line in _memory(parts, key, f"{n}. "))
            lines = [plain(_CONFLICT, "yellow"), *sides]
        case review.Item():
            lines = [plain(row.reason, "yellow"), *(line for key in row.ids for line in _memory(parts, key))]
        case Logged():
            lines = list(_run(changelog.described(parts.store, row.commit))) if in_full else []
        case SessionView():
            about = plain(f"{row.id} · {row.project} · {row.status}", "dim")
            lines = [about, plain(row.summary, "bold"), plain(row.working_state)]
        case _:
            lines = [plain("\n".join(row.paths) if row else ""), plain("Enter shows its memories.", "dim")]
    return Text("\n").join(line for line in lines if line)


def quoted(text: str) -> str:
    return f"“{shorten(one_line(text), 48).removesuffix('.')}”"


def _kind_and_text(row: Row) -> tuple[str, str]:
    match row:
        case Memory():
            kind: str = "rule" if row.rule else "fact" if row.fact else row.category
            if not row.holds_at(now()):
                kind = "not yet" if row.status is Status.ACTIVE else row.status
            return f"{kind}{'*' if row.pinned else ''}", f"(agent) {row.text}" if row.noted_by else row.text
        case review.Item(kind="conflict"):
            return row.kind, _side_by_side(row.memory.text, row.others[0].text)
        case review.Item():
            return row.kind, row.memory.text
        case Logged():
            return row.commit.run.actor.partition(":")[0], f"{_local(row.commit.at)}  {row.about}"
        case SessionView():
            return row.agent, f"{_local(row.last_active)}  {row.intent or row.summary}"
        case lookup.ProjectView():
            return plural(row.memories, "memory"), row.name
    return "", "All projects"


def _side_by_side(first: str, second: str) -> str:
    """The second from where it differs, so that both fit on a line."""
    pairs = zip(first.split(), second.split(), strict=False)
    same = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return f"{shorten(first, 120)} ≠ {'… ' if same else ''}{' '.join(second.split()[same:])}"


def _memory(parts: Parts, key: str, number: str = "") -> Iterator[Text]:
    if (memory := parts.store.read()[Memory].get(key)) is None:
        return
    yield plain(number + memory.whole_text[:_LONGEST_DETAIL], "bold")
    yield plain(" · ".join(filter(None, _marks(MemoryView.of(memory)))), "dim")
    yield plain((memory.detail or "")[:_LONGEST_DETAIL] if memory.whole_text == memory.text else "")
    for said in (receipt for receipt in memory.receipts if receipt.quote):
        yield Text.assemble(plain(f"{_local(said.said_at)}  ", "dim"), plain(f"“{said.quote}”", "italic cyan"))


def _marks(memory: MemoryView) -> tuple[str | None, ...]:
    return (
        memory.id[:8],
        memory.project or "global",
        _local(memory.said_at)[:10],
        memory.status if memory.status is not Status.ACTIVE else "",
        "pinned" if memory.pinned else "",
        f"{memory.acts} {memory.command}" if memory.rule and memory.command else "",
        memory.stale,
        f"noted by {' and '.join(memory.noted_by)}" if memory.noted_by else "",
    )


def _history(parts: Parts, key: str) -> Iterator[Text]:
    why = history.why(parts.store, key)
    for link in (link for link in why.links if link.relation == "supersedes"):
        yield plain(f"{'It replaced' if link.outgoing else 'It was replaced by'}: {link.memory.text}")
    for event in why.history:
        yield plain(f"{_local(event.at)}  {event.action.word}{event.reason and f': {event.reason}'}", "dim")


def _run(run: changelog.LoggedRun) -> Iterator[Text]:
    yield plain(f"Run {run.line.run}{' is undone.' if run.line.undone else '. Enter, twice, undoes it.'}", "yellow")
    for change in run.changes:
        yield Text.assemble(plain(f"{change.how}: ", "dim"), plain(one_line(change.text)))
    yield plain(f"and {run.more:,} more" if run.more else "", "dim")


def _local(moment: datetime) -> str:
    """A bare date was stored as its first moment in UTC, which further west is still the day before."""
    return f"{moment:%Y-%m-%d}" if moment.time() == time() else f"{moment.astimezone():%Y-%m-%d %H:%M}"
