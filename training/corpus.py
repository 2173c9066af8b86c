"""Real projects' remarks with their labels, and the model-written examples."""

import csv
import gzip
import re
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from curator.agents import CLAUDE, CODEX
from curator.judge.local.drafts import Draft, Form, indirect
from curator.judge.local.spans import Span, whole_sentences
from curator.judge.remarks import Kind, Remark
from curator.model import Source
from curator.model.turns import Excerpt
from pipelines.curate.gather import gather
from pipelines.curate.stretches import stretches
from pipelines.readers.discovery import Transcript

HERE = Path(__file__).parent
_MARKED = re.compile(r"⟦([\w~]+):?([\w-]*)\|(.*?)⟧", re.S)
_LONG = 1200
_OF_A_LONG_ONE = 12
_SHORTEST = 8
_MOST_LINES = 10_000
_SAMPLE = {"long": 150, Kind.FIX: 45, Kind.CAUSE: 25, Kind.STATEMENT: _MOST_LINES}


@dataclass(frozen=True)
class Label:
    """One place where something worth keeping is said. It is `clear` if those words read on their own.

    Among the facts, which were labelled with a whole project in view, the `tier` is must or may. Among the sentences,
    which were labelled by their words alone, it is stated, habit or minor, and the `fact` is a kind of habit.
    `marks` is a category's first letter, or w for a withdrawal, with g if it holds everywhere.
    """

    fact: str
    tier: str
    marks: str
    clear: bool
    form: Form = Form.SAID
    span: Span = Span(0, 0)  # noqa: RUF009  (immutable)


@cache
def remarks_in(folder: Path) -> list[Remark]:
    """Of a folder with a `sessions/NUMBER.AGENT.ID.jsonl.gz` for each session."""
    found: dict[str, Remark] = {}
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as unpacked:
        for path in sorted(folder.glob("sessions/*.gz")):
            number, agent = path.name.split(".")[:2]
            Path(unpacked.name).write_bytes(gzip.decompress(path.read_bytes()))
            for stretch in stretches(Transcript.at(unpacked.name, CODEX if agent == "codex" else CLAUDE), None):
                for remark in gather(Excerpt(stretch.turns, stretch.start, folder.name, Source(agent, number))):
                    found.setdefault(remark.id, remark)
    return list(found.values())


def labels_of(level: str, project: str, remarks: list[Remark]) -> dict[str, list[Label]]:
    """Of the `facts` or the `sentences`, by remark. A label finds its words by their length and checksum."""
    texts, path = {remark.id: remark.turn.text for remark in remarks}, HERE / "labels" / level / f"{project}.csv"
    found: dict[str, list[Label]] = {}
    for row in csv.DictReader(path.read_text().splitlines() if path.exists() else ()):
        if span := _find(texts.get(row["remark"], ""), int(row["length"]), int(row["crc32"], 16)):
            fact = f"{project}/{row['fact']}" if level == "facts" else row["fact"]
            label = Label(fact, row["tier"], row["marks"], row["clear"] == "1", Form(row["form"]), span)
            found.setdefault(row["remark"], []).append(label)
    return found


def labelled_part(remarks: list[Remark]) -> Iterator[tuple[Remark, list[Span], Draft | None]]:
    """The sentences and drafts that got a label of their own or were found to be junk: each wording once,
    and a sample.
    """
    left, seen = dict(_SAMPLE), set[str]()
    for remark in remarks:
        message, is_long, fresh = remark.turn.text, remark.length > _LONG, []
        if remark.kind is Kind.STATEMENT and (not is_long or left["long"] > 0):
            for span in whole_sentences(message)[: _OF_A_LONG_ONE if is_long else None]:
                if span.of(message) not in seen and span.end - span.start >= _SHORTEST:
                    seen.add(span.of(message))
                    fresh.append(span)
            left["long"] -= is_long * len(fresh)
        draft = indirect(remark)
        if draft and draft.shown not in seen and left[remark.kind] > 0:
            seen.add(draft.shown)
            left[remark.kind] -= 1
        else:
            draft = None
        yield remark, fresh, draft
        if len(seen) > _MOST_LINES:
            return


@cache
def kinds() -> list[str]:
    """Of habit, as they recur across projects."""
    return [line.partition(":")[0] for line in (HERE / "kinds.txt").read_text().splitlines()]


def written_messages() -> Iterator[tuple[str, list[Label]]]:
    """A mark is `⟦MARKS:KIND|words⟧`, with h for a request of the moment and ~ for words that do not read
    on their own.
    """
    for name in ("messages", "habits", "languages"):
        for line in _written(name):
            message, labels = _MARKED.sub(r"\3", line := line.replace("\\n", "\n")), []
            for marks, kind, words in _MARKED.findall(line):
                span = Span(at := message.index(words), at + len(words))
                tier, category = "habit" if "h" in marks else "stated", marks.replace("h", "p").replace("~", "")
                labels.append(Label(kind, tier, category, "~" not in marks, span=span))
            yield message, labels


def written_drafts() -> Iterator[tuple[Form, str, bool]]:
    for worth, form, text in (line.split("\t", 2) for line in _written("agent")):
        yield Form(form), text, worth == "1"


def written_pairs() -> Iterator[list[str]]:
    """How two statements stand to each other, the older, and the newer."""
    return (line.split("\t") for line in _written("pairs"))


def _written(name: str) -> list[str]:
    return (HERE / "written" / f"{name}.txt").read_text().splitlines()


def _find(text: str, length: int, checksum: int) -> Span | None:
    starts = range(len(text) - length + 1)
    return next(
        (Span(at, at + length) for at in starts if zlib.crc32(text[at : at + length].encode()) == checksum), None
    )
