"""What a model judge would be sent, and about what that would cost. Nothing is sent."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

from msgspec import Struct

from curator.curator import Curator
from curator.judge.choose import model_judge
from curator.judge.models.prices import charge
from curator.store.state import State
from curator.text import plural
from pipelines.curate.backlog import backlog
from pipelines.curate.report import Options, Report
from pipelines.curate.sources import from_files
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


def cost_of(curator: Curator, stages: Stages, stretches: Iterable[Stretch]) -> Cost:
    judge = model_judge(curator, curator.run("estimate"))
    questions = (judge.question(stages.consult(remarks)) for remarks in stages.gather(stretches))
    sizes = [(question.model, len(question.system) + len(question.prompt)) for question in questions]
    tokens = [(model, int(size / _CHARACTERS_A_TOKEN)) for model, size in sizes]
    usd = sum(charge(curator.config.judge, model, read, int(read * _ANSWER_SHARE)) for model, read in tokens)
    return Cost(len(sizes), sum(size for _, size in sizes), usd)


def tell_cost(curator: Curator, stages: Stages, stretches: Iterable[Stretch], report: Report) -> None:
    cost = cost_of(curator, stages, stretches)
    report.estimate_usd = round(cost.usd, 4)
    report.warnings.append(f"A dry run calls no model. It would take {cost}.")


def estimate(
    curator: Curator, stages: Stages, transcripts: Sequence[Transcript], report: Report, options: Options
) -> None:
    waiting = backlog(curator.store.read(), transcripts, options.since)
    tell_cost(curator, stages, from_files(waiting, curator.store.read(), report, options, lambda: None), report)


def cost_of_history(rehearsal: Curator, transcripts: Sequence[Transcript]) -> Cost:
    """Of judging them all from the start. Of a long history the newest part is read, and the rest taken to be like it."""
    waiting = backlog(State(), transcripts)
    before = accumulate((transcript.size for transcript in waiting), initial=0)
    sample = [t for t, _ in takewhile(lambda pair: pair[1] < _SAMPLE_BYTES, zip(waiting, before, strict=False))]
    run, options = rehearsal.run("estimate"), Options(reset=True, engine="single")
    stages = Stages(rehearsal, run, report := Report(run.id), options, model_judge(rehearsal, run))
    cost = cost_of(rehearsal, stages, from_files(sample, State(), report, options, lambda: None))
    scale = sum(t.size for t in waiting) / max(1, sum(t.size for t in sample))
    return Cost(round(cost.calls * scale), round(cost.characters * scale), cost.usd * scale)
