"""Dry runs: what the local judge would keep, or what a model would be sent and about what that would cost."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from msgspec import Struct

from curator.config import Config, JudgeConfig
from curator.index.indexes import Indexes
from curator.judge.choose import model_judge
from curator.judge.models.prices import charge
from curator.language.text import plural
from curator.model import Source
from curator.model.turns import Turn
from curator.store.state import State
from curator.store.store import Store
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import new_run
from pipelines.curate.report import Options, Report
from pipelines.curate.rounds import learn_from_files, learn_from_turns, ready
from pipelines.curate.sources import from_files, from_turns
from pipelines.curate.stages import Stages
from pipelines.curate.stretches import Stretch
from pipelines.readers.discovery import Transcript

_CHARACTERS_A_TOKEN = 3.5
# An assumption, with thinking: the answer has about a third as many tokens as the question.
_ANSWER_SHARE = 0.35
_SAMPLE_BYTES = 60 << 20


class Cost(Struct, frozen=True):
    calls: int
    characters: int
    usd: float

    def __str__(self) -> str:
        return f"{plural(self.calls, 'call')} with {self.characters:,} characters, about ${self.usd:.2f}"


def preview_files(
    store: Store, indexes: Indexes, config: Config, *, transcripts: Sequence[Transcript], options: Options
) -> Report:
    stages = Stages.scratch(store, indexes, config, run=new_run(config), options=options)
    if stages.judge.paid:
        transcripts, state = ready(stages, transcripts), stages.store.read()
        waiting = backlog(state, transcripts, options.since)
        tell_cost(stages, config.judge, from_files(waiting, state, stages.report, options, lambda: None))
        stages.report.pending = len(backlog(state, transcripts))
    else:
        learn_from_files(stages, transcripts)
    stages.report.sum_up(stages.store.read())
    return stages.report


def preview_turns(
    store: Store,
    indexes: Indexes,
    config: Config,
    *,
    turns: Sequence[Turn],
    source: Source,
    options: Options,
    may_pay: bool = False,
) -> Report:
    """If it `may_pay`, a model is asked all the same, and only its cost is kept."""
    stages = Stages.scratch(store, indexes, config, run=new_run(config), options=options)
    if stages.judge.paid and not may_pay:
        tell_cost(stages, config.judge, from_turns(turns, source))
    else:
        learn_from_turns(stages, turns, source)
    stages.report.sum_up(stages.store.read())
    return stages.report


def tell_cost(stages: Stages, config: JudgeConfig, stretches: Iterable[Stretch]) -> None:
    cost = _cost_of(stages, config, stretches)
    stages.report.estimate_usd = round(cost.usd, 4)
    stages.report.warnings.append(f"A dry run calls no model. It would take {cost}.")


def cost_of_history(store: Store, indexes: Indexes, config: Config, *, transcripts: Sequence[Transcript]) -> Cost:
    """Of judging them all from the start.

    Of a long history the newest part is read, and the rest taken to be like it.
    """
    waiting = backlog(State(), transcripts)
    before = accumulate((transcript.size for transcript in waiting), initial=0)
    sample = [t for t, _ in takewhile(lambda pair: pair[1] < _SAMPLE_BYTES, zip(waiting, before, strict=False))]
    stages = Stages.scratch(store, indexes, config, run=new_run(config), options=Options(reset=True, engine="single"))
    cost = _cost_of(stages, config.judge, from_files(sample, State(), stages.report, stages.options, lambda: None))
    scale = sum(t.size for t in waiting) / max(1, sum(t.size for t in sample))
    return Cost(round(cost.calls * scale), round(cost.characters * scale), cost.usd * scale)


def _cost_of(stages: Stages, config: JudgeConfig, stretches: Iterable[Stretch]) -> Cost:
    judge = model_judge(stages.store, config, stages.run)
    questions = (judge.question(stages.consult(remarks)) for remarks in stages.gather(stretches))
    sizes = [(question.model, len(question.system) + len(question.prompt)) for question in questions]
    tokens = [(model, int(size / _CHARACTERS_A_TOKEN)) for model, size in sizes]
    usd = sum(charge(config, model, read, int(read * _ANSWER_SHARE)) for model, read in tokens)
    return Cost(len(sizes), sum(size for _, size in sizes), usd)
