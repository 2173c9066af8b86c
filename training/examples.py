"""Write what the encoder learns from, a JSON object a line: python -m training.examples OUT HISTORY…

An example is some pieces of text that are read together, with targets for each. A target that is left out
teaches nothing.
"""

import json
import random
import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from curator.judge.inputs import CATEGORIES, RELATIONS, bare
from curator.judge.local import spans
from curator.judge.local.drafts import Form, as_sentence, as_shown
from curator.judge.local.spans import Span
from curator.language.lookalikes import Lookalikes
from training import corpus
from training.corpus import Label, kinds, labels_of, remarks_in

Example = dict[str, Any]
Targets = dict[str, Any]

_REQUESTS = ("Remember: ", "remember that ", "keep in mind: ", "note for later: ", "Please remember, ")
_REQUESTS_ADDED = 300
# The shares that are also read alone, as a memory is: of what is marked in the written messages, and of junk.
_MARKED_ALONE = 0.35
_JUNK_ALONE = 0.12
_STATED = {"stated": 1, "minor": 0.3}


def covering(message: str, span: Span, labels: Sequence[Label]) -> list[Label]:
    """The labels that take in most of the span, or that it mostly takes in."""
    size = len(spans.wording(span.of(message))) or span.end - span.start
    said = (label for label in labels if label.form is Form.SAID)
    return [x for x in said if span.overlap(x.span) >= 0.5 * min(size, x.span.end - x.span.start) > 0]


def targets(labels: Sequence[Label], facts: Sequence[Label] | None = None) -> Targets:
    kept = [label for label in labels if "w" not in label.marks]
    named = sorted({kinds().index(label.fact) for label in kept if label.fact in kinds()})
    stated = max((_STATED.get(label.tier, 0) for label in kept), default=0)
    found: Targets = {"lasts": 1 if kept else 0.6 * bool(facts), "stated": stated, "withdraws": len(kept) < len(labels)}
    if named or stated < 1 or facts is not None:  # Most written rules were given no kind, though they may have one.
        found |= {"habit": bool(named), "kinds": named}
    if kept:
        found |= {"everywhere": "g" in kept[0].marks, "category": CATEGORIES.find(kept[0].marks[:1] or "-")}
    if facts is not None:
        found["must"] = any(fact.tier == "must" for fact in facts)
    return found


def alone(text: str, labels: Sequence[Label], facts: Sequence[Label] | None = None) -> Example:
    found = targets(labels, facts)
    if not found.pop("everywhere", True):  # The words that widen its scope may have been left behind.
        found["everywhere"] = False
    if labels:
        found["clear"] = all(label.clear for label in labels)
    return {"pieces": bare([text]), "targets": [found], "fact": facts[0].fact if facts else ""}


def of_message(
    message: str, known: Sequence[Span], labels: Sequence[Label], facts: Sequence[Label] | None, rng: random.Random
) -> Iterator[Example]:
    """Only the `known` sentences were labelled. The others are read as their surroundings."""

    def at(span: Span) -> tuple[list[Label], list[Label] | None]:
        return covering(message, span, labels), None if facts is None else covering(message, span, facts)

    whole = spans.whole_sentences(message)
    for run in spans.runs(message, whole):
        rows = [targets(*at(clause)) if any(map(clause.overlap, known)) else {} for clause in run]
        for (before, clause), row in zip(pairwise(run), rows[1:], strict=True):
            these, those = ({label.span for label in at(part)[0]} for part in (before, clause))
            in_one_sentence = any(sentence.overlap(before) and sentence.overlap(clause) for sentence in whole)
            if row and (these or those or rng.random() < 0.3):
                row["joins"] = bool(these & those) if these or those else in_one_sentence
        if any(rows):
            yield {"pieces": bare(spans.pieces(message, run)), "targets": rows}
    for span in dict.fromkeys(label.span for label in labels if label.form is Form.SAID):
        if facts is not None or rng.random() < _MARKED_ALONE:
            yield alone(spans.wording(span.of(message)), [x for x in labels if x.span == span], at(span)[1])
    for span in known:
        if not at(span)[0] and (at(span)[1] or rng.random() < _JUNK_ALONE):
            yield alone(spans.wording(span.of(message)), *at(span))


def of_project(folder: Path, rng: random.Random) -> Iterator[Example]:
    remarks = remarks_in(folder)
    labelled, facts = (labels_of(level, folder.name, remarks) for level in ("sentences", "facts"))
    for remark, known, draft in corpus.labelled_part(remarks):
        labels, own = labelled.get(remark.id, []), facts.get(remark.id, [])
        found = list(of_message(remark.turn.text, known, labels, own, rng)) if known else []
        if draft:
            found.append(alone(draft.shown, *([x for x in some if x.form is draft.form] for some in (labels, own))))
        for row in (row for example in found for row in example["targets"] if not facts):
            row.pop("must", None)
        yield from found


def pairs_in(folder: Path, rng: random.Random) -> Iterator[Example]:
    """Each saying with another of the same fact, and with the most like it of another fact."""
    remarks = remarks_in(folder)
    labelled = labels_of("facts", folder.name, remarks)
    facts = {
        label.span.of(remark.turn.text): label.fact
        for remark in remarks
        for label in labelled.get(remark.id, [])
        if label.form is Form.SAID and "w" not in label.marks and label.span.end - label.span.start < 130
    }
    texts = list(facts)
    index = Lookalikes(texts)
    for text in rng.sample(texts, len(texts) // 2):
        repeats = [other for other in texts if other != text and facts[other] == facts[text]]
        others = [texts[i] for i in index.like(text, 20) if facts[texts[i]] != facts[text]]
        yield from (pair("same", other, text) for other in rng.sample(repeats, min(1, len(repeats))))
        yield from (pair("both", other, text) for other in others[:1] if text not in other and other not in text)


def pair(relation: str, *statements: str) -> Example:
    older, newer = (bare([as_sentence(spans.wording(text))]) for text in statements)
    return {"older": older[0], "pieces": newer, "targets": [{"relation": RELATIONS.index(relation)}]}


def written(rng: random.Random) -> Iterator[Example]:
    plain_ones: list[str] = []
    for message, labels in corpus.written_messages():
        yield from of_message(message, spans.whole_sentences(message), labels, None, rng)
        plain_ones += [label.span.of(message) for label in labels if "w" not in label.marks and label.clear]
    for words in rng.sample(plain_ones, _REQUESTS_ADDED):  # Whatever a person asks to have remembered is wanted.
        message = rng.choice(_REQUESTS) + words
        label = Label("", "stated", "", True, span=Span(len(message) - len(words), len(message)))
        yield from of_message(message, spans.whole_sentences(message), [label], None, rng)
    for form, text, worth in corpus.written_drafts():
        yield alone(as_shown(form, text), [Label("", "stated", "d" if form is Form.CHOICE else "c", True)] * worth)
    yield from (pair(*row) for row in corpus.written_pairs())


def main(out: str, *folders: str) -> None:
    rng = random.Random(0)
    sources = {"written": list(written(rng))}
    sources |= {folder.name: [*of_project(folder, rng), *pairs_in(folder, rng)] for folder in map(Path, folders)}
    with open(out, "w") as file:
        for source, examples in sources.items():
            distinct = {(e.get("older"), *e["pieces"]): e for e in examples if any(e["pieces"])}
            file.writelines(json.dumps(e | {"source": source}) + "\n" for e in distinct.values())


if __name__ == "__main__":
    main(*sys.argv[1:])
