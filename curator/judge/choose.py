"""The judge that the config names. Making one is cheap: its model is not reached until it is asked."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from curator.config import JudgeConfig
from curator.model import Run
from curator.store.store import Store

if TYPE_CHECKING:
    from curator.judge.judge import Judge
    from curator.judge.model_judge import ModelJudge

_LOCAL = "local"
# Raise one when reading old transcripts again would be worth it.
_LOCAL_VERSION = 2
_PROMPT_VERSION = 2


def is_paid(name: str) -> bool:
    """With `version_of`, what a judge declares, for callers that must not load one."""
    return name != _LOCAL


def version_of(name: str) -> str:
    return f"{name}/{_PROMPT_VERSION if is_paid(name) else _LOCAL_VERSION}"


def judge_for(store: Store, config: JudgeConfig, run: Run) -> Judge:
    """Its calls are recorded in the store, under the run."""
    return model_judge(store, config, run) if is_paid(config.name) else free_judge()


def free_judge() -> Judge:
    from curator.judge.encoder import shipped_encoder
    from curator.judge.local.judge import LocalJudge

    return LocalJudge(version_of(_LOCAL), shipped_encoder())


def model_judge(store: Store, config: JudgeConfig, run: Run) -> ModelJudge:
    from curator.judge.model_judge import ModelJudge
    from curator.judge.models.choose import model_for
    from curator.judge.models.meter import Meter

    meter = cache(lambda: Meter(model_for(config), config, store, run))
    prompts = store.home.root / "prompts"
    return ModelJudge(version_of(config.name), lambda question: meter().ask(question), config, prompts, free_judge())
