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
from curator.index.word_signs import packed
from curator.language.terms import content_terms

MINILM = "Xenova/all-MiniLM-L6-v2"
# MiniLM was trained on texts of this length.
MAX_TOKENS = 128
_MOST_CHARACTERS = 12 * MAX_TOKENS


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
        return np.stack([self._one(text[:_MOST_CHARACTERS])[0] for text in texts])

    def word_signs(self, text: str) -> bytes:
        return self._one(text[:_MOST_CHARACTERS])[1]

    def _run(self, text: str) -> tuple[Vectors, bytes]:
        tokenizer, session = self._load()
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        hidden = session.run(None, {given.name: inputs[given.name] for given in session.get_inputs()})[0]
        telling = [_is_telling(tokenizer.id_to_token(token)) for token in ids[0, 1:-1].tolist()]
        return normalised(hidden[0].mean(axis=0)), packed(hidden[0, 1:-1][telling])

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


@lru_cache(maxsize=1 << 14)
def _is_telling(token: str) -> bool:
    """Not punctuation, nor a word such as "the". ## marks the rest of a word."""
    return token.startswith("##") or bool(content_terms(token))
