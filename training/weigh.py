"""Fit the weights of a topic's features, and print the curve: python -m training.weigh HISTORY…

The encoder must not have been trained on these projects. Each project's figures come from weights fitted on the others.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from curator.judge.encoder import FOLDER, Encoder, shipped_encoder
from curator.judge.judge import Gathered
from curator.judge.local.drafts import Form
from curator.judge.local.judge import NEEDED_SHARE, LocalJudge, is_a_common_habit, is_stated
from curator.judge.local.sayings import Saying, sayings_in
from curator.judge.local.spans import Span
from training.corpus import Label, labels_of, remarks_in
from training.examples import fitness

Weights = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Row:
    """A topic, with the facts that its best wording states and those of them that are musts."""

    project: str
    features: dict[str, float]
    facts: frozenset[str]
    musts: frozenset[str]
    stated: bool = False


def rows_of(folder: Path, encoder: Encoder) -> tuple[list[Row], set[str]]:
    """With all of the project's musts."""
    remarks = remarks_in(folder)
    labelled = labels_of(folder.name, remarks)
    musts = {label.fact for labels in labelled.values() for label in labels if label.tier == "must"}
    sayings = [saying for remark in remarks for saying in sayings_in(remark, encoder)]
    rows = []
    for topic in LocalJudge("", encoder).topics(sayings, Gathered(folder.name, remarks)):
        if topic.best.stands_alone:
            facts = frozenset(x.fact for x in labelled.get(topic.best.draft.remark.id, []) if _states(topic.best, x))
            rows.append(
                Row(folder.name, topic.features(), facts, facts & musts, is_stated(topic) or is_a_common_habit(topic))
            )
    return rows, musts


def _states(saying: Saying, label: Label) -> bool:
    draft, message = saying.draft, saying.draft.remark.turn.text
    if label.form is not draft.form or not label.clear:
        return False
    start = message.find(draft.quote)
    return draft.form is not Form.SAID or fitness(message, Span(start, start + len(draft.quote)), label)[0] >= 0.8


def fit(rows: Sequence[Row]) -> Weights:
    """A second topic of a fact counts as junk, so the weights learn how often that happens."""
    ranked, taken = sorted(rows, key=lambda row: -row.features["clear"] - 2 * row.features["sessions"]), set[str]()
    targets: dict[str, list[bool]] = {"sound": [], "needed": []}
    for row in ranked:
        targets["sound"].append(bool(row.facts - taken))
        targets["needed"].append(bool(row.musts - taken))
        taken |= row.facts
    matrix = [list(row.features.values()) for row in ranked]
    fitted = {name: LogisticRegression(fit_intercept=False).fit(matrix, y).coef_[0] for name, y in targets.items()}
    return {name: dict(zip(rows[0].features, found.round(3).tolist(), strict=True)) for name, found in fitted.items()}


def worth(row: Row, weights: Weights) -> float:
    odds = {name: sum(own[key] * value for key, value in row.features.items()) for name, own in weights.items()}
    return float(1 / (1 + np.exp(-odds["sound"])) + NEEDED_SHARE / (1 + np.exp(-odds["needed"])))


def curve(scored: Sequence[tuple[float, Row]], musts: set[str]) -> None:
    """For each bar on a topic's worth: by that alone, and with the statements and common habits that need none."""
    ranked = sorted(scored, key=lambda pair: -pair[0])
    for bar in np.arange(0.4, 1.15, 0.1):
        worthy = [row for score, row in ranked if score >= bar and not row.features["cause"]]
        stated = [row for _, row in ranked if row.stated and row not in worthy]
        print(f"{bar:.1f}: {_figures(worthy, musts)}; with all: {_figures(worthy + stated, musts)}")


def _figures(kept: Sequence[Row], musts: set[str]) -> str:
    taken, junk = set[str](), 0
    for row in kept:
        junk += not row.facts - taken
        taken |= row.facts
    return f"kept {len(taken & musts) / len(musts):.0%} of {len(musts)}, junk {junk / max(1, len(kept)):.0%} of {len(kept)}"


def main(*folders: str) -> None:
    found = [rows_of(Path(folder), shipped_encoder()) for folder in folders]
    rows = [row for own, _ in found for row in own]
    others = {name: fit([row for row in rows if row.project != name]) for name in {row.project for row in rows}}
    curve([(worth(row, others[row.project]), row) for row in rows], {must for _, musts in found for must in musts})
    (FOLDER / "topics.json").write_text(json.dumps(fit(rows), indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
