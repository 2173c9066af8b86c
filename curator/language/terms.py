"""Text as search terms. One normal form serves the index, queries and the local judge."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uac00-\ud7af\u0e00-\u0e7f"
CJK = re.compile(f"[{_CJK}]")
WORD = re.compile(f"[{_CJK}]+|[^\\W_{_CJK}]+(?:['’][^\\W_{_CJK}]+)?")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# Their capitals mark no parts: MySQL is not "my SQL".
_NAMES = frozenset(
    """mysql sqlite postgresql mongodb mariadb dynamodb typescript javascript graphql github gitlab fastapi
    typeorm rabbitmq circleci sendgrid mobx grpc ios macos eslint oauth openapi launchdarkly""".split()
)
_LONGEST = 64
_stemmer = Stemmer.Stemmer("english", 0)
_stemming = threading.Lock()


def terms(text: str) -> list[str]:
    """Stemmed, without case or accents, identifiers in their parts, and CJK as overlapping pairs."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return [term for word in WORD.findall(text) for term in _word_terms(word)]


def spellings(text: str) -> list[str]:
    """`terms`, then each word of several parts as one: `github` for GitHub."""
    found: list[str] = []
    joined: list[str] = []
    for word in WORD.findall(text if text.isascii() else unicodedata.normalize("NFKC", text)):
        found += (parts := _word_terms(word))
        if len(parts) > 1 and word.isascii():
            joined += _word_terms(word.lower()) if word.isalpha() else [word.lower()[:_LONGEST]]
    return found + joined


def index_terms(text: str) -> list[str]:
    """All that should find the text, which for CJK includes each single character."""
    return spellings(text) + ([] if text.isascii() else CJK.findall(text))


def folded_words(text: str) -> list[str]:
    """Unstemmed, without case or accents: each word, and the parts of an identifier."""
    words = WORD.findall(text if text.isascii() else _without_accents(text))
    return [form.casefold() for word in words for form in dict.fromkeys((word, *_PART.findall(word)))]


def _without_accents(text: str) -> str:
    return unicodedata.normalize(
        "NFC", "".join(c for c in unicodedata.normalize("NFKD", text) if not "\u0300" <= c <= "\u036f")
    )


def content_terms(text: str) -> set[str]:
    return set(terms(text)) - STOP


@lru_cache(maxsize=1 << 16)
def _word_terms(word: str) -> tuple[str, ...]:
    if CJK.match(word):
        return tuple(word[i : i + 2] for i in range(max(1, len(word) - 1)))
    word = re.sub("['’]", "", re.sub("['’]s$", "", word))[:_LONGEST]
    if not word.isascii():
        word = _without_accents(word.replace("ß", "ss"))
    if (
        not word.isascii()
        or word.lower() in _NAMES
        or (word.islower() and not word.isalpha() and len(word) > 6 and _is_hex(word))
    ):
        return (_stem(word.casefold()),)
    return tuple(_stem(part.lower()) for part in _PART.findall(word))


def _is_hex(word: str) -> bool:
    return not word.strip("0123456789abcdef")


def _stem(word: str) -> str:
    with _stemming:  # The stemmer keeps state between calls.
        stem: str = _stemmer.stemWord(word)
    return stem


STOP = frozenset(
    terms(
        """a an the and or but nor if then than so as at by for from in into of on onto to with about over this that
        these those it its is are was were be been being am do does did done doing have has had having i me my mine we
        us our ours you your yours he she him her his they them their there here what which who whom whose when where
        why how can could will would shall should may might must not no don't doesn't didn't isn't aren't won't can't
        i'm i'd i'll i've we're we'll we've you're let's it's that's just also too very really please ok okay yes yeah
        any some all each every both such own same other again now still yet ever always never only out up down off
        der die das den dem des ein eine einen einem und oder ist sind wir ich du es sie für mit von zu im auf aus bei
        als wie nicht hier immer bitte el la los las un una y de del en que por para con se le les des du et est une
        pour dans nous ne pas au o os um uma não em il di che non 这个 我们 一个 可以 什么 怎么 一下 需要 不要 必须 项目
        ください くだ ださ さい して ます です する しな ない"""
    )
)
