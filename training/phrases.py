"""Fit the weights of words and pairs of words: python -m training.phrases EXAMPLES [PROJECT TO LEAVE OUT…]"""

import json
import sys
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from curator.judge.encoder import FOLDER
from curator.judge.local.phrases import Odds, phrases

# A phrase is kept only if it is common enough to be nobody's own: in so many projects, or in the written examples.
_PROJECTS = 3
_WRITTEN = 2
_SMALLEST = 0.15


def _weight(example: dict[str, object], head: str) -> float:
    """Standing statements are rare in real sessions, so the written messages count double. A pair's are bare and many."""
    if head != "stated" or example["source"] != "written":
        return 1
    return 0.4 if example["lasts"] is None else 2


def main(path: str, *without: str) -> None:
    examples = [json.loads(line) for line in Path(path).read_text().splitlines()]
    statements = {e[part] for e in examples if "older" in e and e["source"] == "written" for part in ("older", "text")}
    examples = [e for e in examples if "older" not in e and e["source"] not in without]
    examples += [
        {"source": "written", "text": text, "lasts": None, "must": None, "stated": 1} for text in sorted(statements)
    ]
    found = [(e["source"], phrases(e["text"])) for e in examples]
    projects = Counter(phrase for phrase, _ in {(phrase, source) for source, own in found for phrase in own})
    written = Counter(phrase for source, own in found if source == "written" for phrase in own)
    common = {phrase for phrase in projects if projects[phrase] >= _PROJECTS or written[phrase] >= _WRITTEN}
    names = DictVectorizer()
    matrix = names.fit_transform({phrase: own[phrase] for phrase in own.keys() & common} for _, own in found)
    columns = []
    for head in Odds._fields:
        known = [i for i, e in enumerate(examples) if e[head] is not None]
        model = LogisticRegression(C=3, fit_intercept=False, max_iter=300)
        weights = [_weight(examples[i], head) for i in known]
        columns.append(model.fit(matrix[known], [examples[i][head] >= 0.6 for i in known], weights).coef_[0])
    rows = zip(names.feature_names_, np.array(columns).T.round(2).tolist(), strict=True)
    kept = {phrase: row for phrase, row in rows if max(map(abs, row)) >= _SMALLEST}
    (FOLDER / "phrases.json").write_bytes(msgspec.json.encode(kept))


if __name__ == "__main__":
    main(*sys.argv[1:])
