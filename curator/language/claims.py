"""What the words of two statements rule out: that they are the same, or that one replaces the other.

Similarity cannot tell: "orders deploys from release" is as close to "search deploys from main" as to its own reversal.
So their frames are compared. Where those differ in their subject, both statements stand, whatever a judge thinks.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum

from curator.language.parsing import BREAK, FORBIDS, LIGHT, NUMBER, VALUE, Claim, claim, named_in
from curator.language.terms import STOP, content_terms, terms
from curator.language.vocabulary import kin_of, rivals_of, siblings_of


class Likeness(StrEnum):
    SAME = "same"
    REPLACES = "replaces"
    CONFLICT = "conflict"
    DISTINCT = "distinct"


# These ask for the very thing that they negate.
_ONLY_REMINDS = re.compile(
    r"\b(?:(?:don'?t|do not|never) forget|you (?:did|have)(?:n'?t| not)|(?:did|have)n'?t you|why (?:not|don'?t)"
    r"|(?:should|can)n?'?t (?:we|you))\b",
    re.I,
)
_REMOVES = re.compile(r"\b(?:remov|delet|dropp?|disabl|clean|strip|prun)(?:e|es|ed|s|ing)?\b|\brid of\b", re.I)
_FOR_A_PART = re.compile(
    r"\b(?:for|in|inside|under) (?=((?:(?!(?:is|are|to|now|because|from|as|so)\b)[\w/-]+\b ?){1,4}))", re.I
)
_WHOSE_NEWS = re.compile(
    r"(?:^|[,:;] )(?:so |and |but )?((?:(?!(?:we|i|you)\b)[\w/-]+ ){1,5}?)(?:is|are|has|(?:moved|switched"
    r"|migrated|changed|upgraded)(?! (?:the|our|it)\b))\b",
    re.I,
)
_ALLOWED = re.compile(r"\b([\w.-]{1,40}) (?:is|are) (?:now )?(?:fine|ok|okay|allowed)\b", re.I)
_BANNED = re.compile(r"\b(?:no|never|not|don'?t|avoid) ([^,.;]{1,60})", re.I)
_POLAR = content_terms(
    "before after enable disable without unless min max more less one two three four five ten first last"
)
_OWNS = re.compile(r"\b(?:own|maintain|handle|lead|manage)(?:s|e?d by)\b")
_PERSON = re.compile(r"\b[A-Z][a-z]+\b")
_OWNING = content_terms("owns maintains handles reviews leads manages approves")
# With the very same telling words, a lower cosine is only a matter of their order.
_SAME_WORDS = 0.85


def about_different_things(newer: str, older: str) -> bool:
    """One frame with another subject in it: "the v1 API" and "the v2 API", or staging and production."""
    new, old = claim(newer), claim(older)
    swaps = _swaps(new, old)
    # If nothing else differs, the swapped word may be the very thing that changed: "jobs are written in Scala".
    more_differs = len(swaps) > 1 or _rivalry(new, old)
    if any(swap.is_of_things and (more_differs or swap.leads) for swap in swaps):
        return True
    only_new, only_old = new.topic - old.topic, old.topic - new.topic - new.displaced
    return any(siblings_of(term) & only_old for term in only_new) and (more_differs or not swaps or swaps[0].leads)


def names_another(first: str, second: str) -> bool:
    """Weaker: each has its own word before one noun, as "the meter data" and "the menu data" have."""
    one, other = claim(first), claim(second)

    def heads(own: Claim, rest: Claim) -> set[str]:
        words = {
            word for word in own.affirmed - rest.named if rivals_of(word).isdisjoint(rest.named) and word.isalpha()
        }
        return {head for word, head in own.compounds if word in words - LIGHT and head in own.topic - _OWNING}

    return bool(heads(one, other) & heads(other, one))


def hands_over(older: str, newer: str) -> bool:
    """Both say who owns one thing, and name different people."""
    old, new = claim(older), claim(newer)
    if not (_OWNS.search(older) and _OWNS.search(newer)):
        return False
    before, after = (
        {term for name in _PERSON.findall(text) for term in terms(name)} - STOP - LIGHT for text in (older, newer)
    )
    return bool(before - after and after - before) and old.topic - before - _OWNING == new.topic - after - _OWNING


def swaps_a_word(first: str, second: str) -> bool:
    """Weaker: one frame with another word in it, as in "never log emails" and "never log passwords"."""
    one, other = claim(first), claim(second)
    return len(_swaps(one, other)) == 1 and len(one.topic ^ other.topic) <= 3


def have_a_topic_in_common(first: str, second: str) -> bool:
    """A cheap first look: a telling word, its kin or its rival."""
    others = named_in(second) or content_terms(second)
    return any(
        term in others or not others.isdisjoint(kin_of(term) | rivals_of(term))
        for term in named_in(first) or content_terms(first)
    )


def at_odds(older: str, newer: str) -> bool:
    """Whether the words show a disagreement: another value, an ousted thing, or a ban against a permission."""
    old, new = claim(older), claim(newer)
    restores = old.displaced and old.displaced <= new.affirmed and not new.forbids
    lifts = (old.forbids or bool(old.displaced)) and new.permits
    rivals = (_rivalry(new, old) and not (new.forbids or old.forbids)) or _turned_round(older, newer)
    return (
        ousts(older, newer) or bool(restores or lifts or rivals) or (old.forbids != new.forbids and _opposed(new, old))
    )


def ousts(older: str, newer: str) -> bool:
    """Whether the newer turns down by name what the older chose, or allows by name what it banned."""
    old, new = claim(older), claim(newer)
    allowed, banned = (named_in(" ".join(form.findall(text))) for form, text in ((_ALLOWED, newer), (_BANNED, older)))
    if allowed and allowed <= banned:
        return True
    return bool(new.displaced & old.affirmed) and not old.forbids and not old.displaced & new.displaced


def names_a_rival(older: str, newer: str) -> bool:
    old, new = claim(older), claim(newer)
    return any(rivals_of(value) & (old.values - new.values) for value in new.values - old.values)


def narrows(older: str, newer: str) -> bool:
    """Whether the newer's value is that of a part or a thing which the older does not name: "… for unit tests"."""
    old, new = claim(older), claim(newer)
    parts = " ".join([*_FOR_A_PART.findall(newer), *_WHOSE_NEWS.findall(newer)[:1]])
    return _rivalry(new, old) and any(
        term not in old.named and kin_of(term).isdisjoint(old.named) for term in named_in(parts) & new.topic
    )


