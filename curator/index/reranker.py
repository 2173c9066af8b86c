"""An optional cross-encoder. It is published only as safetensors, so its six BERT layers are run here in NumPy."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from curator.index.embedder import Vectors
from curator.index.model_files import model_file

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
_LAYERS, _HEADS, _MAX_TOKENS = 6, 12, 192


class Reranker:
    def __init__(self, failed_mark: Path) -> None:
        self._failed_mark = failed_mark

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        asked = self._tokenizer.encode(query[:300]).ids[:-1][:64]
        return [
            self._score([*asked, 102], self._tokenizer.encode(text[:2000]).ids[1:]) for text in texts
        ]  # 102 is [SEP].

    def _score(self, first: list[int], second: list[int]) -> float:
        ids, weights = first + second, self._weights
        kinds = [0] * len(first) + [1] * len(second)
        tables = [weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")]
        x = self._norm(tables[0][ids] + tables[1][: len(ids)] + tables[2][kinds], "embeddings.LayerNorm")
        for layer in (f"encoder.layer.{i}" for i in range(_LAYERS)):
            q, k, v = (
                self._dense(x, f"{layer}.attention.self.{n}").reshape(len(ids), _HEADS, -1).swapaxes(0, 1)
                for n in ("query", "key", "value")
            )
            attention = q @ k.swapaxes(1, 2) * q.shape[-1] ** -0.5
            attention = np.exp(attention - attention.max(-1, keepdims=True))
            mixed = (attention / attention.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(x.shape)
            x = self._norm(
                x + self._dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output.LayerNorm"
            )
            wide = self._dense(x, f"{layer}.intermediate.dense")
            gelu = 0.5 * wide * (1 + np.tanh(0.7978846 * (wide + 0.044715 * wide * wide * wide)))
            x = self._norm(x + self._dense(gelu, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return float(self._dense(np.tanh(self._dense(x[0], "pooler.dense")), "classifier")[0])

    def _dense(self, x: Vectors, name: str) -> Any:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, x: Vectors, name: str) -> Any:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return x * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(model_file(MODEL, "tokenizer.json", self._failed_mark))
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        return tokenizer.compile()

    @cached_property
    def _weights(self) -> dict[str, Any]:
        data = model_file(MODEL, "model.safetensors", self._failed_mark).read_bytes()
        start = 8 + int.from_bytes(data[:8], "little")
        return {
            name.removeprefix("bert."): np.frombuffer(
                data[start + entry["data_offsets"][0] : start + entry["data_offsets"][1]], "<f4"
            ).reshape(entry["shape"])
            for name, entry in json.loads(data[8:start]).items()
            if entry.get("dtype") == "F32"
        }
