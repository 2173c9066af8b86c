"""How much a token looks like a secret, whatever stands around it."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

Span = tuple[int, int]


class Look(IntEnum):
    # It names or stands in for something: a variable, a path, a placeholder, a version.
    NAME = 0
    WORD = 1
    # As a weak password is, and many a name: hunter2, 482913, Summer2026.
    ODD = 2
    # As hardly anything but a password is: Maple4911xq, P@ssw0rd.
    PASSWORD = 3
    # Made by a machine: hex, a UUID, base64.
    RANDOM = 4


_FILE_TYPES = (
    "py|[cm]?[jt]sx?|json|ya?ml|toml|env|pem|key|pub|crt|go|rs|rb|java|kt|cs|md|txt|sql|sh|html|css|log|conf|ini|tf"
    "|p12|p8|jks|vue|php|png|csv|xml"
)
_UNITS = "%|x+|[kmgt]i?b?|bits?|bytes?|[nm]?s|secs?|mins?|[hdw]|hours?|days?|chars?|px|r?em|st|nd|rd|th"
_NAME = re.compile(
    r"""
    # Variables, templates and placeholders
      \$[A-Z_][A-Z0-9_]*$ | \$[a-z_]+(?:[A-Z][a-z]+)*$ | \$[{(] | \$\d$ | \$env: | \$\w+(?:->|\[|\.[a-z_]+$)
    | \{\{ | \#\{ | <% | %(?:\w+%|[a-z]|\(\w+\)s)$ | [{<\[(][\w .:/-]*[}>\])]?$ | \[REDACTED | [*x•.…_-]+$
    # Paths, addresses and flags
    | (?:\.{0,2}|~)/[\w.@-]*(?:/|$) | [A-Za-z]:\\ | [a-z][\w+.-]*:// | (?:arn|urn): | --?[a-z][a-z-]*$ | .*\#L[\dL-]+$
    | [\w@./-]+\.(?:FILE_TYPES)(?:[:\#]L?[\d:-]+)?$ | @[a-z][a-z/_-]*$ | [a-z]+:[a-z:-]+$
    | (?:[\w.+-]+@)?[a-z][a-z\d-]*(?:\.[a-z\d-]+)*\.[a-z]{2,}(?::\d+)?(?:/.*)?$
    # Code
    | [@!&*]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]\w*)+(?:[(\[].*)?!?$(?<![a-z]\d\d) | \.[A-Za-z_][\w.]*(?:\(.*)?$
    | [A-Za-z_]+(?:\d+[A-Za-z_]*)?[(\[<](?:$|['"]|.*[)\]>]$) | [A-Z]+(?:_[A-Z0-9]+)+$ | \d+_[a-z_]+$
    # Versions, dates, amounts, tickets, colours and commits
    | [\^~<>=]*v?\d+(?:[.:/-]\d+)+(?:[T.+-][\w.:+-]*)?$ | [@\w./-]*@[\^~]?v?\d+(?:\.[\dx]+)+(?:-[\w.]+)?$
    | [\w./-]+@v\d$ | ~\d
    | \#?[\d.,_]{1,6}[-+]?(?i:|UNITS)$(?<!\d{4}) | [A-Z]{1,10}(?:-\d+[A-Z]?)+$ | [A-Z]{1,4}\d{3,5}$
    | \#[\da-fA-F]{3,8}$ | @[\da-f]{40}$ | [\da-f]{7,40}[~^.]+.*\.\.
    """.replace("FILE_TYPES", _FILE_TYPES).replace("UNITS", _UNITS),
    re.X,
)
_PLACEHOLDER = re.compile(
    r"(?i)^(?:your|my|some|the|a|an|new|old)[_-]|[_-]here$|x{4}|\*{3}|\.{3}|…|placeholder|example|dummy|redacted"
    r"|^change[_-]?(?:me|this)|^replace|^todo$"
)
# Names of technology that have digits in them.
_TECHNICAL = re.compile(
    r"""(?i)(?:oauth|auth|sha|md|base|utf|argon|pbkdf|ed|curve|aes|rsa|[hrep]s|tls|ssl|http|ipv|x|pkcs|fido|log|neo
    |[su]?int|float|uuid|ec|route|python|py|node|java|es|win|gpt|iso|rfc|sqlite|psycopg|boto|bip|ripemd|chacha|poly
    |blake|secp|gpio|ios|llama|qwen|web|socks|ntlm|wpa|krb|ulid|arm|amd|saml|soc|top|step|phase|level|tier|line|v|s|h
    )-?\d{1,5}(?:id|mb\d|[a-z]\d?)?|[bp]\d\d|[a-z]\d{1,2}[a-z]|[12]fa|1password""",
    re.X,
)
_HEX = re.compile(r"(?:0x)?[\da-fA-F]+|[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}")
_AT_A_HOST = re.compile(r"[a-z][a-z\d_.-]+@[a-z][a-z\d.-]*")
_SYMBOL = re.compile(r"[!@#$%^&*+?~]")
# Code is full of these, and few passwords are.
_OF_CODE = re.compile(r"[(){}\[\]<>\\|;:,=/'\"`·]")
_PART = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_WORDS = re.compile(r"[A-Z]?[a-z]{3,}")
_SPEAKABLE = re.compile(r"(?=.*[aeiouyAEIOU])(?!.*[^aeiouy\d]{4})[A-Z]?[a-z]{2,}\d*")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{32,}")
_DIGITS_WITHIN = re.compile(r"[A-Za-z]\d{2,}[A-Za-z]|[A-Za-z]\d[A-Za-z]+\d|^\d{2,}[A-Z][a-z]{2}")
_SAID_OF_A_PASSWORD = re.compile(
    r"""(?i)none|null|nil|true|false|yes|no|on|off|str|string|text|int|bool|boolean|bytes|number|any|optional|undefined
    |wrong|right|(?:in)?correct|empty|blank|(?:in)?valid|weak|strong|short|long|set|unset|fine|ok|okay|there|here|bad
    |good|gone|same|different|(?:in)?secure|safe|new|old|unknown|mandatory|hidden|sent|kept|known|what|this|that|it
    |below|above|stale|plaintext|public|private|necessary|unique|random|present|absent|shown|taken|not|important
    |somewhere|something|whatever|temporary|overwritten|forgotten|(?:ir)?relevant|sufficient|elsewhere|nowhere
    |per-\w+|\w+-only
    |(?:\w+-)*\w+(?:ed|ing|ly|ble|ive|al|oire|orio|lich|ig)|.*(?:pass|pw|secret|token|key|auth|cred|hash).*""",
    re.X,
)


def is_said_of_a_password(word: str) -> bool:
    """A type, a state, or the name of a variable that holds one."""
    return bool(_SAID_OF_A_PASSWORD.fullmatch(word))


@lru_cache(maxsize=4096)
def look_of(token: str) -> Look:
    if len(token) >= 16 and _is_machine_made(token):
        return Look.RANDOM
    if not token or _NAME.match(token) or _PLACEHOLDER.search(token):
        return Look.NAME
    if not any(map(str.isalpha, token)):
        return Look.ODD if token.isdigit() and len(token) >= 4 else Look.NAME
    if _OF_CODE.search(token):
        if len(re.findall(r"\d+", token)) > 3 and len(_SYMBOL.findall(token)) > 1 and "\\" not in token:
            return Look.PASSWORD
        is_mixed = all(re.search(kind, token) for kind in (r"\d", "[a-z]", "[A-Z]")) and len(token) >= 8
        return (
            Look.ODD
            if is_mixed and not re.search(r"[_.\\]|\]\(|=\d+$|[a-z]{3}[A-Z][a-z]{3}.*[A-Z]", token)
            else Look.WORD
        )
    if any(map(str.isdigit, token)):
        return _with_digits(token)
    if _SYMBOL.search(token.strip("!?*&")):
        return Look.ODD if len(token) >= 6 else Look.WORD
    return Look.ODD if _is_jumbled(token) else Look.WORD


def is_random(run: str) -> bool:
    """Random base64 changes between upper case, lower case and digits at 60% of its places; names at under 35%."""
    kinds = [1 if c.isupper() else 2 if c.islower() else 3 for c in run[:200] if c.isalnum()]
    if kinds.count(1) < len(kinds) / 6 or kinds.count(2) < len(kinds) / 6:
        return False
    changes = sum(a != b for a, b in pairwise(kinds))
    return changes > len(kinds) * (0.42 if 3 in kinds else 0.55)


def _is_jumbled(token: str) -> bool:
    """Too short to be told by `is_random`, yet its cases and digits do not cut it into words, as an identifier's do."""
    if len(token) < 8 or not token.isalnum():
        return False
    parts = _PART.findall(token)
    odd = [part for part in parts if not (_SPEAKABLE.fullmatch(part) or _TECHNICAL.fullmatch(part))]
    return len(odd) >= 2 and sum(map(len, odd)) > len(token) * 0.4 and not (token.isupper() or token.islower())


def _is_machine_made(token: str) -> bool:
    if _HEX.fullmatch(token):
        return len(set(token)) > 4
    if _BASE64.fullmatch(token) and is_random(token) and _is_jumbled(token.replace("/", "").replace("+", "")):
        return True
    if token[0] == "@" or re.search(r"\.[a-z]{2,4}$", token):
        return False
    longest = max(re.split(r"[\W_]", token), key=len)
    has_many_digits = len(longest) >= 16 and len(re.findall(r"\d+", longest)) >= len(longest) / 6
    is_base64 = re.fullmatch(r"[\w+/-]+={1,2}", token) is not None and len(token) % 4 == 0
    is_one_run = re.fullmatch(r"[\w+.~:%-][\w+/.~:%-]*=*", token) is not None and "//" not in token
    is_a_key = (
        is_one_run
        and token.count("/") < 3
        and (has_many_digits or (is_random(token) and len(_WORDS.findall(token)) < 4))
    )
    return (is_base64 and (is_random(token) or has_many_digits or "_" not in token)) or is_a_key


def _with_digits(token: str) -> Look:
    if _SYMBOL.search(token.rstrip("*")) and len(token) >= 6 and not re.search(r"\+\w+\+|\w_\w+_|_[a-z]\d{5}", token):
        return Look.PASSWORD if len(token) >= 8 and not _AT_A_HOST.fullmatch(token) else Look.ODD
    pieces = re.split("[_.-]", token)
    if _TECHNICAL.fullmatch(token) or (all(map(_is_a_term, pieces)) and not _is_jumbled(token)):
        return Look.NAME
    if len(token) < 6:
        return Look.WORD
    is_a_name = re.search("[_.-]", token) or _HEX.fullmatch(token) or len(_WORDS.findall(token)) > 2 or token.isupper()
    return Look.PASSWORD if _DIGITS_WITHIN.search(token) and len(token) >= 8 and not is_a_name else Look.ODD


def _is_a_term(piece: str) -> bool:
    """Its digits, if it has any, are those of a technology's name."""
    parts = [piece] if _TECHNICAL.fullmatch(piece) else _PART.findall(piece)
    return all(part.isalpha() or _TECHNICAL.fullmatch(part) for part in parts)
