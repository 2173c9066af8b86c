"""The judge stage through the Message Batches API, at half the price: the questions go out in one run, and their
answers are verified and committed in the same or a later one."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from curator.config import Config, JudgeConfig
from curator.errors import CapReached, Conflict, JudgeFailed
from curator.index.indexes import Indexes
from curator.judge.choose import model_judge
from curator.judge.model_judge import operations_of
from curator.judge.models.anthropic_batches import Batches
from curator.judge.models.meter import reservation, reserve, settled
from curator.judge.models.model import Answer, Question
from curator.judge.remarks import Remark
from curator.language.text import digest, plural
from curator.model import Call, Change, Run, Submission
from curator.store.state import State
from curator.store.store import Store
from pipelines.consolidate.evolve import evolve
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import curating
from pipelines.curate.outcome import record_outcome
from pipelines.curate.report import Options, Report
from pipelines.curate.sources import from_files
from pipelines.curate.stages import Stages
from pipelines.readers.discovery import Transcript, named

DISCOUNT = 0.5
# The API takes 256 MB in one batch, and a question is at most about 100 KB.
_MOST_QUESTIONS = 2000

Asked = dict[str, tuple[list[Remark], Question]]


def curate_in_batch(
    store: Store,
    indexes: Indexes,
    config: Config,
    *,
    transcripts: Sequence[Transcript],
    options: Options,
    approve: Callable[[str], None],
    wait: bool,
) -> Report:
    """`approve` is shown the estimate, and raises to call it off. A batch that is under way is finished first."""
    with curating(store, indexes, config, run=Run.new("curate:batch"), options=options) as stages:
        run, report, api = stages.run, stages.report, Batches(config.judge.timeout_seconds)
        batches, waiting = _gathered(stages, transcripts)
        submission = _resumed(stages, config.judge, api) or _submit(
            stages, config.judge, api, batches=batches, approve=approve
        )
        answers = api.answers(submission.batch, options.notify if wait else None) if submission else {}
        if answers is None:
            report.warnings.append("The batch is under way. Run this again to take in its answers.")
        elif submission:
            store.commit(run, lambda state: _settle(state, submission, answers, config=config.judge))
            _take_in(stages, submission, answers, unjudged={r.id: r for remarks in batches for r in remarks})
            store.commit(run, lambda _: [Change(submission, removed=True)])
            # The questions of one batch could not see each other's answers.
            evolve(store, indexes, config, projects=None, free=True)
            record_outcome(store, report)
        report.pending = len(backlog(store.read(), waiting))
    return report


def preview_batch(
    store: Store, indexes: Indexes, config: Config, *, transcripts: Sequence[Transcript], options: Options
) -> Report:
    stages = Stages.scratch(store, indexes, config, run=Run.new("curate:batch"), options=options)
    _affordable(stages, config.judge, _questions(stages, config.judge, _gathered(stages, transcripts)[0]))
    return stages.report


def _gathered(stages: Stages, transcripts: Sequence[Transcript]) -> tuple[list[list[Remark]], Sequence[Transcript]]:
    """With the transcripts that they are from, which include those of a batch that is under way."""
    state = stages.store.read()
    sent = [t for submission in state[Submission].values() for t in named(submission.paths) if t.size >= 0]
    waiting = backlog(state, [*backlog(state, transcripts, stages.options.since), *sent])
    batches = list(stages.gather(from_files(waiting, state, stages.report, stages.options, lambda: None)))
    stages.settle()
    return batches, waiting


def _questions(stages: Stages, config: JudgeConfig, batches: Sequence[list[Remark]]) -> Asked:
    judge = model_judge(stages.store, config, stages.run)
    return {
        digest(*(remark.id for remark in remarks), length=32): (remarks, judge.question(stages.consult(remarks)))
        for remarks in batches[:_MOST_QUESTIONS]
    }


def _take_in(
    stages: Stages, submission: Submission, answers: Mapping[str, Answer | str], *, unjudged: Mapping[str, Remark]
) -> None:
    """What was not answered, with the reason, stays pending for the next batch."""
    if not submission.remarks:
        stages.report.warnings.append(
            "The batch was sent by an earlier release, whose answers no longer fit. Run this again."
        )
    for key, ids in submission.remarks.items():
        if not (remarks := [unjudged[remark] for remark in ids if remark in unjudged]):
            continue
        answer = answers.get(key, "the batch no longer exists, or has no result for it")
        try:
            if isinstance(answer, str):
                raise JudgeFailed(f"A request of the batch failed: {answer}.", "Run this again to send it once more.")
            stages.commit(stages.consult(remarks), operations_of(answer))
        except (JudgeFailed, Conflict) as error:
            stages.fail(remarks, error, blamed=not isinstance(answer, str))


def _affordable(stages: Stages, config: JudgeConfig, asked: Asked) -> dict[str, Call]:
    """As many as today's cap allows, each at the most that it can cost."""
    report, state, calls = stages.report, stages.store.read(), dict[str, Call]()
    for key, (_, question) in asked.items():
        call = reservation(question, config, "anthropic", stages.run, stages.store.clock())
        call = replace(call, purpose="batch", cost_usd=call.cost_usd * DISCOUNT)
        try:
            reserve(state, [*calls.values(), call], config)
        except CapReached as cap:
            report.warnings.append(str(cap))
            break
        calls[key] = call
    report.estimate_usd = round(sum(call.cost_usd for call in calls.values()), 4)
    fit = f"{len(calls)} of {plural(len(asked), 'request')} fit today's cap"
    stages.options.notify(f"Estimate: {fit}, for at most ${report.estimate_usd:.2f}.")
    return calls


def _submit(
    stages: Stages,
    config: JudgeConfig,
    api: Batches,
    *,
    batches: Sequence[list[Remark]],
    approve: Callable[[str], None],
) -> Submission | None:
    store, run, asked = stages.store, stages.run, _questions(stages, config, batches)
    if not (calls := _affordable(stages, config, asked)):
        return None
    approve(f"This sends {plural(len(calls), 'request')} to Anthropic.")
    submission = Submission(
        run.id,
        store.clock(),
        calls={key: call.id for key, call in calls.items()},
        paths=tuple({remark.origin for key in calls for remark in asked[key][0]}),
        remarks={key: tuple(remark.id for remark in asked[key][0]) for key in calls},
    )
    store.commit(run, lambda state: [*reserve(state, calls.values(), config), Change(submission)])
    sent = replace(submission, batch=api.send({key: asked[key][1] for key in calls}, submission.at))
    store.commit(run, lambda _: [Change(sent)])
    return sent


def _resumed(stages: Stages, config: JudgeConfig, api: Batches) -> Submission | None:
    store, run = stages.store, stages.run
    found = next(iter(store.read()[Submission].values()), None)
    if found is None or found.batch:
        return found
    submission = found
    if batch := api.find(submission.calls, submission.at):
        return replace(submission, batch=batch)
    never_sent = dict.fromkeys(submission.calls, "")
    store.commit(
        run, lambda state: [*_settle(state, submission, never_sent, config=config), Change(submission, removed=True)]
    )
    return None


def _settle(
    state: State, submission: Submission, answers: Mapping[str, Answer | str], *, config: JudgeConfig
) -> list[Change]:
    """A failed request is not billed. One whose fate is unknown keeps its reservation."""
    changes = []
    for key in submission.calls.keys() & answers.keys():
        used = answer if isinstance(answer := answers[key], Answer) else Answer("", 0, 0)
        call = settled(state[Call][submission.calls[key]], used, config)
        changes.append(Change(replace(call, cost_usd=call.cost_usd * DISCOUNT)))
    return changes
