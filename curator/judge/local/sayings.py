"""The places in a remark where something may have been said that lasts, each in its best cut."""

import math
import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from curator.judge.encoder import Encoder, Reading
from curator.judge.judge import Citation
from curator.judge.local import phrases, spans
from curator.judge.local.drafts import Draft, Form, compose, indirect
from curator.judge.local.spans import Span
from curator.judge.precedence import Said
from curator.judge.remarks import Kind, Remark
from curator.language import commands, cues
from curator.language.claims import claim
from curator.language.terms import content_terms
from curator.turns import EDIT, SHELL

# Log-odds that it lasts. Below the first a sentence is not cut in other ways, and below the second it starts no topic.
_WORTH_CUTTING = -3.0
_WORTH_WEIGHING = -2.3
_WORTH_JOINING = -1.0
_LIKE_A_HABIT = 0.4
# Log-odds. If the very same command passes behind a variable or a wrapper, the fault was the environment's.
_FOR_A_PREFIX = 1.5
# Low, since the words must also be able to take something back, and name it.
_WITHDRAWS = 0.1
# The encoder is too sure of itself on projects that it has not seen, so it counts for this much beside the phrases.
_ENCODER_SHARE = 1 / 3
# Of two cuts that are as clear, the fuller one says more, and a whole sentence is the safer.
_FOR_EACH_CHARACTER = 0.0012
_FOR_A_WHOLE_SENTENCE = 0.08
_THAT_FILE = re.compile(r"\b(?:that|this|those|these) (?:files?|folder|directory)\b", re.I)


class Scores(NamedTuple):
    """The two opinions together, as log-odds."""

    lasts: float
    must: float
    stated: float

    @classmethod
    def of(cls, text: str, reading: Reading) -> "Scores":
        chances = (reading.lasts, reading.must, reading.stated)
        share = _ENCODER_SHARE if cues.is_english(text) else _ENCODER_SHARE / 2  # It was pretrained on English alone.
        return cls(*(own + share * log_odds(p) for own, p in zip(phrases.odds(text), chances, strict=True)))


@dataclass(frozen=True, eq=False)
class Saying:
    """`stated` is the most that it or its sentence scored, since "remember:" counts though it is not kept."""

    draft: Draft
    reading: Reading
    scores: Scores
    stated: float
    # Whether its text could be a memory's. If not, it can still count as a repeat.
    stands_alone: bool = True
    is_whole: bool = True

    @property
    def withdraws(self) -> bool:
        return self.reading.withdraws >= _WITHDRAWS and cues.may_take_back(self.draft.quote)

    @property
    def is_weak(self) -> bool:
        """It can only repeat what is known."""
        may_last = self.scores.lasts >= _WORTH_WEIGHING or self.stated >= _WORTH_JOINING
        return not (may_last or self.withdraws or self.reading.habits.max() >= _LIKE_A_HABIT)

    @cached_property
    def merit(self) -> float:
        """As a wording."""
        fullness = _FOR_EACH_CHARACTER * min(len(self.draft.text), 160) + _FOR_A_WHOLE_SENTENCE * self.is_whole
        if self.withdraws:
            return 2 + self.reading.withdraws - fullness / 2
        clear = self.stands_alone * (0.3 + 0.7 * self.reading.clear)
        return (0.1 + clear) * chance(self.scores.lasts + 1) + fullness * (not self.is_weak)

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


def chance(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def log_odds(probability: float) -> float:
    probability = min(max(probability, 0.003), 0.997)
    return math.log(probability / (1 - probability))


def sayings_in(remark: Remark, encoder: Encoder) -> list[Saying]:
    found = _stated(remark, encoder) if remark.kind is Kind.STATEMENT else []
    if draft := indirect(remark):
        scores = Scores.of(draft.shown, reading := encoder.read(draft.shown))
        is_prefixed = bool(draft.remedy) and draft.remedy.endswith(" " + commands.tidy(remark.turn.target))
        other = Saying(draft, reading, scores, scores.stated + _FOR_A_PREFIX * is_prefixed)
        # An answer that names what it chooses needs no second memory.
        if not other.is_weak and all(saying.merit < other.merit for saying in found):
            return [other]
    return found


def _stated(remark: Remark, encoder: Encoder) -> list[Saying]:
    message, setting = remark.turn.text, spans.setting(remark.length, rejected=remark.turn.tool in (EDIT, SHELL))
    whole = spans.whole_sentences(message)

    @cache
    def read(span: Span) -> tuple[Reading, Scores]:
        shown = setting + _resolved(span.of(message), remark)
        return (reading := encoder.read(shown)), Scores.of(shown, reading)

    def saying(span: Span) -> Saying:
        quote, around = span.of(message), [sentence for sentence in whole if sentence.overlap(span)]
        text = compose(spans.wording(_resolved(quote, remark)))
        is_meant = not (any(cues.is_question(s.of(message)) or cues.is_passing(s.of(message)) for s in around))
        is_complete = len(quote) <= spans.LONGEST_SPAN and not quote.endswith(":") and len(content_terms(text)) > 1
        return Saying(
            Draft(Form.SAID, remark, text, quote, command=_warns_of(text, remark)),
            *read(span),
            stated=max(read(cut)[1].stated for cut in (span, *around)),
            stands_alone=is_meant
            and is_complete
            and not (cues.leans_on_context(text) or cues.only_reports_a_fault(quote)),
            is_whole=(span.start, span.end) == (around[0].start, around[-1].end),
        )

    def drags_in_an_errand(span: Span) -> bool:
        """A sentence that stands alone has no need of a neighbour that would not last."""
        parts = [cuts[sentence] for sentence in whole if sentence.overlap(span)]
        is_needless = any(part.scores.lasts < _WORTH_JOINING for part in parts)
        return len(parts) > 1 and is_needless and any(part.stands_alone and not part.is_weak for part in parts)

    cuts = {span: saying(span) for span in whole}
    for index, sentence in enumerate(whole):
        if cuts[sentence].scores.lasts >= _WORTH_CUTTING or cuts[sentence].withdraws:
            others = ((span, saying(span)) for span in spans.variants(message, whole, index))
            cuts |= {span: other for span, other in others if not (other.is_weak or drags_in_an_errand(span))}
    chosen: list[Span] = []
    for span in sorted(cuts, key=lambda span: -cuts[span].merit):
        if cuts[span].draft.text and not any(span.overlap(other) for other in chosen):
            chosen.append(span)
    return [cuts[span] for span in sorted(chosen)]


def _resolved(text: str, remark: Remark) -> str:
    """With the path that the agent had just edited in place of "that file"."""
    path = next((step.target.removeprefix(step.cwd + "/") for step in remark.steps if step.tool == EDIT), "")
    return _THAT_FILE.sub(lambda _: path, text, count=1) if path and not path.startswith("/") else text


def _warns_of(text: str, remark: Remark) -> str:
    """The job that the agent had just run, if the text forbids it."""
    ran = next((step.target for step in remark.steps if step.tool == SHELL), "")
    job = commands.program((commands.steps(commands.tidy(ran)) or [[]])[-1])[:2]
    return " ".join(job) if job and all(word in text.lower() for word in job) and claim(text).forbids else ""
