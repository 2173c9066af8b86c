"""Train the local judge's two classifiers on scripts/sentences/ and write curator/judge/weights.json.

The sentences are model-written and model-labelled. Run: uv run --group train python scripts/train_classifier.py
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from curator.judge.classifier import KINDS, features
from curator.judge.gate import GATE_ODDS
from curator.recall.onnx_embedder import MINILM, OnnxEmbedder

ROOT = Path(__file__).resolve().parents[1]
# A unit vector's parts are small beside the features' ones.
VECTOR_SCALE = 3.0
STRENGTH = 0.7


def fit(rows: np.ndarray, labels: np.ndarray, names: list[str]) -> dict[str, object]:
    keep = labels != "none"
    model = LogisticRegression(C=STRENGTH, max_iter=2000)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    odds = cross_val_predict(model, rows, keep, cv=folds, method="decision_function")
    print(
        f"precision {keep[odds > 0].mean():.1%}, recall {(odds[keep] > 0).mean():.1%};",
        f"the gate passes {(odds[keep] > GATE_ODDS).mean():.1%} of those to keep, {(odds[~keep] > GATE_ODDS).mean():.1%} of the rest",
    )
    model.fit(rows, keep)
    kinds = LogisticRegression(C=STRENGTH, max_iter=2000).fit(rows[keep], labels[keep])
    order = [list(kinds.classes_).index(kind.value) for kind in KINDS]
    weights = np.vstack([model.coef_, kinds.coef_[order]])
    return {
        "bias": np.round([*model.intercept_, *kinds.intercept_[order]], 3).tolist(),
        "features": dict(zip(names, weights.T.round(3).tolist(), strict=False)),
        "vector": (weights[:, len(names) :] * VECTOR_SCALE).round(3).tolist() if weights.shape[1] > len(names) else [],
    }


def main() -> None:
    files = sorted((ROOT / "scripts/sentences").glob("*.txt"))
    sentences, labels = zip(
        *((line, file.stem) for file in files for line in file.read_text().splitlines()), strict=True
    )
    vectorizer = DictVectorizer(sparse=False)
    wording = vectorizer.fit_transform(map(features, sentences))
    repeated = (wording > 0).sum(axis=0) >= 2
    wording, names = wording[:, repeated], vectorizer.get_feature_names_out()[repeated].tolist()
    with tempfile.TemporaryDirectory() as scratch:
        vectors = OnnxEmbedder(MINILM, Path(scratch, "failed")).embed(sentences)
    print(f"{len(sentences)} sentences; ten-fold cross-validation of wording, then of wording and meaning:")
    heads = {
        "wording": fit(wording, np.array(labels), names),
        "meaning": fit(np.hstack([wording, vectors * VECTOR_SCALE]), np.array(labels), names),
    }
    (ROOT / "curator/judge/weights.json").write_text(
        json.dumps({"model": MINILM, **heads}, separators=(",", ":")) + "\n"
    )


if __name__ == "__main__":
    main()