def subject_shared(older: str, newer: str) -> tuple[float, float]:
    """The share of the older's subject that the newer names, and the other way round.

    The subject is beside the value.
    """
    old, new = claim(older), claim(newer)

    def share(own: Claim, other: Claim) -> float:
        parts = sorted(" ".join(own.frame).split(BREAK), key=lambda clause: VALUE not in clause)
        clauses = (set(clause.split()) - {VALUE} for clause in parts)
        subject, known = next(filter(None, clauses), set()), other.topic | other.named
        return sum(t in known or not kin_of(t).isdisjoint(known) for t in subject) / len(subject) if subject else 1

    return share(old, new), share(new, old)


def may_be_the_same(first: str, second: str) -> bool:
    """Whether two close statements can be taken for repeats of each other."""
    one, other = claim(first), claim(second)
    if _rivalry(one, other) and one.forbids == other.forbids:
        return False
    if ousts(first, second) or ousts(second, first) or hands_over(first, second) or _turned_round(first, second):
        return False
    if not (one.forbids or other.forbids) and any(
        _REMOVES.match(order) and not _REMOVES.search(rule) for order, rule in ((first, second), (second, first))
    ):
        return False
    return not (reverses(first, second) or about_different_things(first, second))


def only_one_forbids(first: str, second: str) -> bool:
    """Outright: "use A, not B" and "never deploy without a backup" ask for something, too."""
    one, other = claim(first), claim(second)
    ban, request = (one, other) if one.forbids else (other, one)
    asks_too = not (ban.condition.isdisjoint(request.named) or request.condition or request.permits)
    return one.forbids != other.forbids and not (one.displaced or other.displaced or asks_too)


def give_one_value(first: str, second: str) -> bool:
    """The same value for the very same subject."""
    one, other = claim(first), claim(second)
    is_alike = (one.values, one.topic, one.forbids) == (other.values, other.topic, other.forbids)
    return is_alike and bool(one.values and one.topic)


def oust_the_same(first: str, second: str) -> bool:
    """Both turn down one tool, and at most one says more: "stop using npm" and "we use pnpm, not npm"."""
    one, other = claim(first), claim(second)
    nested = one.affirmed <= other.affirmed or other.affirmed <= one.affirmed
    return bool(one.displaced) and one.displaced == other.displaced and nested


