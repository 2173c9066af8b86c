"""Sayings of one thing, brought together across sessions and scored as a whole."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import fmean

import msgspec
import numpy as np

from curator.judge.encoder import FOLDER, Encoder, Reading, chance, kind_of
from curator.judge.local.drafts import Form
from curator.judge.local.sayings import Saying
from curator.judge.precedence import Said
from curator.language import claims, cues
from curator.language.parsing import claim, named_in
from curator.language.terms import content_terms
from curator.model import Memory, Status

# Likeness is the mean of the vectors' cosine and the share of words in common. The reading of a pair takes much that
# is only related for the same, so a passing remark must also be alike, or ask for the same kind of habit.
_NEAR = 12
_LOOKED_AT = 3
_ALIKE = 0.58
_WORTH_READING = 0.3
_FOR_ONE_KIND = 0.1
_SAME = 0.5
_SURELY_THE_SAME = 0.85
_STATED = -0.5
_A_RULE = 2.0
_NEEDED_SHARE = 0.5
# Added to a project's sessions, since its first few say little of how often a thing comes up.
_UNSEEN_SESSIONS = 10


@dataclass(eq=False)
class Topic:
    """`text` and `reading` are those of its memory or its best saying, and `kind` is that of the first.

    `among` is the number of sessions in which it could have been said.
    """

    text: str
    reading: Reading
    kind: int | None = None
    memory: Memory | None = None
    sayings: list[Saying] = field(default_factory=list)
    among: int = 1

    @classmethod
    def of(cls, memory: Memory, encoder: Encoder) -> "Topic":
        return cls(memory.text, reading := encoder.read(memory.text), kind_of(reading.kinds), memory)

    @classmethod
    def around(cls, saying: Saying, among: int = 1) -> "Topic":
        return cls(saying.draft.text, saying.reading, kind_of(saying.kinds), None, [saying], among)

    @cached_property
    def best(self) -> Saying:
        """The wording that a memory would have. All sayings must be in."""
        return max(self.sayings, key=lambda saying: (not saying.is_weak, saying.stands_alone, self.worth(saying)))

    @cached_property
    def mean_must(self) -> float:
        return fmean(_tamed(s.scores.must) for s in [s for s in self.sayings if not s.is_weak] or self.sayings)

    @property
    def said(self) -> Said:
        """When it was last said, in the words that were used then."""
        times = [saying.said for saying in self.sayings] + ([Said.of(self.memory)] if self.memory else [])
        return max(times, key=lambda said: said.order)

    @cached_property
    def times(self) -> int:
        """The sessions in which it was said."""
        sessions = {saying.session for saying in self.sayings if not saying.is_weak}
        return max(1, len(sessions | self.memory.sessions if self.memory else sessions))

    def features(self, saying: Saying) -> dict[str, float]:
        """Of the topic in that saying's words."""
        draft = saying.draft
        return {
            "bias": 1.0,
            "clear": chance(saying.reading.scores.clear),
            "stated": _tamed(saying.scores.stated),
            "stated alone": _tamed(saying.reading.scores.stated),
            "must": _tamed(saying.scores.must),
            "mean must": self.mean_must,
            "repeated": float(self.times > 1),
            "share": math.log(self.times / (self.among + _UNSEEN_SESSIONS)),
            "echo": saying.echo,
            "forbids": float(claim(draft.text).forbids),
            "text": math.log(10 + min(len(draft.text), 100)) - 4,
            "message": saying.wordiness,
            **{form.value: float(draft.form is form) for form in Form if form is not Form.SAID},
        }

    def chance(self, of: str, saying: Saying) -> float:
        """Of being `sound`, which is no junk, or `needed`."""
        return saying.stands_alone * chance(sum(weights()[of][name] * x for name, x in self.features(saying).items()))

    def worth(self, saying: Saying) -> float:
        return self.chance("sound", saying) + _NEEDED_SHARE * self.chance("needed", saying)


def _tamed(odds: float) -> float:
    """Beyond this the encoder is no more often right."""
    return max(-5.0, min(5.0, odds))


@cache
def weights() -> dict[str, dict[str, float]]:
    return msgspec.json.decode((FOLDER / "topics.json").read_bytes(), type=dict[str, dict[str, float]])


