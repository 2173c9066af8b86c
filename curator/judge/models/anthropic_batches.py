"""Anthropic's Message Batches API."""

import time
from collections.abc import Callable, Collection, Mapping
from datetime import datetime, timedelta
from typing import Any, TypeVar

import anthropic

from curator.errors import JudgeFailed, JudgeUnavailable
from curator.judge.models.anthropic import AnthropicModel, answer_of, parameters, translated
from curator.judge.models.meter import retrying
from curator.judge.models.model import Answer, Question, Transient

T = TypeVar("T")

_LONGEST_POLL = 60
_CLOCK_SLACK = timedelta(minutes=5)


class _Gone(Exception):
    """The batch was deleted, belongs to another workspace, or is past the 29 days for which results are kept."""


class Batches:
    def __init__(self, timeout: int) -> None:
        self._api: Any = AnthropicModel(timeout).client.messages.batches

    def send(self, questions: Mapping[str, Question], at: datetime) -> str:
        """Returns the batch's id. A request that failed may have gone through, so it looks before each try."""
        requests = [{"custom_id": key, "params": parameters(question)} for key, question in questions.items()]
        return _patiently(lambda: self._find(questions, at) or str(self._api.create(requests=requests).id))

    def find(self, keys: Collection[str], at: datetime) -> str | None:
        return _patiently(lambda: self._find(keys, at))

    def answers(self, batch: str, waiting: Callable[[str], None] | None) -> dict[str, Answer | str] | None:
        """Each request's answer, or why it has none. Without `waiting`, None while the batch is under way."""
        pause = 1
        try:
            while (status := _of_a_batch(lambda: self._api.retrieve(batch))).processing_status != "ended":
                if waiting is None:
                    return None
                waiting("Waiting for the batch. It is safe to stop this and run it again later.")
                time.sleep(pause := min(2 * pause, _LONGEST_POLL))
            results = _of_a_batch(lambda: list(self._api.results(batch))) if status.results_url else []
        except _Gone:
            return {}
        return {item.custom_id: _outcome(item.result) for item in results}

    def _find(self, keys: Collection[str], at: datetime) -> str | None:
        """A batch has no name of ours, so it is known by its time, its size and, once it has ended, its ids."""
        for batch in self._api.list(limit=50).data:
            if batch.created_at < at - _CLOCK_SLACK or sum(batch.request_counts.to_dict().values()) != len(keys):
                continue
            if batch.processing_status != "ended":
                return str(batch.id)
            if batch.ended_at >= at and next(iter(self._api.results(batch.id))).custom_id in keys:
                return str(batch.id)
        return None


def _outcome(result: Any) -> Answer | str:
    if result.type == "succeeded":
        return answer_of(result.message)
    error = getattr(getattr(result, "error", None), "error", None)
    return f"{error.type}, {error.message[:200]}" if error else f"it is {result.type}"


def _of_a_batch(request: Callable[[], T]) -> T:
    def once() -> T:
        try:
            return request()
        except anthropic.NotFoundError:
            raise _Gone from None

    return _patiently(once)


def _patiently(request: Callable[[], T]) -> T:
    def once() -> T:
        try:
            return request()
        except anthropic.APIError as error:
            raise translated(error) from error

    try:
        return retrying()(once)
    except (Transient, JudgeFailed) as error:
        raise JudgeUnavailable(
            f"The Batches API failed: {error}", "Run this again; nothing is paid for twice."
        ) from error
