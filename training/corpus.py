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

from curator.judge.local.drafts import Form
from curator.judge.local.spans import Span
from curator.judge.remarks import Remark
from curator.model import Source
from curator.turns import Excerpt
from pipelines.curate.gather import gather
from pipelines.curate.stretches import stretches
from pipelines.readers.discovery import CLAUDE, CODEX, Transcript

HERE = Path(__file__).parent
_MARKED = re.compile(r"⟦(\w+)\|(.*?)⟧")


@dataclass(frozen=True)
class Label:
    """One place where a fact is said. It is `clear` if those words read on their own.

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


def labels_of(project: str, remarks: list[Remark]) -> dict[str, list[Label]]:
    """By remark. A label holds none of the project's words: it finds them by their length and checksum."""
    texts = {remark.id: remark.turn.text for remark in remarks}
    found: dict[str, list[Label]] = {}
    with (HERE / "labels" / f"{project}.csv").open() as file:
        for row in csv.DictReader(file):
            if span := _find(texts.get(row["remark"], ""), int(row["length"]), int(row["crc32"], 16)):
                fact, clear = f"{project}:{row['fact']}", row["clear"] == "1"
                label = Label(fact, row["tier"], row["marks"], clear, Form(row["form"]), span)
                found.setdefault(row["remark"], []).append(label)
    return found


@cache
def habits() -> dict[str, list[str]]:
    """The kinds of habit that recur across projects, each with its facts."""
    with (HERE / "habits.csv").open() as file:
        return {row["habit"]: row["facts"].split() for row in csv.DictReader(file)}


def written_messages() -> Iterator[tuple[str, list[Label]]]:
    for name in ("english", "languages", "contrasts"):
        for line in (HERE / "written" / f"{name}.txt").read_text().splitlines():
            message = _MARKED.sub(r"\2", line)
            spans = ((marks, message.index(words), len(words)) for marks, words in _MARKED.findall(line))
            yield message, [Label("", "must", marks, True, span=Span(at, at + size)) for marks, at, size in spans]


def written_drafts() -> Iterator[tuple[Form, str, bool]]:
    for line in (HERE / "written/agent.txt").read_text().splitlines():
        worth, form, text = line.split("\t", 2)
        yield Form(form), text, worth == "1"


def written_pairs() -> Iterator[list[str]]:
    """How two statements stand to each other, the older, and the newer."""
    return (line.split("\t") for line in (HERE / "written/pairs.txt").read_text().splitlines())


def _find(text: str, length: int, checksum: int) -> Span | None:
    starts = range(len(text) - length + 1)
    return next(
        (Span(at, at + length) for at in starts if zlib.crc32(text[at : at + length].encode()) == checksum), None
    )