def topics_of(sayings: Sequence[Saying], memories: Sequence[Memory], sessions: int, encoder: Encoder) -> list[Topic]:
    """A topic for each memory, and then one for each saying that repeats none so far. The clearest go first."""
    topics = [Topic.of(memory, encoder) for memory in memories]
    behind = {(r.turn, r.quote): topic for topic in topics if topic.memory for r in topic.memory.receipts}
    ordered = sorted(sayings, key=lambda saying: (saying.is_weak, -saying.merit))
    vectors = np.array([topic.reading.vector for topic in topics] + [saying.reading.vector for saying in ordered])
    for saying in ordered:
        topic = behind.get((saying.draft.remark.turn.id, saying.draft.quote))
        if topic is None and topics:
            topic = _repeated(saying, topics, vectors[: len(topics)] @ saying.reading.vector, encoder)
        if topic:
            topic.sayings.append(saying)
        elif not saying.is_weak:
            vectors[len(topics)] = saying.reading.vector
            topics.append(Topic.around(saying))
    for topic in topics:
        topic.among = sessions
        if topic.memory is None:
            topic.text, topic.reading = topic.best.draft.text, topic.best.reading
    return topics


def _repeated(saying: Saying, topics: Sequence[Topic], cosines: np.ndarray, encoder: Encoder) -> Topic | None:
    nearest, kind = [topics[i] for i in np.argsort(-cosines, kind="stable")], kind_of(saying.kinds)
    akin = [topic for topic in nearest if kind is not None and topic.kind == kind]
    most_alike = sorted(nearest[:_NEAR], key=lambda topic: -likeness(topic, saying))
    near = list(dict.fromkeys(akin[:_LOOKED_AT] + most_alike[:_LOOKED_AT]))
    # A repeat of something active must not start a second memory beside it.
    near.sort(key=lambda topic: not (topic.memory and topic.memory.status is Status.ACTIVE))
    return next((topic for topic in near if _is_a_repeat(saying, topic, topic in akin, encoder)), None)


def _is_a_repeat(saying: Saying, topic: Topic, is_akin: bool, encoder: Encoder) -> bool:
    draft, known = saying.draft, topic.memory or topic.sayings[0].draft
    if draft.error and known.error:
        return is_the_same_error(draft.error, known.error) and claims.may_be_the_same(draft.remedy, known.remedy)
    if draft.text.casefold() == topic.text.casefold():
        return True
    alike, is_stated = likeness(topic, saying), saying.stated >= _STATED
    if alike < _WORTH_READING - is_akin * _FOR_ONE_KIND or not claims.may_be_the_same(draft.text, topic.text):
        return False
    if claims.oust_the_same(draft.text, topic.text) or claims.give_one_value(draft.text, topic.text):
        return True
    if _is_a_part_of(saying, topic):
        return True
    if claims.only_one_forbids(draft.text, topic.text):
        return False
    if not is_stated:
        # A request and its opposite are of one kind, so that is too little to strengthen a stated rule with.
        is_a_rule, is_akin = topic.reading.scores.stated >= _A_RULE, is_akin and not saying.is_weak
        if is_akin and not is_a_rule:
            return True
        bar = _SURELY_THE_SAME if saying.is_weak or is_a_rule else _SAME
        return (is_akin or alike >= _ALIKE) and encoder.relate(topic.text, draft.text).same >= bar
    return _is_stated_again(draft.text, topic.text, encoder)


def _is_stated_again(text: str, earlier: str, encoder: Encoder) -> bool:
    one_is_news = cues.tells_of_a_change(text) != cues.tells_of_a_change(earlier)
    if one_is_news and not claim(text).values & claim(earlier).values:
        return False  # A change that is taken for a repeat would strengthen what it reverses.
    if claims.names_another(text, earlier):
        return False
    bar = _SURELY_THE_SAME if claims.swaps_a_word(text, earlier) else _SAME
    return encoder.relate(earlier, text).same >= bar


def _is_a_part_of(saying: Saying, topic: Topic) -> bool:
    """A rule is often repeated in short."""
    text, named = saying.draft.text, named_in(saying.draft.text)
    is_within = len(named) > 2 and named <= named_in(topic.text) and claims.may_merge(text, topic.text)
    return is_within and not saying.is_weak and not cues.tells_of_a_change(text)


def likeness(topic: Topic, saying: Saying) -> float:
    these, those = named_in(topic.text), named_in(saying.draft.text)
    return (topic.reading.closeness(saying.reading) + len(these & those) / math.sqrt(len(these) * len(those) or 1)) / 2


def is_the_same_error(first: str, second: str) -> bool:
    """Ports and counts differ from one time to the next."""
    return not any(not term.isdigit() for term in content_terms(first) ^ content_terms(second))
