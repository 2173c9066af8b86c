"""A sentence embedding model that runs on this machine."""

import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from curator.errors import ModelUnavailable
from curator.index.embedder import Vectors, normalised
from curator.index.model_files import RETRY_SECONDS, model_file
from curator.index.onnx_model import open_model

MINILM = "Xenova/all-MiniLM-L6-v2"
# MiniLM was trained on texts of this length.
MAX_TOKENS = 128


class OnnxEmbedder:
    def __init__(self, model: str, failed_mark: Path) -> None:
        self.name = model
        self._failed_mark = failed_mark
        self._loading = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None
        self._failure: tuple[float, ModelUnavailable] | None = None
        self._one = lru_cache(maxsize=4096)(self._run)

    def embed(self, texts: Sequence[str]) -> Vectors:
        # One at a time: an int8 model scales by the whole batch, so a vector would depend on its neighbours.
        return np.stack([self._one(text[: MAX_TOKENS * 12]) for text in texts])

    def _run(self, text: str) -> Vectors:
        tokenizer, session = self._load()
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        hidden = session.run(None, {given.name: inputs[given.name] for given in session.get_inputs()})[0]
        return normalised(hidden[0].mean(axis=0))

    def _load(self) -> tuple[Any, Any]:
        with self._loading:
            if self._loaded is None:
                if self._failure and time.monotonic() - self._failure[0] < RETRY_SECONDS:
                    raise ModelUnavailable(self._failure[1].cause, self._failure[1].hint)
                try:
                    vocabulary = model_file(self.name, "tokenizer.json", self._failed_mark)
                    weights = model_file(self.name, "onnx/model_quantized.onnx", self._failed_mark)
                    self._loaded = open_model(vocabulary, weights, MAX_TOKENS)
                except ModelUnavailable as error:
                    self._failure = (time.monotonic(), error)
                    raise
            return self._loaded
