"""What a call is charged against the cap, in dollars for a million tokens in and out."""

import re

from curator.config import JudgeConfig
from curator.judge.models.choose import server_url
from curator.judge.models.openai import is_loopback

Rate = tuple[float, float]

# Anthropic's list prices, December 2026. A bare family is Claude Code's alias, charged as its dearest member.
_GENERATIONS: dict[Rate, str] = {
    (10, 50): "fable fable-5 fable-5-1 mythos-5 mythos-5-1",
    (8, 40): "fable-5-2",
    (5, 25): "opus opus-4-5 opus-4-6 opus-4-7 opus-4-8 opus-5",
    (4, 20): "opus-5-5 opus-5-6",
    (3, 15): "sonnet sonnet-4-5 sonnet-4-6",
    (2, 10): "sonnet-5 sonnet-5-5 sonnet-5-6",
    (1, 5): "haiku haiku-4-5",
    (0.1, 0.5): "haiku-5-5",
}
_LISTED = {name: rate for rate, names in _GENERATIONS.items() for name in names.split()}
_GENERATION = re.compile(r"(fable|mythos|opus|sonnet|haiku)(-\d\d?(?!\d))*")
# The openai judge's default, as LiteLLM lists it.
_OTHERS: dict[str, Rate] = {"gpt-6.1-terra": (1, 5)}
# Codex and Gemini CLI report no cost, and a subscription has none. The cap allows them as much work as Sonnet.
_SUBSCRIPTION = _LISTED["sonnet-5-6"]


def price(config: JudgeConfig, model: str, input_tokens: int, output_tokens: int) -> float:
    """A model with no known price is charged as the dearest one, so the cap still holds."""
    return _cost(_users_rate(config, model) or _listed_rate(config, model), input_tokens, output_tokens)


def charge(config: JudgeConfig, model: str, input_tokens: int, output_tokens: int) -> float:
    """The price of a call when the config's judge makes it."""
    rate = _users_rate(config, model) or config.prices.get(config.name) or _judges_rate(config)
    return _cost(rate or _listed_rate(config, model), input_tokens, output_tokens)


def shown_prices(config: JudgeConfig) -> dict[str, list[float]]:
    """The user's, over those of Claude Code's aliases."""
    rates = {alias: _LISTED[alias] for alias in ("haiku", "sonnet", "opus")} | config.prices
    return {part: [float(amount) for amount in rate] for part, rate in rates.items()}


def _users_rate(config: JudgeConfig, model: str) -> Rate | None:
    part = max((part for part in config.prices if part in model), key=len, default=None)
    return None if part is None else config.prices[part]


def _judges_rate(config: JudgeConfig) -> Rate | None:
    if config.name == "openai":
        return (0, 0) if is_loopback(server_url(config)) else None
    return _SUBSCRIPTION if config.name in ("codex", "gemini") else None


def _listed_rate(config: JudgeConfig, model: str) -> Rate:
    if model in _OTHERS:
        return _OTHERS[model]
    found = _GENERATION.search(model.replace(".", "-"))
    if found and found[0] in _LISTED:
        return _LISTED[found[0]]
    rates = [*_LISTED.values(), *config.prices.values()]
    return max(read for read, _ in rates), max(write for _, write in rates)


def _cost(rate: Rate, input_tokens: int, output_tokens: int) -> float:
    return (input_tokens * rate[0] + output_tokens * rate[1]) / 1e6
