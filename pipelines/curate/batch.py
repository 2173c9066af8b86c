"""Curating through the Message Batches API, at half the price.

A rehearsal collects the questions. Once they are answered, the ordinary job runs with a judge that looks them up.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace as with_options
from datetime import timedelta
from typing import Any, NoReturn, TypeVar

import anthropic
from msgspec.structs import replace

from curator.curator import Curator
from curator.errors import CapReached, Deferred, JudgeFailed, JudgeUnavailable
from curator.judge.judge import Nearest, Operation, Signal
from curator.judge.local.judge import LocalJudge
from curator.judge.model_judge import ModelJudge, operations_of
from curator.judge.models.anthropic import AnthropicModel, answer_of, parameters, translated
from curator.judge.models.meter import reservation, reserve, retrying, settled
from curator.judge.models.model import Answer, Question, Transient
from curator.model import Call, Change, Run, Submission
from curator.store.state import State
from curator.text import digest, plural
from curator.turns import Excerpt
from pipelines.consolidate.evolve import evolve
from pipelines.curate.backlog import backlog
from pipelines.curate.curate import curating
from pipelines.curate.job import Job
from pipelines.curate.report import Options, Report
from pipelines.readers.discovery import Transcript

T = TypeVar("T")

DISCOUNT = 0.5
# The API takes 256 MB in one batch, and a question is at most about 100 KB.
_MOST_QUESTIONS = 2000
_LONGEST_POLL = 60
_CLOCK_SLACK = timedelta(minutes=5)


class _Collecting(LocalJudge):
    def __init__(self, curator: Curator) -> None:
        super().__init__(None)
        self._wording = ModelJudge(_never, curator.config.judge, curator.home.root / "prompts")
        self.questions: dict[str, tuple[str, Question]] = {}

    def judge(self, excerpt: Excerpt, signals: Sequence[Signal], nearest: Nearest) -> list[Operation]:
        if len(self.questions) >= _MOST_QUESTIONS:
            raise CapReached("One batch is full.", "Run it again for the rest.")
        self.questions[_key(signals)] = (excerpt.origin, self._wording.question(excerpt, signals, nearest()))
        return []


class _LookingUp(LocalJudge):
    def __init__(self, answers: dict[str, Answer]) -> None:
        super().__init__(None)
        self._answers = answers

    def judge(self, excerpt: Excerpt, signals: Sequence[Signal], nearest: Nearest) -> list[Operation]:
        if _key(signals) not in self._answers:
            raise Deferred
        nearest()
        return operations_of(self._answers[_key(signals)])


def curate_in_batch(
    curator: Curator, transcripts: Sequence[Transcript], options: Options, approve: Callable[[str], None], *, wait: bool
) -> Report:
    """`approve` is shown the estimate, and raises to call it off. A batch that is under way is finished first."""
    run = curator.run("curate:batch")
    report = Report(run.id)
    with curating(curator, run, report):
        waiting = backlog(curator.store.read(), transcripts, options.since)
        if curator.rehearsal:
            _estimate(curator, run, report, _collect(curator, waiting, options))
            return report
        client = AnthropicModel(curator.config.judge.timeout_seconds).client
        submission = _resumed(curator, run, client) or _submit(
            curator, run, report, client, _collect(curator, waiting, options), approve
        )
        answers = _answers(curator, run, client, submission, wait=wait) if submission else {}
        if answers is None:
            report.pending = len(waiting)
            report.warnings.append("The batch is under way. Run this again to take in its answers.")
            return report
        Job(curator, run, report, with_options(options, judge=_LookingUp(answers))).work_through(waiting)
        if submission:
            curator.store.commit(run, lambda _: [Change(submission, removed=True)])
            evolve(curator, None, free=True)  # The questions of one batch could not see each other's answers.
    return report


def _collect(curator: Curator, transcripts: Sequence[Transcript], options: Options) -> dict[str, tuple[str, Question]]:
    rehearsal = Curator(
        curator.home, curator.config, clock=curator.clock, ask_key=curator.store.vault.ask_key, rehearsal=True
    )
    collecting = _Collecting(curator)
    Job(
        rehearsal, run := curator.run("estimate"), Report(run.id), with_options(options, judge=collecting)
    ).work_through(transcripts)
    return collecting.questions


def _estimate(
    curator: Curator, run: Run, report: Report, questions: dict[str, tuple[str, Question]]
) -> dict[str, Call]:
    """As many as today's cap allows, each at the most that it can cost."""
    config, state, calls = curator.config.judge, curator.store.read(), dict[str, Call]()
    for key, (_, question) in questions.items():
        call = reservation(question, config, "anthropic", run, curator.clock())
        call = replace(call, purpose="batch", cost_usd=call.cost_usd * DISCOUNT)
        try:
            reserve(state, [*calls.values(), call], config)
        except CapReached as cap:
            report.warnings.append(str(cap))
            break
        calls[key] = call
    report.estimate_usd = round(sum(call.cost_usd for call in calls.values()), 4)
    curator.notify(
        f"Estimate: {len(calls)} of {plural(len(questions), 'excerpt')} fit today's cap, for at most ${report.estimate_usd:.2f}."
    )
    return calls