def reverses(text: str, quote: str) -> bool:
    """Whether the text has the quote's words, but a ban where that has none or the other way round."""
    text, quote = (_ONLY_REMINDS.sub("", words) for words in (text, quote))
    one, other = claim(text), claim(quote)
    if one.displaced and other.displaced:
        return one.displaced <= other.affirmed and other.displaced <= one.affirmed
    return (
        bool(FORBIDS.search(text)) != bool(FORBIDS.search(quote))
        and one.forbids != other.forbids
        and _opposed(one, other)
    )


def may_merge(first: str, second: str) -> bool:
    """For good, so stricter: not if they differ in a negation, a number or a name, however close they are."""
    one, other = claim(first), claim(second)
    if len(FORBIDS.findall(first)) != len(FORBIDS.findall(second)) or one.displaced != other.displaced:
        return False
    if NUMBER.findall(first) != NUMBER.findall(second):
        return False
    differing = content_terms(first) ^ content_terms(second)
    if differing & (one.names | other.names | _POLAR) or any(rivals_of(t) or siblings_of(t) for t in differing):
        return False
    return not (one.named - other.named and other.named - one.named) and not _reordered(first, second)


def are_duplicates(first: str, second: str, cosine: float, duplicate_cosine: float) -> bool:
    close = cosine >= duplicate_cosine or (cosine >= _SAME_WORDS and named_in(first) == named_in(second))
    return close and may_merge(first, second)


@dataclass(frozen=True)
class _Swap:
    """A place where two frames have a different word or two. It `leads` if it is in the subject that opens them."""

    is_of_things: bool
    leads: bool


def _swaps(new: Claim, old: Claim) -> list[_Swap]:
    if not new.topic & old.topic and not _rivalry(new, old):
        return []
    found = []
    for kind, a, b, c, d in SequenceMatcher(None, old.frame, new.frame, autojunk=False).get_opcodes():
        before, after = _own(old.frame[a:b], new), _own(new.frame[c:d], old)
        if kind != "replace" or not (0 < len(before) <= 2 and 0 < len(after) <= 2):
            continue
        head = old.frame[b] if b < len(old.frame) else BREAK
        is_of_things = bool(old.things.intersection(before) and new.things.intersection(after)) and head not in _OWNING
        modifies = (old.frame[b - 1], head) in old.compounds and (new.frame[d - 1], head) in new.compounds
        found.append(_Swap(is_of_things, leads=modifies and a <= 1 and b + 1 < len(old.frame)))
    return found


def _own(part: tuple[str, ...], other: Claim) -> list[str]:
    """The words that the other claim has in no form. An aside, past a break, names no subject."""
    if BREAK in part:
        return []
    known = other.topic | other.displaced
    words = (term for term in part if term != VALUE and term not in known and kin_of(term).isdisjoint(known))
    return [term for term in words if not any(len(term) > 3 < len(k) and term[:4] == k[:4] for k in known)]


def _rivalry(new: Claim, old: Claim) -> bool:
    only_new, only_old = new.values - old.values, old.values - new.values
    numbers = any(value[0].isdigit() for value in only_new) and any(value[0].isdigit() for value in only_old)
    return numbers or any(rivals_of(value) & only_old for value in only_new)


def _opposed(new: Claim, old: Claim) -> bool:
    """The same words, once with a "not". "Never commit without linting" is no opposite of "lint, then commit"."""
    if new.condition or old.condition:
        return False
    mine, theirs = new.topic | new.values, old.topic | old.values
    return bool(mine & theirs) and len(mine ^ theirs) <= len(mine & theirs) // 3


def _turned_round(first: str, second: str) -> bool:
    """The very same words but for two that have changed places, and not across an "and"."""
    one, other = terms(first), terms(second)
    places = [i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b]
    return sorted(one) == sorted(other) and len(places) == 2 and {"and", "or"}.isdisjoint(one[places[0] : places[1]])


def _reordered(first: str, second: str) -> bool:
    """Two words have changed places, as in "A calls B" and "B calls A"."""
    common = named_in(first) & named_in(second)
    one, other = ([term for term in dict.fromkeys(terms(text)) if term in common] for text in (first, second))
    return sum(a != b for a, b in zip(one, other, strict=True)) == 2
