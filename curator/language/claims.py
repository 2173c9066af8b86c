"""Whether two statements say the same, contradict each other, or are simply about different things.

Similarity alone cannot tell: "orders deploys from release" is as close to "search deploys from main" as to its own
reversal. So the words are compared too, and in doubt both statements stand.
"""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from curator.judge.judge import Likeness, Pair
from curator.language import cues
from curator.language.terms import STOP, content_terms, terms
from curator.language.vocabulary import rivals_of, siblings_of, specific


class Relation(Enum):
    DISTINCT = auto()
    SAME = auto()
    EXTENDS = auto()
    CONTRADICTS = auto()


_UP_TO = r"([\w@/.`'-]+(?: [\w@/.`'-]+){0,2}?)(?=$|[,;:!)]|\. |\.$| (?:for|in|on|to|and|but|with|from|because|any|here|when|as|is|it|we|now)\b)"
_DISPLACED = re.compile(
    r"(?:instead of|rather than|(?:,|\band|\bbut) (?:not|never)|no (?:more|new)|no longer(?: us\w+| on)?|(?:stop|stopped|quit|done) (?:using|with)"
    r"|(?:don't|do not|never|not) us(?:e|ing)|dropp?(?:ed|ing)?|ditch(?:ed|ing)?|replac(?:e|ed|es|ing)(?! by| with)|(?:away from|(?:mov|migrat)\w+ off(?: of)?)"
    rf"|(?:mov|switch|migrat|chang|went|go)\w*(?: \S+){{0,4}} from(?=(?: \S+){{1,3}} to )|(?:we're|we are) off|retired|got rid of|g[ai]v\w+ up on)\s+(?:the |a |on |in )?{_UP_TO}",
    re.I,
)
_GONE = re.compile(
    r"([\w.-]+) (?:is|are|was|has been) (?:gone|dead|out|deprecated|retired|banned|replaced|removed|a mistake)\b", re.I
)
_FORBIDS = re.compile(
    r"\b(?:never|not|no|avoid|stop|nothing|banned|forbidden|nie|niemals|nicht|kein\w*|nunca|jamais)\b|n't\b|不要|禁止",
    re.I,
)
_PERMITS = re.compile(
    r"\b(?:(?:is|are|'s) (?:now )?(?:fine|ok|okay|allowed|welcome)|you (?:can|may)|feel free)\b", re.I
)
_NUMBER = re.compile(r"(?<![\w.])v?(\d+(?:[.:]\d+)*)")
_NAME = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z]\w+|`[^`]+`|\w+(?:[_/.-]\w+)+|\w*\d\w*")
_POLAR = content_terms(
    "before after enable disable without unless min max more less one two three four five ten first last"
)
# With the very same telling words, a lower cosine is only a matter of their order.
_SAME_WORDS = 0.85
# "The release branch" and "the main branch" are two answers to one question, not two subjects.
_HOLDS_A_VALUE = content_terms(
    "branch region bucket host server folder directory repo channel team format provider registry cluster style quotes spelling library"
)
_VERBS = content_terms("owns maintains handles reviews leads manages runs hosts approves")
_CUE_TERMS = content_terms(
    "moved moving switched switching changed migrated replaced bumped raised lowered heads fyi ops team question"
)


@dataclass(frozen=True)
class Claim:
    words: tuple[str, ...]
    named: frozenset[str]
    displaced: frozenset[str]
    numbers: frozenset[str]
    forbids: bool
    permits: bool
    modifiers: tuple[tuple[str, str], ...]

    @property
    def affirmed(self) -> frozenset[str]:
        return self.named - self.displaced


@lru_cache(maxsize=1 << 14)
def claim(text: str) -> Claim:
    text = text.partition(" The question was: ")[0]  # It names the rejected options too.
    all_terms = terms(text)
    gone = " ".join([*_DISPLACED.findall(text), *_GONE.findall(text)])
    first_clause = re.split(r"[,;:.] ", _DISPLACED.sub(",", text).removeprefix("Decided: "))[0]
    named = frozenset(specific(content_terms(text)) - _CUE_TERMS)
    return Claim(
        words=tuple(term for term in all_terms if term not in STOP and term not in _CUE_TERMS),
        named=named,
        displaced=frozenset(specific(content_terms(gone))),
        numbers=frozenset(_NUMBER.findall(_DISPLACED.sub(",", text))),
        forbids=bool(_FORBIDS.search(first_clause)),
        permits=bool(_PERMITS.search(text)),
        modifiers=tuple((a, b) for a, b in pairwise(all_terms) if a in named and not a.isdigit() and b not in STOP),
    )


def named_in(text: str) -> frozenset[str]:
    return frozenset(specific(content_terms(text)))


def may_merge(first: str, second: str) -> bool:
    """However close they are, not if they differ in a negation, a number or a name."""
    one, other = claim(first), claim(second)
    if len(_FORBIDS.findall(first)) != len(_FORBIDS.findall(second)) or one.displaced != other.displaced:
        return False
    if _NUMBER.findall(first) != _NUMBER.findall(second):
        return False
    differing = set(one.words) ^ set(other.words)
    names = {term for text in (first, second) for name in _NAME.findall(text) for term in terms(name)}
    if differing & names or any(rivals_of(term) or siblings_of(term) or term in _POLAR for term in differing):
        return False
    return not (one.named - other.named and other.named - one.named) and not _reordered(one, other)


def _reordered(one: Claim, other: Claim) -> bool:
    """Two words have changed places, as in "A calls B" and "B calls A"."""
    first, second = ([word for word in dict.fromkeys(c.words) if word in one.named & other.named] for c in (one, other))
    return len(first) == len(second) and sum(a != b for a, b in zip(first, second, strict=True)) == 2


def likeness(pair: Pair, duplicate_cosine: float) -> Likeness:
    older, newer = pair.older.text, pair.newer.text
    if (
        pair.cosine >= duplicate_cosine or (pair.cosine >= _SAME_WORDS and claim(older).named == claim(newer).named)
    ) and may_merge(older, newer):
        return Likeness.SAME
    if relation(newer, older, pair.cosine) is not Relation.CONTRADICTS:
        return Likeness.DISTINCT
    return Likeness.REPLACES if cues.is_change(newer) else Likeness.CONFLICT


def relation(new_text: str, old_text: str, cosine: float | None, *, announced: bool = False) -> Relation:
    """`announced` says that the new statement was made as a change. Without a cosine, shared words stand in for it."""
    new, old = claim(new_text), claim(old_text)
    if new.words == old.words and (new.forbids, new.displaced) == (old.forbids, old.displaced):
        return Relation.SAME
    shared = new.named & old.named
    overlap = len(shared) / max(1, min(len(new.named), len(old.named)))
    close = cosine if cosine is not None else 0.25 + 0.6 * overlap * bool(shared)
    announced = announced or cues.is_change(new_text)
    only_new, only_old = new.affirmed - old.affirmed, old.affirmed - new.affirmed
    rivalry = any(rivals_of(term) & only_old for term in only_new) and not (new.forbids or old.forbids)

    if _about_different_things(new, old):
        return Relation.DISTINCT
    if new.displaced and new.displaced & old.affirmed and not old.forbids and close >= 0.3:
        whole = new.displaced <= old.named or any(
            rivals_of(term) or term.isdigit() for term in new.displaced & old.affirmed
        )
        if whole and (announced or rivalry or close >= 0.6):
            return Relation.CONTRADICTS
    if old.displaced and old.displaced <= new.affirmed and not new.forbids and close >= (0.4 if announced else 0.65):
        if announced or not (
            old.affirmed & new.affirmed - old.displaced and any(map(rivals_of, shared - old.displaced))
        ):
            return Relation.CONTRADICTS
    if rivalry and close >= (0.3 if announced else 0.5) and (shared or announced or len(only_new) <= 2):
        return Relation.CONTRADICTS
    if new.numbers and old.numbers and not (new.numbers <= old.numbers or old.numbers <= new.numbers):
        words_shared = {term for term in shared if not term.isdigit()}
        same_frame = (
            close >= 0.7
            and len({t for t in only_new if not t.isdigit()}) * len({t for t in only_old if not t.isdigit()}) == 0
        )
        changed = announced and close >= 0.45 and words_shared
        return Relation.CONTRADICTS if same_frame or changed else Relation.DISTINCT
    if old.forbids and new.permits and close >= 0.5 and overlap >= 0.4:
        return Relation.CONTRADICTS
    if (
        new.forbids
        and not old.forbids
        and announced
        and close >= 0.45
        and overlap >= 0.6
        and cues.SOFT["always"].search(old_text)
    ):
        return Relation.CONTRADICTS
    if new.forbids != old.forbids and close >= 0.6 and _opposed(new, old):
        return Relation.CONTRADICTS
    swapped = _swapped(new, old)
    if announced and only_new and only_old and new.forbids == old.forbids and not new.forbids:
        repeats = not re.search(
            r"\b(?!from now on|going forward|from here on|actually|instead)" + cues.CHANGE.pattern, new_text, re.I
        )
        if not repeats and close >= 0.5 and (len(shared) >= 2 or (shared and close >= 0.6 and overlap >= 0.5)):
            return Relation.CONTRADICTS
    if (swapped and close < 0.93) or (new.forbids != old.forbids and only_new and close < 0.8):
        return Relation.DISTINCT
    if not only_old and len(only_new) >= 2 and close >= 0.6 and len(shared) >= 2:
        return Relation.EXTENDS
    if (
        close >= 0.82
        or (close >= 0.55 and overlap >= 0.6)
        or (close >= 0.65 and overlap >= 0.4)
        or (close >= 0.45 and overlap >= 0.75 and len(shared) > 1)
        or (close >= 0.6 and not only_new)
    ):
        return Relation.EXTENDS if new.numbers - old.numbers else Relation.SAME
    return Relation.DISTINCT


def _about_different_things(new: Claim, old: Claim) -> bool:
    """Staging and production, or "the orders service" and "the search service" as subjects."""
    only_new, only_old = new.named - old.named, old.named - new.named
    if any(siblings_of(a) & only_old for a in only_new) or any(siblings_of(b) & only_new for b in only_old):
        return True
    first_shared = next((word for word in old.words if word in new.words), None)
    for head in {b for _, b in new.modifiers} & {b for _, b in old.modifiers} - _VERBS:
        mine = {a for a, b in new.modifiers if b == head} - old.named - _VERBS
        theirs = {a for a, b in old.modifiers if b == head} - new.named - _VERBS
        if mine and theirs and not any(rivals_of(a) & theirs for a in mine) and not theirs & new.displaced:
            if head not in _HOLDS_A_VALUE or head == first_shared:
                return True
    return False


def _opposed(new: Claim, old: Claim) -> bool:
    """The same words, once with a "not". "Never commit without linting" is no opposite of "lint, then commit"."""
    if "without" in (*new.words, *old.words) or "unless" in (*new.words, *old.words):
        return False
    return len(new.named ^ old.named) <= len(new.named & old.named) // 2 or new.named <= old.named


def _swapped(new: Claim, old: Claim) -> bool:
    """One frame with other things in it: "never log emails" and "never log passwords"."""
    matcher = SequenceMatcher(None, old.words, new.words, autojunk=False)
    replaced = [
        (set(old.words[a:b]) & old.named - new.named, set(new.words[c:d]) & new.named - old.named)
        for kind, a, b, c, d in matcher.get_opcodes()
        if kind == "replace"
    ]
    return matcher.ratio() >= 0.5 and any(before and after for before, after in replaced)