def _submit(
    curator: Curator,
    run: Run,
    report: Report,
    client: Any,
    questions: dict[str, tuple[str, Question]],
    approve: Callable[[str], None],
) -> Submission | None:
    if not (calls := _estimate(curator, run, report, questions)):
        return None
    approve(f"This sends {plural(len(calls), 'excerpt')} to Anthropic.")
    paths = tuple({questions[key][0] for key in calls})
    submission = Submission(run.id, curator.clock(), {key: call.id for key, call in calls.items()}, paths)
    curator.store.commit(run, lambda state: [*reserve(state, calls.values(), curator.config.judge), Change(submission)])
    requests = [{"custom_id": key, "params": parameters(questions[key][1])} for key in calls]
    # A request that failed may have gone through, so look before each try.
    batch = _patiently(lambda: _find(client, submission) or client.messages.batches.create(requests=requests).id)
    curator.store.commit(run, lambda _: [Change(replace(submission, batch=batch))])
    return replace(submission, batch=batch)


def _resumed(curator: Curator, run: Run, client: Any) -> Submission | None:
    found = next(iter(curator.store.read()[Submission].values()), None)
    if found is None or found.batch:
        return found
    submission = found
    if batch := _patiently(lambda: _find(client, submission)):
        return replace(submission, batch=batch)
    curator.store.commit(
        run, lambda state: [*_settle(curator, state, submission, {}), Change(submission, removed=True)]
    )
    return None


def _find(client: Any, submission: Submission) -> str | None:
    """A batch has no name of ours, so it is known by its time, its size and, once it has ended, its ids."""
    for batch in client.messages.batches.list(limit=50).data:
        if batch.created_at >= submission.at - _CLOCK_SLACK and sum(batch.request_counts.to_dict().values()) == len(
            submission.calls
        ):
            ended = batch.processing_status == "ended"
            if not ended or (
                batch.ended_at >= submission.at
                and next(iter(client.messages.batches.results(batch.id))).custom_id in submission.calls
            ):
                return str(batch.id)
    return None


def _answers(
    curator: Curator, run: Run, client: Any, submission: Submission, *, wait: bool
) -> dict[str, Answer] | None:
    """Expired and failed requests are not billed, and their excerpts stay pending."""
    pause = 1
    while _patiently(lambda: client.messages.batches.retrieve(submission.batch)).processing_status != "ended":
        if not wait:
            return None
        curator.notify("Waiting for the batch. It is safe to stop this and run it again later.")
        time.sleep(pause := min(2 * pause, _LONGEST_POLL))
    results = _patiently(lambda: list(client.messages.batches.results(submission.batch)))
    answers = {
        r.custom_id: answer_of(r.result.message)
        for r in results
        if r.result.type == "succeeded" and r.custom_id in submission.calls
    }
    curator.store.commit(run, lambda state: _settle(curator, state, submission, answers))
    return answers


def _settle(curator: Curator, state: State, submission: Submission, answers: dict[str, Answer]) -> list[Change]:
    calls = (
        settled(state[Call][call], answers.get(key, Answer("", 0, 0)), curator.config.judge)
        for key, call in submission.calls.items()
    )
    return [Change(replace(call, cost_usd=call.cost_usd * DISCOUNT)) for call in calls]


def _patiently(request: Callable[[], T]) -> T:
    def once() -> T:
        try:
            return request()
        except anthropic.APIError as error:
            raise translated(error) from error

    try:
        return retrying()(once)
    except (Transient, JudgeFailed) as error:
        raise JudgeUnavailable(
            f"The Batches API failed: {error}", "Run this again; nothing is paid for twice."
        ) from error


def _key(signals: Sequence[Signal]) -> str:
    return digest(*(signal.id for signal in signals), length=32)


def _never(question: Question) -> NoReturn:
    raise Deferred
