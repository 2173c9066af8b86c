"""The places in a remark where something may have been said that lasts."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from curator.judge.comparing import compare
from curator.judge.encoder import Encoder, Reading, Scores, chance
from curator.judge.judge import Citation
from curator.judge.local import spans
from curator.judge.local.drafts import Draft, Form, compose, indirect
from curator.judge.local.spans import Span
from curator.judge.precedence import Said
from curator.judge.remarks import Kind, Remark
from curator.language import commands, cues
from curator.language.claims import Likeness, at_odds
from curator.language.parsing import claim, named_in
from curator.language.referring import spelled_out
from curator.language.terms import content_terms, terms
from curator.language.vocabulary import rivals_of
from curator.model.turns import EDIT, SHELL

# Log-odds that it lasts. Below the first it is not read a second time, and below the second it starts no topic.
_WORTH_READING = -3.5
_WORTH_WEIGHING = -2.0
_CLEAR = 1.0
_TOLD = 0.0
# Low, since the words must also be able to take something back, and name it.
_WITHDRAWS = -3.0
# Of two wordings that are as clear, the fuller one says more.
_FOR_EACH_CHARACTER = 0.0012
_THAT_FILE = re.compile(r"\b(?:that|this|those|these) (?:files?|folder|directory)\b", re.I)


@dataclass(frozen=True, eq=False)
class Saying:
    """Its words were read twice: for its `scores` where they stand in the message, and for its `reading` alone."""

    draft: Draft
    scores: Scores
    kinds: NDArray[np.float32]
    reading: Reading
    # Whether its text could be a memory's. If not, it can still count as a repeat.
    stands_alone: bool = True
    is_asserted: bool = True

    @property
    def lasts(self) -> float:
        return (self.scores.lasts + self.reading.scores.lasts) / 2

    @property
    def stated(self) -> float:
        """Where it stands counts for more, since "remember:" and "just this once" are left behind."""
        return (3 * self.scores.stated + self.reading.scores.stated) / 4

    @property
    def wordiness(self) -> float:
        """Of its message. The longer that is, the more likely that it is about a task."""
        return math.log(100 + self.draft.remark.length) - 5 if self.draft.form is Form.SAID else 0.0

    @cached_property
    def echo(self) -> float:
        """The share of its words that the agent had just used. The more, the more likely that it is about the task."""
        named = named_in(self.draft.text) if self.draft.form is Form.SAID else frozenset()
        return len(named & named_in(self.draft.remark.lead)) / max(1, len(named))

    @property
    def is_borne_out(self) -> bool:
        """By what was done: the same command passed behind a variable or a wrapper, one was refused for
        its rival, or the orchestrator saw the gate fail and then pass.
        """
        turn = self.draft.remark.turn
        if self.draft.remark.is_of_a_gate:
            return True
        if self.draft.form is Form.TRAP:
            return self.draft.remedy.endswith(" " + commands.tidy(turn.target)) and self.stated >= _TOLD
        if self.draft.form is not Form.SAID or turn.tool != SHELL:
            return False
        programs = {
            term for step in commands.steps(turn.target) for term in terms(" ".join(commands.program(step)[:1]))
        }
        return any(rivals_of(term) & programs for term in claim(self.draft.text).affirmed)

    @cached_property
    def tells_news(self) -> bool:
        """It gives a subject a new value, or turns a thing down by name.

        That may matter more than it seems to alone.
        """
        told, message = claim(self.draft.text), self.draft.remark.turn.text
        if not self.is_asserted or self.draft.form is not Form.SAID:
            return False
        if told.values and told.topic:
            return cues.tells_of_a_change(message if self.stated >= _TOLD else self.draft.text)
        return self.stands_alone and bool(told.displaced) and cues.tells_of_a_change(self.draft.text)

    @property
    def withdraws(self) -> bool:
        return self.scores.withdraws >= _WITHDRAWS and cues.may_take_back(self.draft.quote)

    @cached_property
    def is_weak(self) -> bool:
        """It can only repeat what is known."""
        return self.lasts < _WORTH_WEIGHING and not (
            self.withdraws or self.tells_news or self.draft.remark.is_of_a_gate
        )

    @cached_property
    def merit(self) -> float:
        """As a wording."""
        clear = self.stands_alone * chance(self.reading.scores.clear)
        fullness = _FOR_EACH_CHARACTER * min(len(self.draft.text), 160)
        return (0.1 + clear) * (chance(self.lasts) + chance(self.stated) + fullness)

    @property
    def citation(self) -> Citation:
        return Citation(self.draft.quote, self.draft.remark.id)

    @property
    def session(self) -> str:
        return self.draft.remark.source.session or self.draft.remark.turn.id

    @property
    def said(self) -> Said:
        turn = self.draft.remark.turn
        return Said(self.draft.text, turn.at, turn.undated)


def sayings_in(remark: Remark, encoder: Encoder) -> list[Saying]:
    found = _uncorrected(list(_said(remark, encoder)), encoder) if remark.kind is Kind.STATEMENT else []
    if draft := indirect(remark):
        reading = encoder.read(draft.shown)
        other = Saying(draft, reading.scores, np.zeros_like(reading.kinds), reading)
        # An answer that names what it chooses needs no second memory.
        if not other.is_weak and all(saying.merit < other.merit for saying in found):
            return [other]
    return found


def _said(remark: Remark, encoder: Encoder) -> Iterator[Saying]:
    message = remark.turn.text
    whole = spans.whole_sentences(message)
    for run in spans.runs(message, whole):
        rules = dict(_rules_with_their_requests(remark, run, encoder))
        yield from rules.values()
        for span, scores, kinds in _joined(run, encoder.read_together(spans.pieces(message, run))):
            if any(span.overlap(taken) for taken in rules):
                continue
            text = compose(spans.wording(_resolved(quote := span.of(message), remark)))
            if text and max(scores.lasts, scores.withdraws) >= _WORTH_READING:
                around = [sentence.of(message) for sentence in whole if sentence.overlap(span)]
                reading = encoder.read(spans.wording(_resolved(quote, remark)))
                draft = Draft(Form.SAID, remark, text, quote, command=_warns_of(text, remark))
                is_asserted = cues.is_asserted(around[-1]) and not any(map(cues.is_passing, around))
                stands_alone = is_asserted and reading.scores.clear >= _CLEAR and _may_stand_alone(draft)
                yield Saying(draft, scores, (kinds + reading.kinds) / 2, reading, stands_alone, is_asserted)


def _rules_with_their_requests(remark: Remark, run: Sequence[Span], encoder: Encoder) -> Iterator[tuple[Span, Saying]]:
    """Such a rule is read with its subject spelled out, and kept together with the request that names it."""
    message = remark.turn.text
    for request, rule in pairwise(run):
        asked, stated = spans.wording(request.of(message)), spans.wording(rule.of(message))
        if not (meaning := spelled_out(asked, stated)) or not cues.is_asserted(rule.of(message)):
            continue
        span, reading = Span(request.start, rule.end), encoder.read(meaning)
        quote = span.of(message)
        if reading.scores.clear >= _CLEAR and reading.scores.stated >= _TOLD and not cues.is_passing(quote):
            draft = Draft(Form.SAID, remark, compose(asked, stated), quote)
            yield span, Saying(draft, reading.scores, reading.kinds, reading)


def _uncorrected(found: Sequence[Saying], encoder: Encoder) -> list[Saying]:
    """Without what the same message goes on to put right."""

    def corrects(later: Saying, earlier: Saying) -> bool:
        older, newer = earlier.draft.text, later.draft.text
        return later.tells_news and at_odds(older, newer) and compare(encoder, older, newer) is Likeness.REPLACES

    return [saying for i, saying in enumerate(found) if not any(corrects(later, saying) for later in found[i + 1 :])]


def _joined(run: Sequence[Span], readings: Sequence[Reading]) -> Iterator[tuple[Span, Scores, NDArray[np.float32]]]:
    """The clauses that belong together, with their scores averaged by length."""
    starts = [i for i, reading in enumerate(readings) if i == 0 or not _goes_on(readings[i - 1], reading)]
    for start, end in zip(starts, [*starts[1:], len(run)], strict=True):
        lengths, own = [clause.end - clause.start for clause in run[start:end]], readings[start:end]
        scores = np.average([reading.scores for reading in own], 0, lengths)
        yield Span(run[start].start, run[end - 1].end), Scores(*scores.tolist()), np.max([r.kinds for r in own], 0)


def _goes_on(before: Reading, clause: Reading) -> bool:
    """One clause of a withdrawal may name what the next takes back."""
    return clause.scores.joins >= 0 or min(before.scores.withdraws, clause.scores.withdraws) >= 0


def _may_stand_alone(draft: Draft) -> bool:
    text, quote = draft.text, draft.quote
    is_complete = len(quote) <= spans.LONGEST_SPAN and not quote.endswith(":") and len(content_terms(text)) > 1
    return is_complete and not (cues.leans_on_context(text) or cues.only_reports_a_fault(quote))


def _resolved(text: str, remark: Remark) -> str:
    """With the path that the agent had just edited in place of "that file"."""
    path = next((step.target.removeprefix(step.cwd + "/") for step in remark.steps if step.tool == EDIT), "")
    return _THAT_FILE.sub(lambda _: path, text, count=1) if path and not path.startswith("/") else text


def _warns_of(text: str, remark: Remark) -> str:
    """The job that the agent had just run, if the text forbids it."""
    ran = next((step.target for step in remark.steps if step.tool == SHELL), "")
    job = commands.program((commands.steps(commands.tidy(ran)) or [[]])[-1])[:2]
    return " ".join(job) if job and all(word in text.lower() for word in job) and claim(text).forbids else ""
