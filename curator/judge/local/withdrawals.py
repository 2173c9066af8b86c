"""What a person takes back."""

from collections.abc import Sequence

from curator.judge.encoder import Encoder
from curator.judge.local.topics import Topic
from curator.language import cues
from curator.language.parsing import claim, named_in
from curator.language.sentences import clauses
from curator.language.terms import content_terms, terms
from curator.model import Category

_ABOUT_FORGETTING = content_terms(
    """forget disregard scratch ignore mind thing said told earlier true applies drop wrong real scrap lift lifted ban
    restriction gone holds obsolete memory unlearn nvm ditch"""
)
_OF_WHAT_WAS_SAID = frozenset(terms("said told mentioned thing rule note memory ban restriction about"))
_CLOSE = 0.35


def subject_of(withdrawal: str) -> frozenset[str]:
    return named_in(withdrawal) - _ABOUT_FORGETTING


def fit(withdrawal: str, topic: Topic, encoder: Encoder) -> float:
    """How well the words name the topic, or 0. One clause may do so while the others give a reason."""
    parts = [withdrawal, *(withdrawal[start:end] for start, end in clauses(withdrawal))]
    return max(_fit(part, topic, encoder) for part in parts if part == withdrawal or cues.may_take_back(part))


def _fit(words: str, topic: Topic, encoder: Encoder) -> float:
    subject = subject_of(words)
    if not (shared := len(subject & named_in(topic.text))) or _is_an_exception(words, topic):
        return 0
    is_a_rule = topic.reading.category is Category.PREFERENCE or claim(topic.text).forbids
    if is_a_rule and cues.only_tells_of_an_end(words):
        return 0
    closeness = encoder.read(" ".join(word for word in words.split() if subject_of(word))).closeness(topic.reading)
    names_it = shared == len(subject) or (closeness >= _CLOSE and (shared >= 2 or 3 * shared >= len(subject)))
    return shared + closeness if names_it else 0


def _is_an_exception(words: str, topic: Topic) -> bool:
    """It goes on to name a part, as in "we no longer lint the vendored code", and does not speak of the rule itself."""
    first = next(
        words[a:b] for a, b in [*clauses(words), (0, len(words))] if named_in(words[a:b]) & named_in(topic.text)
    )
    known, said = content_terms(topic.text), terms(first)
    start = min(i for i, term in enumerate(said) if term in known)
    return _OF_WHAT_WAS_SAID.isdisjoint(terms(words)) and not (subject_of(first) - known).isdisjoint(said[start:])


def taken_back(withdrawal: str, follows: str, topics: Sequence[Topic], encoder: Encoder) -> Topic | None:
    """A bare "forget that" can only mean what the person said in the turn that it `follows`."""
    if subject_of(withdrawal):
        fits = {topic: fit(withdrawal, topic, encoder) for topic in topics}
        return max((topic for topic in topics if fits[topic]), key=fits.__getitem__, default=None)
    return next((topic for topic in reversed(topics) if follows in _turns(topic)), None)


def _turns(topic: Topic) -> set[str]:
    receipts = topic.memory.receipts if topic.memory else ()
    return {receipt.turn for receipt in receipts} | {saying.draft.remark.turn.id for saying in topic.sayings}
