"""Sayings of one thing, brought together across sessions and scored as a whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import msgspec
import numpy as np

from curator.judge.encoder import FOLDER, Encoder, Reading
from curator.judge.local import phrases
from curator.judge.local.drafts import Form
from curator.judge.local.sayings import Saying, chance, log_odds
from curator.judge.precedence import Said
from curator.language import claims, cues
from curator.language.terms import content_terms
from curator.model import Category, Memory, Status

# Likeness is the mean of the vectors' cosine and the share of words in common. Of the nearest topics, one that is so
# alike is the same thing. Where that would lose a statement, a reading of the pair decides.
_LOOKED_AT = 3
_ALIKE = 0.52
_WORTH_READING = 0.3
_SAME = 0.5
_SURELY_THE_SAME = 0.85
_STATED = -0.5
_OF_A_KIND = 0.3
_ECHOES = 24
# Any sentence is about this like something in a long history.
_CHANCE_LIKENESS = 0.25


@dataclass(eq=False)
class Topic:
    """`text` and `reading` are those of its memory, or of its clearest saying."""

    text: str
    reading: Reading
    memory: Memory | None = None
    sayings: list[Saying] = field(default_factory=list)
    echo: float = 0.0

    @property
    def best(self) -> Saying:
        return max(self.sayings, key=lambda saying: (not saying.is_weak, saying.merit))

    @property
    def said(self) -> Said:
        """When it was last said, in the words that were used then."""
        times = [saying.said for saying in self.sayings] + ([Said.of(self.memory)] if self.memory else [])
        return max(times, key=lambda said: said.order)

    @property
    def times(self) -> int:
        """The sessions in which it was said."""
        sessions = {saying.session for saying in self.sayings if not saying.is_weak}
        return max(1, len(sessions), self.memory.times_said if self.memory else 0)

    def features(self) -> dict[str, float]:
        best, strong = self.best, [saying for saying in self.sayings if not saying.is_weak] or self.sayings
        times = self.times
        is_said = best.draft.form is Form.SAID
        return {
            "bias": 1.0,
            "clear": log_odds(best.reading.clear),
            "lasts": best.scores.lasts,
            "must": sum(saying.scores.must for saying in strong) / len(strong),
            "sessions": math.log(times),
            "echo": self.echo,
            "common habit": float(best.reading.habits.max()) ** 0.5 * min(times - 1, 2),
            "of the moment": float(is_said and cues.is_of_the_moment(best.draft.text)),
            "code": float(is_said and bool(phrases.CODE.search(best.draft.text))),
            "whole": float(best.is_whole),
            "text": math.log(10 + min(len(best.draft.text), 120)) - 4,
            "message": math.log(100 + best.draft.remark.length) - 5 if is_said else 0.0,
            "preference": float(is_said and best.reading.category is Category.PREFERENCE),
            **{form.value: float(best.draft.form is form) for form in Form if form is not Form.SAID},
        }

    def chance(self, of: str) -> float:
        """Of being `sound`, which is no junk, or `needed`."""
        return self.best.stands_alone * chance(sum(weights()[of][name] * x for name, x in self.features().items()))


@cache
def weights() -> dict[str, dict[str, float]]:
    return msgspec.json.decode((FOLDER / "topics.json").read_bytes(), type=dict[str, dict[str, float]])


def topics_of(sayings: Sequence[Saying], memories: Sequence[Memory], encoder: Encoder) -> list[Topic]:
    """A topic for each memory, and then one for each saying that repeats none so far. The clearest go first."""
    topics = [Topic(memory.text, encoder.read(memory.text), memory) for memory in memories]
    behind = {(r.turn, r.quote): topic for topic in topics if topic.memory for r in topic.memory.receipts}
    ordered = sorted(sayings, key=lambda saying: (saying.is_weak, -saying.merit))
    vectors = np.array([topic.reading.vector for topic in topics] + [saying.reading.vector for saying in ordered])
    for saying in ordered:
        topic = behind.get((saying.draft.remark.turn.id, saying.draft.quote))
        if topic is None and topics:
            topic = _repeated(saying, topics, vectors[: len(topics)] @ saying.reading.vector, encoder)
        if topic is None and not saying.is_weak:
            vectors[len(topics)] = saying.reading.vector
            topics.append(topic := Topic(saying.draft.text, saying.reading))
        if topic:
            topic.sayings.append(saying)
    _hear_echoes(topics, [saying for saying in ordered if not saying.is_weak])
    return topics


def _hear_echoes(topics: Sequence[Topic], sayings: Sequence[Saying]) -> None:
    """How nearly, and how much like a habit, each topic was said in two other sessions. It needs no clean clusters."""
    vectors = np.array([saying.reading.vector for saying in sayings])
    for topic in (topic for topic in topics if topic.sayings and sayings):
        best, sessions = topic.best, dict[str, float]()
        for i in np.argsort(-(vectors @ best.reading.vector), kind="stable")[:_ECHOES]:
            if (other := sayings[i]).session != best.session:
                nearly = _likeness(best.draft.text, best.reading, other) * chance(other.scores.must + 1) ** 0.3
                sessions[other.session] = max(sessions.get(other.session, 0), nearly)
        topic.echo = sum(max(0, nearly - _CHANCE_LIKENESS) for nearly in sorted(sessions.values())[-2:])


def _likeness(text: str, reading: Reading, saying: Saying) -> float:
    these, those = claims.named_in(text), claims.named_in(saying.draft.text)
    return (reading.closeness(saying.reading) + len(these & those) / math.sqrt(len(these) * len(those) or 1)) / 2


def _repeated(saying: Saying, topics: Sequence[Topic], cosines: np.ndarray, encoder: Encoder) -> Topic | None:
    near = [topics[i] for i in np.argsort(-cosines, kind="stable")[:_LOOKED_AT]]
    # A repeat of something active must not start a second memory beside it.
    near.sort(key=lambda topic: not (topic.memory and topic.memory.status is Status.ACTIVE))
    return next((topic for topic in near if _is_a_repeat(saying, topic, encoder)), None)


def _is_a_repeat(saying: Saying, topic: Topic, encoder: Encoder) -> bool:
    draft, known = saying.draft, topic.memory or topic.sayings[0].draft
    if draft.error and known.error:
        return is_the_same_error(draft.error, known.error) and claims.may_be_the_same(draft.remedy, known.remedy)
    if draft.text.casefold() == topic.text.casefold():
        return True
    likeness = _likeness(topic.text, topic.reading, saying)
    if likeness < _WORTH_READING or not claims.may_be_the_same(draft.text, topic.text):
        return False
    if claims.oust_the_same(draft.text, topic.text):
        return True
    if saying.is_weak:
        return likeness >= _ALIKE and encoder.relate(topic.text, draft.text).same >= _SURELY_THE_SAME
    if saying.stated < _STATED:
        is_of_a_kind = float(np.minimum(saying.reading.habits, topic.reading.habits).max()) >= _OF_A_KIND
        return likeness >= _ALIKE or is_of_a_kind or encoder.relate(topic.text, draft.text).same >= _SURELY_THE_SAME
    one_is_news = cues.tells_of_a_change(draft.text) != cues.tells_of_a_change(topic.text)
    if one_is_news and not claims.claim(draft.text).values & claims.claim(topic.text).values:
        return False  # A change that is taken for a repeat would strengthen what it reverses.
    if claims.names_another(draft.text, topic.text):
        return False
    bar = _SURELY_THE_SAME if claims.swaps_a_word(draft.text, topic.text) else _SAME
    return encoder.relate(topic.text, draft.text).same >= bar


def is_the_same_error(first: str, second: str) -> bool:
    """Ports and counts differ from one time to the next."""
    return not any(not term.isdigit() for term in content_terms(first) ^ content_terms(second))
