# /// script
# requires-python = ">=3.11"
# dependencies = ["torch", "transformers", "onnx", "onnxruntime"]
# ///
"""Fine-tune MiniLM on the examples, and write it as int8 ONNX: PYTHONPATH=. uv run training/encoder.py EXAMPLES FOLDER."""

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

from curator.judge.inputs import paired

Example = dict[str, Any]

BASE = "sentence-transformers/all-MiniLM-L6-v2"
HEADS = ("lasts", "clear", "must", "stated", "everywhere", "withdraws")
CATEGORIES = 4
RELATIONS = ("both", "same", "replaces")
FROZEN_LAYERS = 2
MAX_TOKENS = 64
BATCH = 32
# Most real sentences teach nothing, so each epoch takes another part of those.
JUNK_SHARE = 0.4
# The vocabulary's first ids are unused. They are given to Chinese characters that it lacks.
SPARE_IDS = 999


class Encoder(nn.Module):
    """Reads one text, or two. For two, `marks` say of each token which text it is in and whether the other has it too."""

    def __init__(self, habits: int) -> None:
        super().__init__()
        settings = {"add_pooling_layer": False, "attn_implementation": "eager", "attention_probs_dropout_prob": 0}
        self.body = AutoModel.from_pretrained(BASE, **settings)
        self.frozen = nn.ModuleList([self.body.embeddings, *self.body.encoder.layer[:FROZEN_LAYERS]]).requires_grad_(
            False
        )
        words = self.body.embeddings.word_embeddings.weight
        spare = [*range(1, 100), *range(104, SPARE_IDS)]
        words[spare] = words[1700:1990].mean(0) + 0.05 * torch.randn(len(spare), width := words.shape[1])
        self.marks = nn.Embedding.from_pretrained(0.15 * torch.randn(5, width), freeze=False, padding_idx=0)
        self.marks.weight.data[0] = 0
        self.scores = nn.Linear(2 * width, len(HEADS) + CATEGORIES + len(RELATIONS))
        self.habits = nn.Linear(width, habits)
        nn.init.constant_(self.habits.bias, -6)
        self.meaning = nn.Linear(width, width)
        nn.init.eye_(self.meaning.weight), nn.init.zeros_(self.meaning.bias)

    def forward(self, ids: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        self.frozen.eval()
        mask = (ids > 0).float()
        hidden, blocked = self.body.embeddings(ids, (marks > 2).long()), (1 - mask)[:, None, None] * -1e4
        for depth, layer in enumerate(self.body.encoder.layer):
            hidden = layer(hidden + self.marks(marks) if depth == FROZEN_LAYERS else hidden, blocked)
        mean = (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        scores = torch.cat([self.scores(torch.cat([hidden[:, 0], mean], 1)), self.habits(mean)], 1)
        return scores, functional.normalize(self.meaning(mean))


def tokenizer_for(examples: list[Example]) -> Tokenizer:
    spec = json.loads(Tokenizer.from_pretrained(BASE).to_str()) | {"padding": None, "truncation": None}
    vocabulary = spec["model"]["vocab"]
    letters = Counter(c for e in examples for c in e["text"] if "\u4e00" <= c <= "\u9fff" and c not in vocabulary)
    unused = [token for token in vocabulary if token.startswith("[unused")]
    for token, (letter, _) in zip(unused, letters.most_common(), strict=False):
        vocabulary[letter] = vocabulary.pop(token)
    return Tokenizer.from_str(json.dumps(spec))


def padded(batch: list[Example]) -> tuple[Tensor, ...]:
    return tuple(
        nn.utils.rnn.pad_sequence([torch.tensor(e[part]) for e in batch], batch_first=True) for part in ("ids", "marks")
    )


def tokenize(example: Example, tokenizer: Tokenizer) -> Example:
    ids = tokenizer.encode(example["text"]).ids
    if "older" not in example:
        return example | {"ids": ids, "marks": [0] * len(ids)}
    ids, marks = paired(tokenizer.encode(example["older"]).ids, ids)
    return example | {"ids": ids, "marks": marks}


def batches(examples: list[Example], rng: random.Random) -> list[list[Example]]:
    """Of like lengths, since padding is most of the cost."""
    wanted = [e for e in examples if e.get("lasts", 1) or e["source"] == "written" or rng.random() < JUNK_SHARE]
    wanted.sort(key=lambda e: len(e["ids"]) * rng.uniform(0.9, 1.1))
    found = [wanted[i : i + BATCH] for i in range(0, len(wanted), BATCH)]
    return rng.sample(found, len(found))


def repeats(examples: list[Example], rng: random.Random) -> Iterator[list[Example]]:
    """Two sayings each of several facts of one project, so that the vector learns what counts as the same thing."""
    projects: dict[str, dict[str, list[Example]]] = defaultdict(lambda: defaultdict(list))
    for e in examples:
        if e.get("fact") and len(e["ids"]) < 36:
            projects[e["source"]][e["fact"]].append(e)
    facts = [[said for said in project.values() if len(said) > 2] for project in projects.values()]
    while True:
        [project] = rng.choices(facts, [len(project) * (len(project) > 2) for project in facts])
        yield [e for said in rng.sample(project, min(10, len(project))) for e in rng.sample(said, 2)]


def labelling_loss(model: Encoder, batch: list[Example]) -> Tensor:
    count = model.habits.out_features
    scores, categories, relations, habits = model(*padded(batch))[0].split(
        [len(HEADS), CATEGORIES, len(RELATIONS), count], 1
    )
    rows = [[*(e.get(head) for head in HEADS), *(e.get("habits") or [None] * count)] for e in batch]
    targets = torch.tensor([[-1.0 if target is None else float(target) for target in row] for row in rows])
    known = (targets >= 0).float()
    loss = functional.binary_cross_entropy_with_logits(
        torch.cat([scores, habits], 1), targets * known, known, reduction="sum"
    )
    category = torch.tensor([e.get("category", -1) for e in batch])
    relation = torch.tensor([RELATIONS.index(e["relation"]) if "older" in e else -1 for e in batch])
    loss += 0.5 * functional.cross_entropy(categories, category, ignore_index=-1, reduction="sum")
    return (loss + 2 * functional.cross_entropy(relations, relation, ignore_index=-1, reduction="sum")) / BATCH


def likeness_loss(model: Encoder, original: Encoder, pairs: list[Example]) -> Tensor:
    """Pull repeats together, and otherwise stay close to the vectors that MiniLM came with."""
    _, vectors = model(*padded(pairs))
    with torch.no_grad():
        _, before = original(*padded(pairs))
    cosines = vectors[::2] @ vectors[1::2].T
    apart = functional.cross_entropy(cosines * 10, torch.arange(len(cosines)))
    return 0.5 * apart + 2 * (1 - (vectors * before).sum(1)).mean()


def train(examples: list[Example], epochs: int, rate: float) -> Encoder:
    rng = random.Random(0)
    torch.manual_seed(0)
    habits = max(len(e.get("habits") or ()) for e in examples)
    torch.set_flush_denormal(True)
    model, original = Encoder(habits).train(), Encoder(habits).eval()
    steps, pairs = [batch for _ in range(epochs) for batch in batches(examples, rng)], repeats(examples, rng)
    body = [parameter for parameter in model.body.parameters() if parameter.requires_grad]
    groups = [
        {"params": [*body, *model.meaning.parameters()]},
        {"params": [model.marks.weight, *model.scores.parameters()], "lr": 1e-3},
        {"params": model.habits.parameters(), "lr": 1e-2},
    ]
    optimiser = torch.optim.AdamW(groups, rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, len(steps) // 15, len(steps))
    for step, batch in enumerate(steps):
        loss = labelling_loss(model, batch)
        (loss + (likeness_loss(model, original, next(pairs)) if step % 6 == 0 else 0)).backward()
        nn.utils.clip_grad_norm_(body, 1)
        optimiser.step(), schedule.step(), optimiser.zero_grad()
        if step % 100 == 0:
            print(f"step {step} of {len(steps)}: {loss.item():.3f}", flush=True)
    return model.eval()


def export(model: Encoder, tokenizer: Tokenizer, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.no_truncation()
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    with tempfile.NamedTemporaryFile(suffix=".onnx") as full:
        names = {"input_names": ["ids", "marks"], "output_names": ["scores", "vector"]}
        names["dynamic_axes"] = {name: {1: "tokens"} for name in names["input_names"]}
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
    tokenizer.enable_truncation(MAX_TOKENS)
    examples = [tokenize(example, tokenizer) for example in examples]
    export(train(examples, options.epochs, options.rate), tokenizer, options.folder)


if __name__ == "__main__":
    main()
