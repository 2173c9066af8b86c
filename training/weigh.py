"""Fit the weights of a topic's features, and print the curve: python -m training.weigh HISTORY…

The encoder must not have been trained on these projects. Each project's figures come from weights fitted on the others.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from curator.judge.encoder import FOLDER, shipped_encoder
from curator.judge.judge import Gathered
from curator.judge.local import topics
from curator.judge.local.bars import is_sure
from curator.judge.local.drafts import Form
from curator.judge.local.judge import LocalJudge
from curator.judge.local.sayings import Saying, sayings_in
from curator.judge.local.spans import Span
from curator.judge.local.topics import Topic
from training.corpus import Label, labels_of, remarks_in
from training.examples import covering

Weights = dict[str, dict[str, float]]
_BARS = (0.6, 0.8, 1.0, 1.2, 1.3, 1.4)


@dataclass(frozen=True)
class Project:
    """`facts` are those that each saying states so that it reads on its own."""

    topics: list[Topic]
    facts: dict[Saying, set[str]]
    musts: set[str]


def project_in(folder: Path) -> Project:
    remarks, encoder = remarks_in(folder), shipped_encoder()
    labelled = labels_of("facts", folder.name, remarks)
    sayings = [saying for remark in remarks for saying in sayings_in(remark, encoder)]
    return Project(
        LocalJudge("", encoder).topics(sayings, Gathered(folder.name, remarks)),
        {s: {label.fact for label in labelled.get(s.draft.remark.id, []) if _states(s, label)} for s in sayings},
        {label.fact for labels in labelled.values() for label in labels if label.tier == "must"},
    )


def _states(saying: Saying, label: Label) -> bool:
    draft, message = saying.draft, saying.draft.remark.turn.text
    if label.form is not draft.form or not label.clear:
        return False
    start = message.find(draft.quote)
    return draft.form is not Form.SAID or bool(covering(message, Span(start, start + len(draft.quote)), [label]))


def fit(projects: Sequence[Project]) -> Weights:
    """On each wording of each topic. One that has many must not outweigh the rest."""
    rows = [
        (topic.features(saying), project.facts[saying], project.musts, len(topic.sayings) ** -0.6)
        for project in projects
        for topic in project.topics
        for saying in topic.sayings
        if saying.stands_alone and not saying.is_weak
    ]
    matrix, shares = [list(row[0].values()) for row in rows], [row[3] for row in rows]
    targets = {"sound": [bool(row[1]) for row in rows], "needed": [bool(row[1] & row[2]) for row in rows]}
    model = partial(LogisticRegression, fit_intercept=False, max_iter=1000)
    fitted = {name: model().fit(matrix, y, shares) for name, y in targets.items()}
    return {name: dict(zip(rows[0][0], m.coef_[0].round(3).tolist(), strict=True)) for name, m in fitted.items()}


def tally(project: Project, weights: Weights, bar: float) -> tuple[int, int, int]:
    """The musts that are kept, the junk, and all that is kept. A second topic of a fact is junk."""
    topics.weights().update(weights)
    for topic in project.topics:
        vars(topic).pop("best", None)
    kept, taken, junk = list[Topic](), set[str](), 0
    for topic in sorted(project.topics, key=lambda topic: topic.said.order):
        if is_sure(topic, kept, bar):
            kept.append(topic)
            junk += not project.facts[topic.best] - taken
            taken |= project.facts[topic.best]
    return len(taken & project.musts), junk, len(kept)


def curve(projects: Sequence[Project]) -> None:
    fitted = [(own, fit([other for other in projects if other is not own])) for own in projects]
    musts = sum(len(project.musts) for project in projects)
    for bar in _BARS:
        kept, junk, total = map(sum, zip(*(tally(*own, bar) for own in fitted), strict=True))
        print(f"{bar}: kept {kept / musts:.0%} of {musts}, junk {junk / max(1, total):.0%} of {total}")


def main(*folders: str) -> None:
    projects = [project_in(Path(folder)) for folder in folders]
    curve(projects)
    (FOLDER / "topics.json").write_text(json.dumps(fit(projects), indent=2) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
