"""The judge that the config names."""

from curator.curator import Curator
from curator.judge.judge import Judge
from curator.judge.models.choose import model_for
from curator.model import Run


def judge_for(curator: Curator, run: Run, *, free: bool = False) -> Judge:
    config = curator.config.judge
    if free or config.name == "local":
        from curator.judge.local.judge import LocalJudge

        return LocalJudge(curator.judging_embedder)
    from curator.judge.model_judge import ModelJudge
    from curator.judge.models.meter import Meter

    meter = Meter(model_for(config), config, curator.store, run, curator.clock)
    return ModelJudge(meter.ask, config, curator.home.root / "prompts")
