"""The secret that a cue announces: what is assigned to it, or else a token near it that looks the part."""

import re
from collections.abc import Iterator

from curator.language.secrets.assigned import assigned_to, is_in_code
from curator.language.secrets.cues import Cue, Kind, cues_in
from curator.language.secrets.looks import Look, Span, is_said_of_a_password, look_of
from curator.language.secrets.tokens import COPULAS, NAMING, POINTERS, Token, tokens_in

_REACH_AFTER, _REACH_BEFORE = 240, 100
_WORDS_AFTER, _WORDS_BEFORE = 16, 8
# Whatever is more than a plain word has this, so that most cues cost little.
_MAY_BE_ONE = re.compile(r"\d(?:\d{3}|[A-Za-z!@#$%^&*+?]|(?<=[A-Za-z!@#$%^&*+?]\d))")
_OF_SOMETHING_ELSE = re.compile(
    r"(?i)(?:cache|primary|foreign|idempotency|partition|sort|object|public|row|dedup\w*|design|host)[ _-]?(?:key"
    r"|token)$"
)
_OF_A_HASH = re.compile(
    r"(?i)\b(?:commit|sha\d*|hash\w*|md5|checksum|digest|fingerprint|thumbprint|etag|revision)\b|[_ ]id\b"
)
_CALLS_IT = re.compile(r"""["'`*]{0,2} (?:(?:as|is|was|als|ist|como|es|comme|est|for the|in the)\b|<-|\()""")
_WORDS_JOINED = re.compile(r"[a-zA-Z]{3,}(?:-[a-zA-Z\d]{2,}){2,}")
_A_USER = re.compile(r"(?i)\b(?:user(?:name)?|login):? (?!and |or )[\w.@-]+,? (?:and )?$")
# Then the sentence is about that, and not about a password.
_OF_A_PART = re.compile(
    r" (?:column|field|table|policy|reset|change|script|service|handling|check|form|page|module|library|manager)s?\b"
)
_A_FIELD = re.compile(r"(?:\w+_)?(?:password|pass|pwd)\d")


def announced_in(text: str) -> Iterator[Span]:
    for cue in cues_in(text):
        if _OF_SOMETHING_ELSE.search(text, max(0, cue.start - 20), cue.end):
            continue
        span = assigned_to(text, cue)
        if not span and (cue.is_a_password or _MAY_BE_ONE.search(text, cue.end, cue.end + _REACH_AFTER)):
            span = _after(text, cue)
        if (
            not span
            and cue.kind > Kind.ACCESS
            and _MAY_BE_ONE.search(text, max(0, cue.start - _REACH_BEFORE), cue.start)
        ):
            span = _before(text, cue)
        if span:
            yield span


def _after(text: str, cue: Cue) -> Span | None:
    """In the rest of the cue's sentence, or pointed at in the next."""
    ends, in_code = 0, is_in_code(text, cue)
    for distance, token in enumerate(tokens_in(text, cue.end, cue.end + _REACH_AFTER)[:_WORDS_AFTER]):
        ends = max(ends, token.lead == "\n")
        if token.text == "[REDACTED]" or ends > 1 or (ends and (in_code or cue.kind is Kind.ACCESS)):
            return None
        is_alone = token.lead == "\n" and token.is_last
        is_in_reach = not ends or is_alone or token.lead in POINTERS or token.is_quoted
        may_be_weak = not in_code and (not ends or (is_alone and distance == 0))
        least = Look.WORD if may_be_weak else Look.PASSWORD
        if is_in_reach and look_of(token.text) >= least and _is_given(text, cue, token, distance=distance):
            return token.span
        ends += token.is_last
    return None


