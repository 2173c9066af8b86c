"""Every call to a model goes through here: checked against the daily cap, recorded, and retried within bounds."""

import secrets
from collections.abc import Iterable
from datetime import datetime

from msgspec.structs import replace
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from curator.config import JudgeConfig
from curator.errors import ByheartError, CapReached, JudgeUnavailable
from curator.judge.models.model import Answer, Model, Question, Transient
from curator.judge.models.prices import charge
from curator.language.text import count_tokens
from curator.model import Call, Change, Run
from curator.store.state import State
from curator.store.store import Store
from curator.store.usage import calls_on

ATTEMPTS = 4
# A longer wait is left to the next run.
LONGEST_WAIT = 90


class Meter:
    def __init__(self, model: Model, config: JudgeConfig, store: Store, run: Run) -> None:
        self.model = model
        self._config = config
        self._store = store
        self._run = run
        self._fault: Transient | None = None

    def ask(self, question: Question) -> Answer:
        """Raises CapReached before a call that could pass the cap."""
        self._fault = None
        try:
            return retrying()(self._ask_once, question)
        except CapReached as cap:
            if self._fault is None:
                raise
            raise JudgeUnavailable(f"The model could not be reached: {self._fault}. {cap.cause}", cap.hint) from cap
        except Transient as error:
            raise JudgeUnavailable(
                f"The model could not be reached: {error}", "What is left stays pending; try again later."
            ) from error

    def _ask_once(self, question: Question) -> Answer:
        # Reserved first, so that neither a kill during the call nor a second process can spend past the cap.
        call = reservation(question, self._config, self.model.name, self._run, self._store.clock())
        self._store.commit(self._run, lambda state: reserve(state, [call], self._config))
        try:
            answer = self.model.ask(question)
        except (Transient, ByheartError) as error:
            self._fault = error if isinstance(error, Transient) else None
            if not (isinstance(error, Transient) and error.maybe_billed):
                self._record(replace(call, cost_usd=0.0))
            raise
        self._record(settled(call, answer, self._config))
        return answer

    def _record(self, call: Call) -> None:
        self._store.commit(self._run, lambda _: [Change(call)])


def retrying() -> Retrying:
    is_transient = retry_if_exception(lambda e: isinstance(e, Transient) and (e.retry_after or 0) <= LONGEST_WAIT)
    return Retrying(retry=is_transient, wait=_wait, stop=stop_after_attempt(ATTEMPTS), reraise=True)


def reservation(question: Question, config: JudgeConfig, judge: str, run: Run, now: datetime) -> Call:
    most = charge(
        config,
        question.model,
        count_tokens(f"{question.system}{question.prompt}{question.schema}"),
        question.max_tokens,
    )
    return Call(secrets.token_hex(8), now, run.id, judge, question.model, question.purpose, cost_usd=most)


def reserve(state: State, calls: Iterable[Call], config: JudgeConfig) -> list[Change]:
    calls = list(calls)
    today = [*calls_on(state, calls[0].at.date()), *calls]
    later = "What is left stays pending until tomorrow (UTC), or until you raise"
    if len(today) > config.daily_calls:
        raise CapReached(
            f"The daily cap of {config.daily_calls} model calls is reached.", f"{later} judge.daily_calls."
        )
    if (dearest := max(call.cost_usd for call in calls)) > config.daily_usd:
        raise CapReached(
            f"One call could cost ${dearest:.2f}, which is over the daily cap of ${config.daily_usd:.2f}.",
            "Raise judge.daily_usd, lower judge.batch_characters, or put the model's price into judge.prices.",
        )
    if sum(call.cost_usd for call in today) > config.daily_usd:
        raise CapReached(f"The daily cap of ${config.daily_usd:.2f} is reached.", f"{later} judge.daily_usd.")
    return [Change(call) for call in calls]


def settled(call: Call, answer: Answer, config: JudgeConfig) -> Call:
    cost = answer.cost_usd or charge(config, call.model, answer.input_tokens, answer.output_tokens)
    return replace(call, input_tokens=answer.input_tokens, output_tokens=answer.output_tokens, cost_usd=cost)


def _wait(attempt: RetryCallState) -> float:
    error = attempt.outcome.exception() if attempt.outcome else None
    if isinstance(error, Transient) and error.retry_after is not None:
        return error.retry_after
    return wait_exponential_jitter(max=8, jitter=0.5)(attempt) / 2
