"""Embeddings from OpenAI, Google or Ollama, or from any server that speaks one of their APIs."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from tenacity import RetryCallState, retry, retry_if_exception, stop_after_attempt, wait_exponential

from curator.config import EmbeddingsConfig
from curator.errors import ModelUnavailable
from curator.index.embedder import Vectors, normalised
from curator.language.redaction import redact
from curator.language.refusals import is_too_long, is_transient, retry_after
from curator.language.text import one_line, shorten

_DEFAULTS = {
    "openai": ("https://api.openai.com/v1", "text-embedding-3-small"),
    "google": ("https://generativelanguage.googleapis.com/v1beta", "gemini-embedding-001"),
    "ollama": ("http://127.0.0.1:11434", "nomic-embed-text"),
}
_BATCH = 64
_LONGEST = 4000
# Every model takes this many characters, so a refusal of fewer has another cause.
_ALWAYS_FITS = 32
# Seconds. Somebody may be waiting for a search, and vectors that are missing are made later.
_LONGEST_WAIT = 20
_CHECK = "Check embeddings.url, embeddings.model and the provider's API key."
# How llama.cpp says it of one text, and OpenAI of a whole batch.
_TOO_MUCH = re.compile(r"too large to process|tokens per request", re.I)
# Google names the wait in the body.
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


class _Refusal(Exception):
    """The provider's answer, in its own words."""

    def __init__(self, error: urllib.error.HTTPError) -> None:
        with error:
            body = error.read(1 << 16).decode(errors="replace")
        super().__init__(f"it answered {error.code}: {_message(body) or error.reason}")
        delay = _RETRY_DELAY.search(body)
        self.wait = retry_after(error.headers.get("Retry-After") or (delay[1] if delay else ""))
        self.too_long = error.code == 413 or is_too_long(body) or bool(_TOO_MUCH.search(body))
        self.may_pass = is_transient(error.code) and not self.too_long and "insufficient_quota" not in body


class RemoteEmbedder:
    def __init__(self, config: EmbeddingsConfig) -> None:
        url, model = _DEFAULTS[config.provider]
        self._provider, self._url, self._model = config.provider, (config.url or url).rstrip("/"), config.model or model
        self.name = f"{self._provider}:{self._model}"
        self._quiet_until, self._why_quiet = 0.0, ""

    def embed(self, texts: Sequence[str]) -> Vectors:
        if time.monotonic() < self._quiet_until:
            raise self._asked_to_wait()
        cut = [text[:_LONGEST] or " " for text in texts]
        try:
            rows = [row for start in range(0, len(cut), _BATCH) for row in self._fit(cut[start : start + _BATCH])]
            vectors = np.array(rows, np.float32)
            if vectors.ndim != 2 or len(vectors) != len(cut) or not np.isfinite(vectors).all():
                raise ValueError("the reply does not hold one vector for each text")
        except (_Refusal, OSError, http.client.HTTPException, ValueError, KeyError, TypeError) as error:
            cause = f"{self.name} gave no embeddings: {str(error).rstrip('.')}."
            if isinstance(error, _Refusal) and error.may_pass and error.wait:
                self._quiet_until, self._why_quiet = time.monotonic() + error.wait, cause
                raise self._asked_to_wait() from error
            raise ModelUnavailable(cause, _CHECK) from error
        return normalised(vectors)

    def _asked_to_wait(self) -> ModelUnavailable:
        seconds = self._quiet_until - time.monotonic()
        return ModelUnavailable(self._why_quiet, f"It asks for a pause: try again in {seconds:,.0f} seconds.")

    def _fit(self, texts: list[str]) -> list[list[float]]:
        """A provider does not say which text is too long: the batch is halved until it is alone, and then the text."""
        try:
            return self._ask(texts)
        except _Refusal as refusal:
            if not refusal.too_long or max(map(len, texts)) <= _ALWAYS_FITS:
                raise
        if half := len(texts) // 2:
            return self._fit(texts[:half]) + self._fit(texts[half:])
        return self._fit([texts[0][: len(texts[0]) // 2]])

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


def _message(body: str) -> str:
    """Ollama's `error` is a text, and the others' has a `message`. It may quote the key."""
    said: Any = body
    with suppress(ValueError, KeyError, TypeError):
        said = json.loads(body)["error"]
        said = said["message"]
    return shorten(one_line(redact(str(said))), 300)


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, _Refusal) and error.may_pass and (error.wait or 0) <= _LONGEST_WAIT


def _wait(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    if isinstance(error, _Refusal) and error.wait is not None:
        return error.wait
    return wait_exponential(multiplier=0.25)(attempt)


@retry(retry=retry_if_exception(_is_worth_retrying), wait=_wait, stop=stop_after_attempt(3), reraise=True)
def _post(url: str, body: object, headers: dict[str, str]) -> Any:
    request = urllib.request.Request(url, json.dumps(body).encode(), headers | {"Content-Type": "application/json"})
    try:
        with urllib.request.urlopen(request, timeout=60) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        raise _Refusal(error) from None
