"""The judge that the config names."""

from curator.curator import Curator
from curator.judge.judge import Judge
from curator.judge.models.model import Model
from curator.model import Run


def judge_for(curator: Curator, run: Run, *, free: bool = False) -> Judge:
    config = curator.config.judge
    if free or config.name == "local":
        from curator.judge.local.judge import LocalJudge

        return LocalJudge(curator.judging_embedder)
    from curator.judge.model_judge import ModelJudge
    from curator.judge.models.meter import Meter

    meter = Meter(_model(curator), config, curator.store, run, curator.clock)
    return ModelJudge(meter.ask, config, curator.home.root / "prompts")


def _model(curator: Curator) -> Model:
    config = curator.config.judge
    if config.name == "anthropic":
        from curator.judge.models.anthropic import AnthropicModel

        return AnthropicModel(config.timeout_seconds)
    from curator.judge.models.claude import ClaudeModel

    return ClaudeModel(config.claude_command, config.timeout_seconds)
