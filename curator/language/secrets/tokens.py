"""The words around a cue, each with what leads up to it."""

import re
from typing import NamedTuple

from curator.language.secrets.looks import Look, Span, look_of

CJK = "\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
COPULAS = frozenset("is was s now currently ist lautet es é est è är".split())
# What follows one of these is being given.
POINTERS = COPULAS | frozenset(
    ": = / - – — -> → => are be to its use using try with and just still instead era er jest это".split()
)
# What follows one of these is a place, an owner or the name of something.
NAMING = frozenset(
    """for in on at of from since by into under about after before via the a an my our commit sha hash checksum digest
    id rev revision branch tag ticket issue pr version model user username account host server named called file table
    column field request trace fingerprint etag uuid image container build run job migration""".split()
)

_TOKEN = re.compile(rf"""(?<!\w)(["'`])(?P<quoted>[^\s"'`]{{3,200}})\1|(?P<cjk>[{CJK}]+)|[^\s"'`<>|“”‘’«»„{CJK}]+|\n""")
_PAIR = re.compile(r"([\w.@-]+[:/]|[a-z_.-]+=|[A-Z_]+=|[:=(*]+)(?!//)([^/]{3,})")
_CJK_COPULA = re.compile("[是为為：はが는은가成]$")


class Token(NamedTuple):
    start: int
    text: str
    # The word or the sign before it.
    lead: str
    is_quoted: bool
    # Its sentence or its line ends with it.
    is_last: bool

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)


def tokens_in(text: str, start: int, end: int) -> list[Token]:
    found, lead = [], ""
    for match in _TOKEN.finditer(text, start, end):
        if match["cjk"]:
            lead = "is" if _CJK_COPULA.search(match[0]) else "?"
            continue
        written, at = match["quoted"] or match[0], match.start("quoted" if match["quoted"] else 0)
        pair = _PAIR.fullmatch(written)
        if pair and (pair[1][-1] in ":=" or look_of(written) is not Look.RANDOM):  # As in admin:hunter2.
            first = pair[1][:-1].lower()
            lead = first if first in NAMING and first != "user" else "/" if pair[1][-1] in ":/" else "="
            written, at = pair[2], at + pair.start(2)
        word = written if match["quoted"] else trimmed(written)
        if any(map(str.isalnum, word)):
            has_a_stop = written[-1] in ".?" and not written.endswith("..")
            is_last = has_a_stop or text[match.end() : match.end() + 1] in ("", "\n", "。")
            found.append(Token(at, word, lead, bool(match["quoted"]), is_last))
            lead = ":" if written.endswith(":") and word.lower() not in NAMING else word.lower()
        elif written.strip("*`") and not (written == "\n" and lead in POINTERS):
            lead = written.strip("*")
    return found


def trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the code around it."""
    while value and (value[-1] in ".,;:\\?" or value.endswith("**") or _closes_nothing(value)):
        value = value.removesuffix("**") if value.endswith("**") else value[:-1]
    return value


def _closes_nothing(value: str) -> bool:
    opener = {")": "(", "]": "[", "}": "{"}.get(value[-1])
    return opener is not None and value.count(opener) < value.count(value[-1])