def _before(text: str, cue: Cue) -> Span | None:
    """As in "use X as the password"."""
    start = max(0, cue.start - _REACH_BEFORE)
    tokens = tokens_in(text, max(start, text.rfind("\n", start, cue.start) + 1), cue.start)
    for token in reversed(tokens[-_WORDS_BEFORE:]):
        look, is_called_so = look_of(token.text), _CALLS_IT.match(text, token.span[1])
        if token.is_last and not is_called_so:
            return None
        least = {Kind.PASSWORD: Look.ODD, Kind.SECRET: Look.PASSWORD}.get(cue.kind, Look.RANDOM)
        is_it = (
            look >= least and not token.text.isdigit() if is_called_so else cue.is_a_password and look is Look.PASSWORD
        )
        if is_it and token.lead not in NAMING:
            return token.span
    return None


def _is_given(text: str, cue: Cue, token: Token, *, distance: int) -> bool:
    look = look_of(token.text)
    if look is Look.PASSWORD:
        is_a_host = cue.name.lower().startswith(("connect", "ssh")) and token.lead == "to"
        return cue.is_a_password or not (token.lead in NAMING or is_a_host)
    if token.lead in NAMING or (_OF_A_PART.match(text, cue.end) and token.text.islower() and token.lead != "="):
        return False
    if look is Look.RANDOM:
        return not _OF_A_HASH.search(text, cue.end, token.start) and _is_a_key(cue, token, distance)
    if look is Look.ODD:
        return _is_a_weak_password(cue, token, distance)
    return _is_a_plain_password(text, cue, token, distance=distance)


def _is_a_key(cue: Cue, token: Token, distance: int) -> bool:
    name = cue.name.lower()
    if cue.kind is Kind.ACCESS:
        return distance < 2 and (token.lead == "with" or (name.endswith("login") and token.lead in ("=", "")))
    if cue.kind is Kind.LOOSE and name.endswith(("pass", "sid", "sessionid")):
        return False
    return (
        distance == 0 or token.lead in (*POINTERS, "\n") or token.is_quoted or (cue.kind > Kind.LOOSE and distance < 8)
    )


def _is_a_weak_password(cue: Cue, token: Token, distance: int) -> bool:
    name, is_stated = cue.name.lower(), token.lead in (*COPULAS, ":") or distance == 0
    if token.text.isdigit():
        return (cue.is_a_password or name == "pin") and token.lead in (*COPULAS, "to")
    if _A_FIELD.fullmatch(token.text) and token.lead not in COPULAS:
        return False
    if cue.is_a_password:
        return is_stated or token.lead in POINTERS or token.is_quoted or token.is_last
    is_mixed = not (token.text.islower() or token.text.isupper()) and token.text[-1].isdigit()
    if is_mixed and distance < 5 and (token.lead in ("/", "and", "with") or (token.is_quoted and distance == 0)):
        return cue.kind is not Kind.LOOSE
    if token.lead == "/":
        return name.startswith(("log", "sign", "cred", "user", "pass")) and "." not in token.text
    if name == "pass":
        return token.lead in (*COPULAS, "to") and distance < 3
    if cue.kind is Kind.ACCESS:
        return token.lead == "with" and name.startswith(("unlock", "decrypt", "authenticat"))
    return (
        cue.kind is Kind.SECRET and is_stated and distance < 3 and token.text.isalnum() and not name.endswith("token")
    )


def _is_a_plain_password(text: str, cue: Cue, token: Token, *, distance: int) -> bool:
    if not cue.is_a_password or not re.fullmatch(r"[\w-]{5,}", token.text) or is_said_of_a_password(token.text):
        return False
    if _WORDS_JOINED.fullmatch(token.text) and token.is_last and token.lead in ("\n", ":", "-", "->", "→", "="):
        return True
    # Only in English is it known what else may be said of a password.
    is_english = "assw" in cue.name or cue.name.lower().startswith(("pass", "pw"))
    is_stated = (
        is_english
        and token.lead in ("is", "was", "s", "now", "currently")
        and distance < 7
        and (token.is_last or token.is_quoted or len(token.text) > 8)
    )
    takes_one = cue.name.lower().startswith(("-", "identified", "require")) or (token.is_quoted and cue.name.isupper())
    follows_a_user = token.is_last and is_english and bool(_A_USER.search(text, max(0, cue.start - 40), cue.start))
    return is_stated or (distance == 0 and (takes_one or follows_a_user))
