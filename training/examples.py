"""Write what the encoder learns from, a JSON object a line: python -m training.examples OUT HISTORY…"""

import json
import random
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from curator.judge.inputs import bare
from curator.judge.local import spans
from curator.judge.local.drafts import Form, as_sentence, as_shown, indirect
from curator.judge.local.spans import Span
from curator.judge.remarks import Kind
from curator.language.lookalikes import Lookalikes
from curator.turns import EDIT, SHELL
from training.corpus import Label, habits, labels_of, remarks_in, written_drafts, written_messages, written_pairs

Example = dict[str, Any]

_CUTS_OF_A_LABELLED_SENTENCE = 2
_REQUESTS = (
    "Remember: ",
    "remember: ",
    "Remember that ",
    "remember ",
    "keep in mind: ",
    "note for later: ",
    "Please remember, ",
)
_REQUESTS_ADDED = 300


def fitness(message: str, span: Span, label: Label) -> tuple[float, float]:
    """How far the span is an instance of the labelled words, and how well it would serve as their memory."""
    shared, size = span.overlap(label.span), label.span.end - label.span.start
    if shared < 0.5 * min(size, span.end - span.start):
        return 0, 0
    wanted = len(spans.wording(label.span.of(message)))
    if shared < 0.85 * min(size, wanted):
        return (0.8, 0.3 * label.clear) if shared > size / 2 else (0.3, 0)
    extra = len(spans.wording(span.of(message))) - wanted
    return 1, label.clear * (1 if extra <= 12 else 0.6 if extra <= 60 else 0.35)


def example(shown: str, label: Label | None, lasts: float, clear: float, *, once: bool = True) -> Example:
    """A target of None teaches nothing. What was said only `once` and is a must has been stated in so many words."""
    marks = label.marks if label and lasts else ""
    kept, is_must = "w" not in marks, bool(label and label.tier == "must")
    kinds = [float(label is not None and lasts >= 0.8 and label.fact in facts) * lasts for facts in habits().values()]
    return {
        "text": bare(shown),
        "fact": label.fact if label and lasts == 1 and kept else "",
        "category": "pdec".find(marks[:1] or "-"),
        "lasts": lasts * kept,
        "clear": clear if lasts and kept else None,
        "must": lasts * kept * is_must,
        "stated": 0 if not (lasts and kept) else 1 if once and is_must and lasts == 1 and clear else None,
        "everywhere": lasts * ("g" in marks),
        "withdraws": lasts * (not kept),
        "habits": kinds if label is None or label.fact or not lasts else None,
    }


def of_message(
    message: str, setting: str, labels: Sequence[Label], repeated: Collection[str], rng: random.Random
) -> Iterator[Example]:
    whole = spans.whole_sentences(message)
    chosen = [*whole, *(label.span for label in labels)]
    for index, sentence in enumerate(whole):
        cuts = list(spans.variants(message, whole, index))
        is_labelled = any(sentence.overlap(label.span) for label in labels)
        wanted = _CUTS_OF_A_LABELLED_SENTENCE if is_labelled else int(rng.random() < 0.3)
        chosen += rng.sample(cuts, min(wanted, len(cuts)))
    for span in dict.fromkeys(chosen):
        best = max(labels, key=lambda label: fitness(message, span, label), default=None)
        yield example(
            setting + span.of(message),
            best,
            *(fitness(message, span, best) if best else (0, 0)),
            once=not best or best.fact not in repeated,
        )


def of_project(folder: Path, rng: random.Random) -> Iterator[Example]:
    remarks = remarks_in(folder)
    labelled = labels_of(folder.name, remarks)
    sessions = {(label.fact, remark.source) for remark in remarks for label in labelled.get(remark.id, [])}
    repeated = {fact for fact, count in Counter(fact for fact, _ in sessions).items() if count > 1}
    for remark in remarks:
        labels = labelled.get(remark.id, [])
        if remark.kind is Kind.STATEMENT:
            setting = spans.setting(remark.length, rejected=remark.turn.tool in (EDIT, SHELL))
            yield from of_message(remark.turn.text, setting, [x for x in labels if x.form is Form.SAID], repeated, rng)
        if draft := indirect(remark):
            label = next((label for label in labels if label.form is draft.form), None)
            yield example(draft.shown, label, bool(label), bool(label and label.clear))


def pairs_in(folder: Path, rng: random.Random) -> Iterator[Example]:
    """Each saying with another of the same fact, and with the most like it of another fact."""
    remarks = remarks_in(folder)
    labelled = labels_of(folder.name, remarks)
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


def pair(relation: str, older: str, newer: str) -> Example:
    older, newer = (as_sentence(spans.wording(text)) for text in (older, newer))
    return {"relation": relation, "older": bare(older), "text": bare(newer)}


def written(rng: random.Random) -> Iterator[Example]:
    plain_ones: list[str] = []
    for message, labels in written_messages():
        # Or the setting would tell the encoder which examples are real.
        setting = spans.setting(rng.choice([0] * 9 + [300]), rejected=rng.random() < 0.03)
        yield from of_message(message, setting, labels, (), rng)
        plain_ones += [label.span.of(message) for label in labels if "w" not in label.marks]
        plain_ones += [message] * (not labels and "?" not in message and message.isascii() and rng.random() < 0.3)
    for words in rng.sample(plain_ones, _REQUESTS_ADDED):  # Whatever a person asks to have remembered is wanted.
        yield example(rng.choice(_REQUESTS) + words, Label("", "must", "", True), 1, 1)
    for form, text, worth in written_drafts():
        yield example(as_shown(form, text), Label("", "must", "d" if form is Form.CHOICE else "c", True), worth, worth)


def main(out: str, *folders: str) -> None:
    rng = random.Random(0)
    sources = {"written": written(rng)} | {Path(folder).name: of_project(Path(folder), rng) for folder in folders}
    pairs = {Path(folder).name: pairs_in(Path(folder), rng) for folder in folders}
    pairs["written"] = (pair(*row) for row in written_pairs())
    with open(out, "w") as file:
        for source, examples in sources.items():
            distinct = {e["text"]: e for e in sorted(examples, key=lambda e: e["lasts"])}
            file.writelines(json.dumps(e | {"source": source}) + "\n" for e in (*distinct.values(), *pairs[source]))


if __name__ == "__main__":
    main(*sys.argv[1:])
