"""A statement split into its values (numbers, and names of which a project has one at a time) and the frame
around them.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import dropwhile, pairwise

from curator.language.terms import STOP, WORD, content_terms, terms
from curator.language.vocabulary import rivals_of, specific

_UP_TO = (
    r"([\w@/.`'-]+(?: [\w@/.`'-]+){0,2}?)(?=$|[,;:!)]|\. |\.$| (?:for|in|on|to|and|but|with|from|because|any\w*|here"
    r"|when|as|is|it|we|now)\b)"
)
_DISPLACED = re.compile(
    r"(?:instead of|rather than|(?:,|\band|\bbut|\bhere) (?:not|never)|no (?:more|new)|no longer(?: us\w+| on)?"
    r"|(?:stop|stopped|quit|done) (?:using|with)"
    r"|(?:don'?t|do not|never|not) us(?:e|ing)|dropp(?:ed|ing)|ditch(?:ed|ing)?|replac(?:ed|es|ing)(?! by| with)"
    r"|away from|(?:mov|migrat)\w+ off(?: of)?"
    rf"|(?:mov|switch|migrat|chang|went|go|bump|rais|lower|upgrad)\w*(?: \S+){{0,4}} from(?=(?: \S+){{1,3}} to )"
    rf"|(?:we're|we are) off|retired|got rid of|g[ai]v\w+ up on) (?:the |a |on |in )?{_UP_TO}",
    re.I,
)
_GONE = re.compile(
    r"\b([\w.-]{1,40})(?:(?:'s| is| are| was| has been) (?:gone|dead|out|deprecated|retired|banned|replaced"
    r"|removed|a mistake)\b"
    r"|(?: has)? (?:left|quit)(?=[,.;]| the (?:team|company)))",
    re.I,
)
FORBIDS = re.compile(
    r"\b(?:never|not|no(?! ?[,!.:—–])|avoid|stop|nothing|banned|forbidden|dont|cant|nie|niemals|nicht|kein\w*"
    r"|nunca|jamais)\b|n't\b|不要|禁止",
    re.I,
)
_PERMITS = re.compile(
    r"(?:\bis|\bare|'s|\bits) (?:now |totally )?(?:fine|ok|okay|allowed|welcome)\b|\byou (?:can|may)\b(?!')"
    r"|\bfeel free\b",
    re.I,
)
NUMBER = re.compile(r"(?<![\w.:/-])\d+(?:[.:,]\d+)*")
_TOKEN = re.compile(rf"{NUMBER.pattern}[a-z]{{0,3}}\b|[a-z]+\d+[a-z]?\b|{WORD.pattern}|[,;.](?= )", re.I)
# "v1" and "k8s" name things and are no numbers.
_COINED = re.compile(r"\w*\d[a-z]?", re.I)
_WHEN = re.compile(r"\b(?:last|this|next) (?:week|month|year|sprint)\b", re.I)
_NAME = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z]\w+|`[^`]+`|\b\w+(?:[_/.-]\w+)+|\b[a-z]*\d\w*")
_COUNTS = {word: str(n) for n, word in enumerate("two three four five six seven eight nine ten".split(), 2)}
# They join a subject to its value or tell of a change, and say nothing of which thing is meant.
LIGHT = content_terms(
    """use using used run listen live go goes going gone keep need want like get put set make must stay sit
    work now back
    move moved switch change migrate replace bump raise lower increase reduce upgrade update instead rather
    longer anymore
    forward future onward heads fyi btw remember note told said decided decision agreed prefer stop dont thing new old
    actually sure even already yesterday recently through via codebase repo project"""
)
# What follows one of these is a thing, and no verb.
_BEFORE_A_THING = frozenset("the a an our my all every each in for on of inside under with , .".split())
_NAMES_LIKE_WORDS = ("Go", "US", "IT", "A", "Make")
VALUE, BREAK = "#", ","


@dataclass(frozen=True)
class Claim:
    """`frame` is the telling words in order, with a mark for each value and each break.

    `things` are the words that are surely no verbs, and `compounds` those that stand next to each other.
    """

    frame: tuple[str, ...]
    values: frozenset[str]
    things: frozenset[str]
    compounds: frozenset[tuple[str, str]]
    named: frozenset[str]
    names: frozenset[str]
    displaced: frozenset[str]
    forbids: bool
    permits: bool

    @property
    def affirmed(self) -> frozenset[str]:
        return self.named - self.displaced

    @property
    def condition(self) -> frozenset[str]:
        """The words from "without" on."""
        return frozenset(dropwhile(lambda term: term not in ("without", "unless", "until"), self.frame))

    @property
    def topic(self) -> frozenset[str]:
        return frozenset(self.frame) - {VALUE, BREAK}


@lru_cache(maxsize=2048)
def claim(text: str) -> Claim:
    text = " ".join(text[:1000].replace("’", "'").split())
    gone = " ".join([*_DISPLACED.findall(text), *_GONE.findall(text)])
    standing = _GONE.sub(",", _DISPLACED.sub(_without_the_ousted, _WHEN.sub("", text)))
    frame, values, things = [], set(), set()
    tokens = _TOKEN.findall(standing)
    for before, token in pairwise(["the", *tokens]):
        for term in _token_terms(token):
            if before.lower() in _BEFORE_A_THING or token[-1].isdigit() or not token[1:].islower():
                things.add(term)
            if term[0].isdigit() or rivals_of(term):
                values.add(term)
                frame.append(VALUE)
            elif (term not in STOP and term not in LIGHT) or (token != tokens[0] and token in _NAMES_LIKE_WORDS):
                frame.append(term)
    return Claim(
        frame=tuple(frame),
        values=frozenset(values),
        things=frozenset(things),
        compounds=frozenset(pairwise(term for token in tokens for term in _token_terms(token))),
        named=named_in(text),
        names=frozenset(term for name in _NAME.findall(text) for term in terms(name)),
        displaced=named_in(gone),
        forbids=bool(FORBIDS.search(re.split(r"[,;:.] ", standing)[0])),
        permits=bool(_PERMITS.search(text)),
    )


def _without_the_ousted(found: re.Match[str]) -> str:
    """In "moved the menu data from SQLite", the subject stands inside the phrase and has to stay."""
    subject, moved, _ = found[0].rpartition(" from ")
    return subject if moved else ","


def _token_terms(token: str) -> list[str]:
    if token in ",;.":
        return [BREAK]
    if number := NUMBER.match(token):
        return [number[0]]
    if token.lower() in _COUNTS:
        return [_COUNTS[token.lower()]]
    return [token.lower()] if _COINED.fullmatch(token) else terms(token)


@lru_cache(maxsize=2048)
def named_in(text: str) -> frozenset[str]:
    return frozenset(specific(content_terms(text)))
