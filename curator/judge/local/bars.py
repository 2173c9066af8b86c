"""What a topic must reach to go live, or to be offered for review."""

from collections.abc import Iterable

from curator.judge.local.drafts import Form
from curator.judge.local.sayings import Saying
from curator.judge.local.topics import Topic

# A topic's worth, set on projects that the encoder was not trained on: docs/local-judge.md has the curve.
_SURE = 1.2
_GUESS = 0.25
# How much less is asked of a plain statement, of a habit, and of what is more likely stated than not.
_FOR_A_STATEMENT = 0.6
_FOR_A_HABIT = 0.4
_FOR_A_LIKELY_STATEMENT = 0.2
# Log-odds. Set as high as short, explicit statements allow.
_STATED = 2.0
LIKELY_STATED = 0.0
_NEARLY_STATED = -1.0
_STATED_BY_ITSELF = -2.5
_CLEAR_BY_ITSELF = 3.0
_NO_ERRAND = 0.3


def is_sure(topic: Topic, active: Iterable[Topic], bar: float = _SURE) -> bool:
    """Never of an agent's account of a fault: most are of a bug that is gone, and the words do not tell which."""
    worth = topic.worth(topic.best)
    if topic.best.draft.form is Form.CAUSE:
        return False
    if is_stated(topic):
        return topic.best.is_borne_out or worth >= bar - _FOR_A_STATEMENT
    if topic.kind is not None and any(other.kind == topic.kind for other in active):
        return False  # It is most likely that memory again, in other words.
    if _is_a_habit(topic):
        return worth >= bar - _FOR_A_HABIT
    return worth >= (bar - _FOR_A_LIKELY_STATEMENT if is_stated(topic, LIKELY_STATED) else bar)


def is_a_guess(topic: Topic) -> bool:
    return topic.worth(topic.best) >= _GUESS or is_stated(topic, _NEARLY_STATED)


def is_stated(topic: Topic, bar: float = _STATED) -> bool:
    """In so many words, so that once is enough."""
    sayings = (saying for saying in topic.sayings if saying.stands_alone)
    return any(s.stated - s.wordiness >= bar or _is_a_bare_rule(s) or s.is_borne_out for s in sayings)


def _is_a_bare_rule(saying: Saying) -> bool:
    """An order may be a task or a rule. If it is the whole message, less is asked of it."""
    is_whole = saying.draft.form is Form.SAID and saying.draft.quote == saying.draft.remark.turn.text.strip()
    reads_as_one = saying.scores.must >= _NO_ERRAND and saying.reading.scores.clear >= _CLEAR_BY_ITSELF
    return is_whole and reads_as_one and saying.stated >= _STATED_BY_ITSELF


def _is_a_habit(topic: Topic) -> bool:
    """Repeated, and no mere errand such as "commit and push"."""
    return topic.times > 1 and topic.mean_must >= _NO_ERRAND
