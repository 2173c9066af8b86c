"""The judge stage through the Message Batches API, at half the price: the questions go out in one run, and their
answers are verified and committed in the same or a later one."""

from collections.abc import Callable, Mapping, Sequence

from msgspec.structs import replace

from curator.curator import Curator
from curator.errors import CapReached, Conflict, JudgeFailed
from curator.judge.choose import model_judge
from curator.judge.model_judge import operations_of
from curator.judge.models.anthropic_batches import Batches
from curator.judge.models.meter import reservation, reserve, settled
from curator.judge.models.model import Answer, Question
from curator.judge.remarks import Remark
from curator.model import Call, Change, Run, Submission
from curator.store.state import State
from curator.text import digest, plural
from pipelines.consolidate.evolve import evolve
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import begin, curating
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
    curator: Curator, transcripts: Sequence[Transcript], options: Options, approve: Callable[[str], None], *, wait: bool
) -> Report:
    """`approve` is shown the estimate, and raises to call it off. A batch that is under way is finished first."""
    run, report = begin(curator, "curate:batch")
    with curating(curator, run, report):
        judge, state = model_judge(curator, run), curator.store.read()
        sent = [t for submission in state[Submission].values() for t in named(submission.paths) if t.size >= 0]
        waiting = backlog(state, [*backlog(state, transcripts, options.since), *sent])
        stages = Stages(curator, run, report, options, judge)
        batches = list(stages.gather(from_files(waiting, state, report, options, lambda: None)))
        stages.settle()

        def questions() -> Asked:
            keys = (digest(*(remark.id for remark in remarks), length=32) for remarks in batches[:_MOST_QUESTIONS])
            return {key: (said, judge.question(stages.consult(said))) for key, said in zip(keys, batches, strict=False)}

        if curator.rehearsal:
            _affordable(curator, run, report, questions())
            return report
        api = Batches(curator.config.judge.timeout_seconds)
        submission = _resumed(curator, run, api) or _submit(curator, run, report, api, questions(), approve)
        answers = api.answers(submission.batch, curator.notify if wait else None) if submission else {}
        if answers is None:
            report.warnings.append("The batch is under way. Run this again to take in its answers.")
        elif submission:
            curator.store.commit(run, lambda state: _settle(curator, state, submission, answers))
            _take_in(stages, submission, answers, {r.id: r for remarks in batches for r in remarks}, report)
            curator.store.commit(run, lambda _: [Change(submission, removed=True)])
            evolve(curator, None, free=True)  # The questions of one batch could not see each other's answers.
            record_outcome(curator, report)
        report.pending = len(backlog(curator.store.read(), waiting))
    return report


def _take_in(
    stages: Stages,
    submission: Submission,
    answers: Mapping[str, Answer | str],
    unjudged: Mapping[str, Remark],
    report: Report,
) -> None:
    """What was not answered, with the reason, stays pending for the next batch."""
    if not submission.remarks:
        report.warnings.append("The batch was sent by an earlier release, whose answers no longer fit. Run this again.")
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


def _affordable(curator: Curator, run: Run, report: Report, asked: Asked) -> dict[str, Call]:
    """As many as today's cap allows, each at the most that it can cost."""
    config, state, calls = curator.config.judge, curator.store.read(), dict[str, Call]()
    for key, (_, question) in asked.items():
        call = reservation(question, config, "anthropic", run, curator.clock())
        call = replace(call, purpose="batch", cost_usd=call.cost_usd * DISCOUNT)
        try:
            reserve(state, [*calls.values(), call], config)
        except CapReached as cap:
            report.warnings.append(str(cap))
            break
        calls[key] = call
    report.estimate_usd = round(sum(call.cost_usd for call in calls.values()), 4)
    fit = f"{len(calls)} of {plural(len(asked), 'request')} fit today's cap"
    curator.notify(f"Estimate: {fit}, for at most ${report.estimate_usd:.2f}.")
    return calls


def _submit(
    curator: Curator, run: Run, report: Report, api: Batches, asked: Asked, approve: Callable[[str], None]
) -> Submission | None:
    if not (calls := _affordable(curator, run, report, asked)):
        return None
    approve(f"This sends {plural(len(calls), 'request')} to Anthropic.")
    submission = Submission(
        run.id,
        curator.clock(),
        calls={key: call.id for key, call in calls.items()},
        paths=tuple({remark.origin for key in calls for remark in asked[key][0]}),
        remarks={key: tuple(remark.id for remark in asked[key][0]) for key in calls},
    )
    curator.store.commit(run, lambda state: [*reserve(state, calls.values(), curator.config.judge), Change(submission)])
    sent = replace(submission, batch=api.send({key: asked[key][1] for key in calls}, submission.at))
    curator.store.commit(run, lambda _: [Change(sent)])
    return sent


def _resumed(curator: Curator, run: Run, api: Batches) -> Submission | None:
    found = next(iter(curator.store.read()[Submission].values()), None)
    if found is None or found.batch:
        return found
    submission = found
    if batch := api.find(submission.calls, submission.at):
        return replace(submission, batch=batch)
    never_sent = dict.fromkeys(submission.calls, "")
    curator.store.commit(
        run, lambda state: [*_settle(curator, state, submission, never_sent), Change(submission, removed=True)]
    )
    return None


def _settle(
    curator: Curator, state: State, submission: Submission, answers: Mapping[str, Answer | str]
) -> list[Change]:
    """A failed request is not billed. One whose fate is unknown keeps its reservation."""
    changes = []
    for key in submission.calls.keys() & answers.keys():
        used = answer if isinstance(answer := answers[key], Answer) else Answer("", 0, 0)
        call = settled(state[Call][submission.calls[key]], used, curator.config.judge)
        changes.append(Change(replace(call, cost_usd=call.cost_usd * DISCOUNT)))
    return changes
