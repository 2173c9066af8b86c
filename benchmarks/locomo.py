"""Archive recall on LoCoMo, and what each part of the score is worth: python -m benchmarks.locomo FOLDER [--rerank].

LoCoMo (Maharana and others, ACL 2024, CC BY-NC 4.0) is not part of this project. The labels are its authors'.
"""

import json
import re
import sys
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

from byheart.opening import assemble
from curator.config import Config
from curator.home import Home
from curator.index.indexing import index
from curator.language.query import parse
from curator.model import Source, Speaker
from curator.model.requests import Scope, SearchRequest
from curator.recall.bearing import Bearing
from curator.recall.passage_ranking import QUESTION
from curator.recall.passage_search import search_passages
from curator.recall.search import search
from pipelines.passages import passage

WITHOUT = {
    "nothing": (),
    "words": ("text", "neighbours"),
    "text vectors": ("vector",),
    "word vectors": ("alike", "alike_nearby"),
    "sessions": ("session",),
    "questions": ("answers", "asks"),
    "dates": ("date",),
    "speakers": ("speaker",),
}
VARIANTS = {f"without {name}": replace(QUESTION, **dict.fromkeys(parts, 0)) for name, parts in WITHOUT.items()}


def load(parts, data):
    texts, passages = {}, []
    for name in (key for key in data if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(data[f"{name}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in data[name]:
            texts[turn["dia_id"]] = turn["text"].strip()
            shown = f" [shares {turn['blip_caption']}]" if "blip_caption" in turn else ""
            passages.append(
                passage(f"{turn['speaker']}: {turn['text']}{shown}", "chat", at, Source("chat", name), Speaker.PERSON)
            )
    parts.indexes.archive.add(passages)
    index(parts.store, parts.indexes)
    asked = (
        (qa, [texts[key] for key in re.findall(r"D\d+:\d+", str(qa["evidence"])) if key in texts]) for qa in data["qa"]
    )
    return [(qa["question"], evidence) for qa, evidence in asked if evidence and qa["category"] != 5]


def main(folder, rerank):
    shares, seconds = {}, []

    def count(name, texts, evidence):
        seen = " ".join(texts)[:4000]
        shares.setdefault(name, []).append(mean(text in seen for text in evidence))

    for path in sorted(Path(folder).glob("*.json")):
        with tempfile.TemporaryDirectory() as scratch:
            parts = assemble(Home(Path(scratch)), Config())
            for i, (question, evidence) in enumerate(load(parts, json.loads(path.read_text()))):
                request = SearchRequest(question, Scope("/", "chat"), 50, within="archive")
                if not rerank:
                    for name, weights in VARIANTS.items():
                        found = search_passages(
                            parts.store,
                            parts.indexes,
                            request,
                            project="chat",
                            query=parse(question),
                            vector=parts.indexes.vectors.embed([question])[0],
                            bearing=Bearing(parts.indexes, request, parse(question), has_vector=True),
                            weights=weights,
                        )
                        count(name, [item.passage.text for item in found], evidence)
                elif i % 8 == 0:
                    count(
                        "an eighth of the questions",
                        [hit.text for hit in search(parts.store, parts.indexes, request)],
                        evidence,
                    )
                    start = time.perf_counter()
                    hits = search(
                        parts.store,
                        parts.indexes,
                        SearchRequest(question, request.scope, 50, within="archive", rerank=True),
                    )
                    seconds.append(time.perf_counter() - start)
                    count("the same, reranked", [hit.text for hit in hits], evidence)
    print(
        *(f"{name}: {mean(found):.1%}" for name, found in shares.items()),
        *[f"{mean(seconds):.2f} s a reranked query"] * rerank if seconds else (),
        sep="\n",
    )


if __name__ == "__main__":
    main(sys.argv[1], "--rerank" in sys.argv)
