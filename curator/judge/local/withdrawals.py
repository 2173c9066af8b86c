"""What a person takes back."""

from collections.abc import Sequence

from curator.judge.encoder import Encoder
from curator.judge.local.topics import Topic
from curator.language.claims import named_in
from curator.language.terms import content_terms

_ABOUT_FORGETTING = content_terms(
    """forget disregard scratch ignore mind thing said told earlier true applies drop wrong real scrap lift lifted ban
    restriction gone holds obsolete memory unlearn nvm ditch"""
)
_CLOSE = 0.35


def subject_of(withdrawal: str) -> frozenset[str]:
    return named_in(withdrawal) - _ABOUT_FORGETTING


def fit(withdrawal: str, topic: Topic, encoder: Encoder) -> float:
    """How well the words name the topic. 0 if they do not."""
    subject = subject_of(withdrawal)
    shared = len(subject & named_in(topic.text))
    closeness = encoder.read(withdrawal).closeness(topic.reading) if shared else 0
    names_it = shared == len(subject) or (closeness >= _CLOSE and (shared >= 2 or 3 * shared >= len(subject)))
    return shared + closeness if shared and names_it else 0


def taken_back(withdrawal: str, follows: str, topics: Sequence[Topic], encoder: Encoder) -> Topic | None:
    """A bare "forget that" can only mean what the person said in the turn that it `follows`."""
    if subject_of(withdrawal):
        fits = {topic: fit(withdrawal, topic, encoder) for topic in topics}
        return max((topic for topic in topics if fits[topic]), key=fits.__getitem__, default=None)
    return next((topic for topic in reversed(topics) if follows in _turns(topic)), None)


def _turns(topic: Topic) -> set[str]:
    receipts = topic.memory.receipts if topic.memory else ()
    return {receipt.turn for receipt in receipts} | {saying.draft.remark.turn.id for saying in topic.sayings}
