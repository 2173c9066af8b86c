"""Embeddings from OpenAI, Google or Ollama, or from any server that speaks one of their APIs."""

import json
import os
import urllib.error
import urllib.request
from collections.abc import Sequence
from typing import Any

import numpy as np
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from curator.config import EmbeddingsConfig
from curator.errors import ModelUnavailable
from curator.index.embedder import Vectors, normalised

_DEFAULTS = {
    "openai": ("https://api.openai.com/v1", "text-embedding-3-small"),
    "google": ("https://generativelanguage.googleapis.com/v1beta", "gemini-embedding-001"),
    "ollama": ("http://127.0.0.1:11434", "nomic-embed-text"),
}
_BATCH = 64
_LONGEST = 4000


class RemoteEmbedder:
    def __init__(self, config: EmbeddingsConfig) -> None:
        url, model = _DEFAULTS[config.provider]
        self._provider, self._url, self._model = config.provider, (config.url or url).rstrip("/"), config.model or model
        self.name = f"{self._provider}:{self._model}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        cut = [text[:_LONGEST] or " " for text in texts]
        try:
            rows = [row for start in range(0, len(cut), _BATCH) for row in self._ask(cut[start : start + _BATCH])]
            vectors = np.array(rows, np.float32)
            if vectors.ndim != 2 or len(vectors) != len(cut) or not np.isfinite(vectors).all():
                raise ValueError("the reply does not hold one vector for each text")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ModelUnavailable(
                f"{self.name} gave no embeddings: {error}.", "Check embeddings.url and the provider's API key."
            ) from error
        return normalised(vectors)

    def _ask(self, texts: list[str]) -> list[list[float]]:
        if self._provider == "google":
            requests = [{"model": f"models/{self._model}", "content": {"parts": [{"text": text}]}} for text in texts]
            key = {"x-goog-api-key": os.environ.get("GEMINI_API_KEY") or os.environ.get("GOOGLE_API_KEY", "")}
            reply = _post(f"{self._url}/models/{self._model}:batchEmbedContents", {"requests": requests}, key)
            return [row["values"] for row in reply["embeddings"]]
        body = {"model": self._model, "input": texts}
        if self._provider == "ollama":
            return list(_post(f"{self._url}/api/embed", body, {})["embeddings"])
        reply = _post(
            f"{self._url}/embeddings", body, {"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', '')}"}
        )
        return [row["embedding"] for row in sorted(reply["data"], key=lambda row: row["index"])]


@retry(
    retry=retry_if_exception(
        lambda error: isinstance(error, urllib.error.HTTPError) and (error.code == 429 or error.code >= 500)
    ),
    wait=wait_exponential(multiplier=0.25),
    stop=stop_after_attempt(3),
    reraise=True,
)
def _post(url: str, body: object, headers: dict[str, str]) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), headers | {"Content-Type": "application/json"})
    with urllib.request.urlopen(request, timeout=60) as reply:
        return json.load(reply)
