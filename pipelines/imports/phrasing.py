"""What part a piece of Markdown plays, by its words. Where they do not tell, it is kept."""

import re

from curator.language.cues import is_english
from curator.language.sentences import sentences

_NEGATES = re.compile(
    r"\b(?:never|not|no|none|nothing|donts?|cannot|avoid\w*|forbid\w*|prohibit\w*|ban(?:ned)?|disallow\w*|discouraged"
    r"|off.limits|bad|wrong|incorrect|anti.?patterns?|mistakes?|pitfalls?|nie|niemals|nicht|jamais|nunca|нельзя|не)\b"
    r"|n['’]ts?\b|[❌🚫⛔✗✘]|禁止|不要|严禁",
    re.I,
)
_LIMITS = re.compile(
    r"\b(?:only|if|when(?:ever)?|unless|except|until|before|after|while|during|appl(?:y|ies) to|deprecated|legacy"
    r"|obsolete|outdated|optional|planned|proposed|rejected)\b",
    re.I,
)
_OBLIGES = re.compile(r"\b(?:always|must|first|required?|update|keep|add)\b", re.I)
_AFFIRMS = re.compile(r"\W*(?:do|prefer\w*|use|instead|always|good|correct|better|recommended)\b|[✅✓✔]", re.I)
_AHEAD = re.compile(r"\b(?:following|follows?|below|these|here)\b", re.I)
# Not "see below" or "the policy below", which only refer to one thing.
_REST_OF_SECTION = re.compile(
    r"\b(?<!see )(?:(?:\w*thing|all|none|[a-z]{3,}s)(?: \w+ed)? below|(?:this|following) (?:section|part|chapter)s?"
    r"|what follows)\b",
    re.I,
)
_REASON = re.compile(r"\W*(?:why|reasons?|rationale|how to apply)[*_ ]*(?:[:?：]|$)", re.I)
_EXCEPTION = re.compile(
    r"\W*(?:(?:the )?(?:only |one )?(?:except|exceptions?(?=[*_ ]*(?::|is\b|are\b|to\b)))|unless|however|but|otherwise"
    r"|instead(?! of)|how to apply\b.*\b(?:only|except|unless)"
    r"|außer|ausgenommen|ausnahmen?|es sei denn|aber|sauf|hormis|à moins|toutefois|cependant|excepto|excepción|salvo"
    r"|a menos que|sin embargo|pero|exceto|exceção|porém|tranne|eccetto|eccezione|tuttavia|behalve|tenzij"
    r"|кроме(?! того)|за исключением|исключение|однако|но)\b|\W*(?:但|除非|不过|例外[:：]|ただし|다만|단,)",
    re.I,
)
# One clause that gives no order, and only says where or whether something else holds.
_ONLY_A_LIMIT = re.compile(
    r"\W*(?:(?:note|warning|important|caution|scope|status)\W+)?"
    r"(?:(?:only|not|never) (?:for|in|on|when|if|during)\b(?:[^,:;.]|\.\w)*"
    r"|(?:(?:this|these)(?: \w+)? )?(?:only )?appl(?:ies|y) (?:only|to)\b(?:[^,:;.]|\.\w)*"
    r"|(?:for|in|on) (?:the )?(?:\S+ ){1,2}only|(?:deprecated|obsolete|outdated)(?: since\b(?:[^:.]|\.\w)*)?)[.!*_]*",
    re.I,
)
_GOES_ON = re.compile(r"\W*(?:or|and|nor|also|likewise|similarly|(?:the )?same)\b", re.I)
_LOOKS_BACK = re.compile(
    r"[*_]*(?:this|that|these|those|it|they|then|or)\b(?! (?:project|repo\w*|codebase|is an?)\b)|.*\babove\b", re.I
)
_ABOUT_THE_FILE = re.compile(r"this (?:file|document) (?:provides|contains|describes|gives|is|offers|guides)\b", re.I)
_REFERENCE = re.compile(
    r"\[[^\[\]]*\]\([^()]*\)|^\[[^\[\]]*\]: \S+|https?://\S+|(?<!\S)`?@[\w~./-]*[./][\w./-]+|(?<![\w~./-])[\w~./-]+\.md\b"
    r"|(?<![\w/])docs/[\w./-]*",
    re.I,
)
_INDEX_LINE = re.compile(r"[*_]*\[[^\[\]]*\]\((?:#[^()]*|[^():]*\.md(?:#[^()]*)?)\)[*_]*\s*(?:[-–—:(]|$)", re.I)
_REFERS = re.compile(r"(?:^\W*|^for [^.;]*, |: )(?:also |please )?(?:see|refer to|consult|read)\b", re.I)
_POINTING = frozenset(
    """see also read refer to for more full further details detail info information the and in at is are of please
    check docs documentation here file guide related skill""".split()
)
# A heading of such words alone says nothing about when, where or whether its items hold.
_GENERIC = frozenset(
    """a the and for of in to this my our your about project repo repository codebase general key important misc other
    additional basic quick guide guides guidelines guidance instructions notes note rules conventions convention
    standards principles overview introduction summary preferences reference tips facts code coding style""".split()
)
# These could name a part of the code, but not in a file's first heading.
_GENERIC_TITLE = _GENERIC | set("agent agents ai assistant claude development memory memories index context".split())


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def negates(text: str) -> bool:
    return bool(_NEGATES.search(text))


