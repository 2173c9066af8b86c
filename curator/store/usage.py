"""What the model calls have cost."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta
from itertools import groupby

from msgspec import Struct

from curator.config import JudgeConfig
from curator.model import Call
from curator.store.state import State


class Spend(Struct, frozen=True):
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float


class DaySpend(Spend, frozen=True):
    day: date
    judge: str
    model: str


class Usage(Struct, frozen=True):
    today: Spend
    total: Spend
    daily_usd: float
    daily_calls: int
    days: list[DaySpend]


def calls_on(state: State, day: date) -> list[Call]:
    return [call for call in state[Call].values() if call.at.date() == day]


def spend(calls: Iterable[Call]) -> Spend:
    calls = list(calls)
    cost = round(sum(call.cost_usd for call in calls), 6)
    return Spend(len(calls), sum(c.input_tokens for c in calls), sum(c.output_tokens for c in calls), float(cost))


def usage(state: State, config: JudgeConfig, now: datetime, days: int) -> Usage:
    def group(call: Call) -> tuple[date, str, str]:
        return call.at.date(), call.judge, call.model

    recent = sorted((call for call in state[Call].values() if now - call.at < timedelta(days=days)), key=group)
    totals = [(spend(calls), key) for key, calls in groupby(recent, group)]
    rows = [DaySpend(s.calls, s.input_tokens, s.output_tokens, s.cost_usd, *key) for s, key in totals]
    today = spend(calls_on(state, now.date()))
    return Usage(today, spend(state[Call].values()), config.daily_usd, config.daily_calls, rows)
