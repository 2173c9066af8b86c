# /// script
# requires-python = ">=3.11"
# dependencies = ["torch", "transformers", "onnx", "onnxruntime"]
# ///
"""Fine-tune MiniLM on the examples, and write it as int8 ONNX: PYTHONPATH=.

uv run training/encoder.py EXAMPLES FOLDER.
"""

import argparse
import json
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, get_linear_schedule_with_warmup

from curator.judge.inputs import CATEGORY, HEADS, KINDS, RELATION, SCORES, joined, paired

Example = dict[str, Any]

BASE = "sentence-transformers/all-MiniLM-L12-v2"
KIND_COUNT = len(Path(__file__).with_name("kinds.txt").read_text().splitlines())
FROZEN_LAYERS = 3
BATCH_TOKENS = 800
# Most real messages teach nothing, so each epoch takes another part of those.
JUNK_SHARE = 0.6
WEIGHTS = {"stated": 2.0, "lasts": 0.5, "habit": 0.3, "everywhere": 1.5, "category": 0.3, "relation": 2.5}
# The vocabulary's first ids are unused. They are given to Chinese characters that it lacks.
SPARE_IDS = 999


class Encoder(nn.Module):
    """Scores each token of one text, or of two.

    For two, `marks` say which text it is in and whether the other has it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.body = AutoModel.from_pretrained(BASE, add_pooling_layer=False, attention_probs_dropout_prob=0)
        self.frozen = nn.ModuleList([self.body.embeddings, *self.body.encoder.layer[:FROZEN_LAYERS]])
        self.frozen.requires_grad_(False)
        words = self.body.embeddings.word_embeddings.weight
        spare, width = [*range(1, 100), *range(104, SPARE_IDS)], words.shape[1]
        words[spare] = words[1700:1990].mean(0) + 0.05 * torch.randn(len(spare), width)
        self.marks = nn.Embedding.from_pretrained(0.15 * torch.randn(5, width), freeze=False, padding_idx=0)
        self.marks.weight.data[0] = 0
        self.scores = nn.Linear(width, KINDS.start)
        self.kinds = nn.Linear(width, KIND_COUNT)
        nn.init.constant_(self.kinds.bias, -6)
        self.meaning = nn.Linear(width, width)
        nn.init.eye_(self.meaning.weight), nn.init.zeros_(self.meaning.bias)

    def forward(self, ids: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        self.frozen.eval()
        mask = (ids > 0).float()
        hidden, blocked = self.body.embeddings(ids, (marks > 2).long()), (1 - mask)[:, None, None] * -1e4
        for depth, layer in enumerate(self.body.encoder.layer):
            hidden = layer(hidden + self.marks(marks) if depth == FROZEN_LAYERS else hidden, blocked)
        with torch.autocast("cpu", enabled=False):
            mean = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            return torch.cat([self.scores(hidden), self.kinds(hidden)], 2), functional.normalize(self.meaning(mean))


def tokenizer_for(examples: list[Example]) -> Tokenizer:
    spec = json.loads(Tokenizer.from_pretrained(BASE).to_str()) | {"padding": None, "truncation": None}
    vocabulary = spec["model"]["vocab"]
    text = "".join(piece for example in examples for piece in example["pieces"])
    letters = Counter(c for c in text if "\u4e00" <= c <= "\u9fff" and c not in vocabulary)
    unused = [token for token in vocabulary if token.startswith("[unused")]
    for token, (letter, _) in zip(unused, letters.most_common(), strict=False):
        vocabulary[letter] = vocabulary.pop(token)
    return Tokenizer.from_str(json.dumps(spec))


def padded(batch: list[Example]) -> tuple[Tensor, ...]:
    return tuple(
        nn.utils.rnn.pad_sequence([torch.tensor(e[part]) for e in batch], batch_first=True) for part in ("ids", "marks")
    )


def tokenize(example: Example, tokenizer: Tokenizer) -> Example:
    pieces = [tokenizer.encode(piece).ids for piece in example["pieces"]]
    if "older" in example:
        ids, marks = paired(tokenizer.encode(example["older"]).ids, pieces[0])
        return example | {"ids": ids, "marks": marks, "places": [slice(len(ids))]}
    ids, places = joined(pieces)
    return example | {"ids": ids, "marks": [0] * len(ids), "places": places}


def batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    """Of like lengths, since padding is most of the cost."""
    wanted = [
        e
        for e in examples
        if e["source"] == "written" or "older" in e or any(map(_teaches, e["targets"])) or rng.random() < JUNK_SHARE
    ]
    found: list[list[Example]] = [[]]
    for example in sorted(wanted, key=lambda e: len(e["ids"]) * rng.uniform(0.95, 1.05)):
        if len(found[-1]) * len(example["ids"]) > BATCH_TOKENS:
            found.append([])
        found[-1].append(example)
    return rng.sample(found, len(found))


def _teaches(targets: dict[str, Any]) -> bool:
    return bool(targets.get("lasts") or targets.get("withdraws"))


def repeats(examples: list[Example], rng: random.Random) -> Iterator[list[Example]]:
    """Two sayings each of several facts of one project, so that the vector learns what counts as the same thing."""
    projects: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for e in examples:
        if e.get("fact") and len(e["ids"]) < 30:
            projects[e["source"]][e["fact"]].append(e)
    facts = [[said for said in project.values() if len(said) > 2] for project in projects.values()]
    while True:
        [project] = rng.choices(facts, [len(project) * (len(project) > 2) for project in facts])
        yield [e for said in rng.sample(project, min(8, len(project))) for e in rng.sample(said, 2)]


def labelling_loss(model: Encoder, batch: list[Example]) -> Tensor:
    tokens, rows = model(*padded(batch))[0], [row for e in batch for row in e["targets"]]
    pooling = torch.zeros(len(rows), *tokens.shape[:2])
    for row, (i, place) in enumerate((i, place) for i, e in enumerate(batch) for place in e["places"]):
        pooling[row, i, place] = 1 / len(batch[i]["ids"][place])
    with torch.autocast("cpu", enabled=False):
        scores = pooling.flatten(1) @ tokens.flatten(0, 1)
    wanted = torch.tensor([[float(row.get(head, 0)) for head in HEADS] for row in rows])
    weights = torch.tensor([[WEIGHTS.get(head, 1.0) * (head in row) for head in HEADS] for row in rows])
    loss = functional.binary_cross_entropy_with_logits(scores[:, SCORES], wanted, weights, reduction="sum")
    wanted = torch.zeros_like(scores[:, KINDS])
    for i, row in enumerate(rows):
        wanted[i, row.get("kinds", [])] = 1
    weights = torch.tensor([[0.6 * ("kinds" in row)] for row in rows])
    loss += functional.binary_cross_entropy_with_logits(scores[:, KINDS], wanted, weights, reduction="sum")
    for name, place in (("category", CATEGORY), ("relation", RELATION)):
        wanted = torch.tensor([row.get(name, -1) for row in rows])
        loss += WEIGHTS[name] * functional.cross_entropy(scores[:, place], wanted, ignore_index=-1, reduction="sum")
    return loss / 40


def likeness_loss(model: Encoder, original: Encoder, pairs: list[Example], others: list[Example]) -> Tensor:
    """Pull repeats together, and otherwise stay close to the vectors that MiniLM came with."""
    _, vectors = model(*padded(pairs + others))
    with torch.no_grad():
        _, before = original(*padded(pairs + others))
    cosines = vectors[: len(pairs) : 2] @ vectors[1 : len(pairs) : 2].T
    apart = functional.cross_entropy(cosines * 10, torch.arange(len(cosines)))
    return 0.5 * apart + 4 * (1 - (vectors * before).sum(1)).mean()


def train(examples: list[Example], epochs: int, rate: float) -> Encoder:
    rng = random.Random(0)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    model, original = Encoder().train(), Encoder().eval()
    steps, pairs = [batch for _ in range(epochs) for batch in batches(examples, rng)], repeats(examples, rng)
    short = [e for e in examples if len(e["ids"]) < 22 and "older" not in e]
    body = [parameter for parameter in model.body.parameters() if parameter.requires_grad]
    groups = [
        {"params": body},
        {"params": model.meaning.parameters(), "lr": 4e-4},
        {"params": [model.marks.weight, *model.scores.parameters()], "lr": 1e-3},
        {"params": model.kinds.parameters(), "lr": 1e-2},
    ]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(steps) // 15, len(steps))
    for step, batch in enumerate(steps):
        with torch.autocast("cpu", torch.bfloat16):
            loss = labelling_loss(model, batch)
            likeness = likeness_loss(model, original, next(pairs), rng.sample(short, 20)) if step % 8 == 0 else 0
        (loss + likeness).backward()
        nn.utils.clip_grad_norm_(body, 1)
        optimiser.step(), schedule.step(), optimiser.zero_grad()
        if step % 100 == 0:
            print(f"step {step} of {len(steps)}: {loss.item():.3f}", flush=True)
    return model.eval()


def export(model: Encoder, tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as full:
        names = {"input_names": ["ids", "marks"], "output_names": ["scores", "vector"]}
        names["dynamic_axes"] = {name: {1: "tokens"} for name in ("ids", "marks", "scores")}
        model.body.set_attn_implementation("eager")
        torch.onnx.export(
            model,
            (torch.tensor([[101, 2000, 102]]), torch.tensor([[1, 2, 3]])),
            full.name,
            dynamo=False,
            opset_version=17,
            **names,
        )
        # The reduced range keeps processors without VNNI from saturating, so all give the same scores.
        quantize_dynamic(
            full.name, folder / "encoder.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--without", nargs="*", default=[], help="projects to leave out, or `written`")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--rate", type=float, default=1.2e-4)
    options = parser.parse_args()
    examples = [
        e for e in map(json.loads, options.examples.read_text().splitlines()) if e["source"] not in options.without
    ]
    tokenizer = tokenizer_for(examples)
    examples = [tokenize(example, tokenizer) for example in examples]
    export(train(examples, options.epochs, options.rate), tokenizer, options.folder)


if __name__ == "__main__":
    main()