def restricts(text: str) -> bool:
    """It forbids something, or says when something holds."""
    return negates(text) or bool(_LIMITS.search(text))


def points_ahead(text: str) -> bool:
    return bool(_AHEAD.search(text))


def scope_of_the_rest(paragraph: str) -> str:
    """Its sentences such as "Everything below is only for the old API"."""
    return " ".join(part for part in sentences(paragraph) if _REST_OF_SECTION.search(part) and restricts(part))


def is_reason(text: str) -> bool:
    return bool(_REASON.match(text)) and not is_exception(text)


def is_exception(text: str) -> bool:
    return bool(_EXCEPTION.match(text))


def is_only_a_limit(text: str) -> bool:
    """Such as "Only for hotfixes." It limits what it follows, or else what follows it."""
    return bool(_ONLY_A_LIMIT.fullmatch(text))


def goes_on(text: str) -> bool:
    """Such as "or this:"."""
    return bool(_GOES_ON.match(text))


def may_qualify(text: str) -> bool:
    """Of another language nothing can be ruled out."""
    return restricts(text) or not is_english(text)


def looks_back(text: str) -> bool:
    return bool(_LOOKS_BACK.match(text[:200]))


def is_generic(heading: str, *, title_of: str | None = None) -> bool:
    """The outermost heading may also be the `title_of` a project. A ❌ is no word, and still turns a list round."""
    allowed = _GENERIC if title_of is None else _GENERIC_TITLE.union(words(title_of))
    named = words(re.sub(r"\b(?:claude|agents|gemini|memory)\.md\b", "", heading, flags=re.I))
    return not negates(heading) and set(named) <= allowed


def affirms(text: str) -> bool:
    """It opens what is to be done, as against what was to be avoided."""
    return bool(_AFFIRMS.match(text)) and not negates(text)


def is_index_line(text: str) -> bool:
    return bool(_INDEX_LINE.match(text))


def why_left_out(text: str) -> str:
    """Empty for a text that says something of its own."""
    rest, references = _REFERENCE.subn(" ", text)
    if not words(text) or (is_reason(text) and not words(_REASON.sub("", text))):
        return "it has no text"
    if re.fullmatch(r"~~[^~]*~~\W*", text):
        return "it is struck out"
    is_plain = len(sentences(rest)) < 2 and not (restricts(rest) or _OBLIGES.search(rest))
    if _ABOUT_THE_FILE.match(text) and len(sentences(text)) < 2 and not (negates(text) or _OBLIGES.search(text)):
        return "it is about the file itself"
    if references and (set(words(rest)) <= _POINTING or (is_plain and (_REFERS.search(rest) or is_index_line(text)))):
        return "it only points to another file"
    return ""
