"""Taking secrets and private passages out of text, on every way in."""

import re
from itertools import pairwise

from curator.language.text import well_formed

MASK = "[REDACTED]"

_PRIVATE_TAG = re.compile(r"<(/?)private\s*>", re.I)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?(?:-----END [A-Z ]{1,50}-----|\Z)", re.S
)
_SHORTEST_KEY = 20
_LONG_WORD = re.compile(rf"[A-Za-z0-9_+/=.~:-]{{{_SHORTEST_KEY},}}")
_VENDOR_KEY = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt|sa|c)[-_]|npm_|pypi-|hf_|r8_|gsk_|xai-|pplx-|dapi|do[por]_v1_
        |shp(?:at|ss|ca|pa)_|lin_api_|ntn_|secret_|whsec_|[sr]k_(?:live|test)_|sk-|sq0(?:atp|csp)-|xox[abeprs]-|xapp-
        |PMAK-|dckr_pat_|sntry[su]_|sbp_|hv[sb]\.|dp\.(?:pt|st)\.|tskey-|pul-|NRAK-|ATATT|figd_|key-|rubygems_|nfp_
        |GOCSPX-|ya29\.|AIza|SG\.|AGE-SECRET-KEY-|pscale_(?:tkn|pw)_)
        (?=[\w.-]{0,200}?(?:[A-Za-z0-9]{16}|(?=[a-z]{0,12}[A-Z0-9])[A-Za-z0-9]{10}))[\w.=+-]{14,}[\w=-]
    | (?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}
    | SK[0-9a-f]{32}
    | [0-9a-f]{32}-us\d{1,2}
    | \d{8,10}:AA[\w-]{30,}
    | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*
    )""",
    re.X | re.A,
)
_WEBHOOK = re.compile(r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/)[\w/-]{16,}")
_RANDOM_RUN = re.compile(r"[A-Za-z0-9+/_-]{24,}={0,2}")
_CHECKSUM = re.compile(r"(?:sha\d{1,3}|md5|h1)[-:=]|toolu_|msg_|req_|call_")

_VALUE = r"""(?P<secret>"[^"\n]{3,200}"|'[^'\n]{3,200}'|`[^`\n]{3,200}`|[^\s"'`]{3,})"""
_NAME = (
    r"(?:pass(?:word|wd|wort|phrase)|(?<![a-z])(?:pwd|pw)|_pass|secret|token|credentials?|密码"
    r"|(?:api|access|secret|private|account|auth|signing|encryption|license|master|app|byheart)[_ -]?key)"
)
_ANY_NAME = re.compile(_NAME)
_NAME_WORDS = ("pass", "pw", "secret", "token", "key", "credential", "密码")
# Each pattern runs only on text that holds one of its words. The flag says that the place alone proves a secret.
_PLACES: tuple[tuple[tuple[str, ...], re.Pattern[str], bool], ...] = (
    (("://",), re.compile(r"://[^\s:/@]{0,100}:(?!\d+/)(?P<secret>[^\s]{1,200})@(?=[\w\[])"), True),
    (("://",), re.compile(r"://(?P<secret>[A-Za-z0-9]{24,})@"), True),
    (("sig=", "signature="), re.compile(r"(?i)[?&](?:sig|[\w-]{0,10}signature)=(?P<secret>[\w%+/=-]{12,})"), True),
    (("bearer ", "authorization"), re.compile(r"(?i)\b(?:bearer|basic|token) (?P<secret>[\w.~+/=-]{12,})"), False),
    (("cookie:",), re.compile(r"(?i)cookie: *(?P<secret>[\w.-]+=[^\n'\"]{8,})"), True),
    (("curl ",), re.compile(r"(?: -u ?| --user[ =])['\"]?[^\s:]+:(?P<secret>[^\s'\"]{3,})"), True),
    (("mysql", "sshpass"), re.compile(rf"(?:mysql\w*[^\n|;&]{{0,200}}? -p|sshpass -p ?){_VALUE}"), True),
    (("login", "redis-cli"), re.compile(rf"(?:login|redis-cli)[^\n|;&]{{0,200}}? -[pa] {_VALUE}"), False),
    (("--",), re.compile(rf"(?i)--[\w-]{{0,20}}{_NAME} {_VALUE}"), False),
    (_NAME_WORDS, re.compile(rf"(?i){_NAME}(?:_\w{{1,12}})?\\?[\"']? {{0,9}}(?::=|=>|[=:：]) {{0,9}}{_VALUE}"), False),
    (
        _NAME_WORDS,
        re.compile(
            rf"(?i){_NAME}(?:(?: (?:for|of|on|to)(?: [\w.-]+){{1,4}}?)? (?:is|was|ist|to)(?: now)? | |是){_VALUE}"
        ),
        False,
    ),
)
_REFERENCE = re.compile(
    r"""[$<{\[(%*=]|(?:\.{0,2}|~)/|https?://|[\w.]+[(\[]|(?:process\.env|os\.environ|secrets|env|self|settings|config)\.
      |[A-Z]+(?:_[A-Z0-9]+)+$|[\w./-]+\.(?:py|[jt]sx?|json|ya?ml|toml|env|pem|go|rs|md|txt)$|v?[\d.,]{1,5}\w{0,3}$
      |(?i:1password|oauth2?|sha-?\d+|argon2\w*|base64|[hre]s\d{3}|aes-?\d+\S*|utf-?8|pbkdf2|ed25519|auth0)$""",
    re.X,
)
_PLAIN = frozenset("""none null true false str string text int bool bytes required optional undefined""".split())


def redact(text: str) -> str:
    """The text without `<private>` passages, and with a mask for everything that looks like a credential."""
    original = text = well_formed(text)
    lower = text.lower()
    if "private" in lower:
        text = _PRIVATE_KEY.sub(MASK, _without_private(text))
    if max(map(len, text.split()), default=0) >= _SHORTEST_KEY:
        text = _LONG_WORD.sub(_mask_word, text)
    for words, pattern, certain in _PLACES:
        for word in words:
            if word in lower and (text is not original or _stands_near(pattern, word, text, lower)):
                text = pattern.sub(_mask_certain if certain else _mask_likely, text)
                break
    return text


def _stands_near(pattern: re.Pattern[str], word: str, text: str, lower: str) -> bool:
    """Looking only where a secret's name could start is several times quicker than trying every position."""
    if word not in _NAME_WORDS or len(lower) != len(text):
        return True
    at = lower.find(word)
    while at >= 0:
        if (name := _ANY_NAME.search(lower, max(0, at - 12), at + 12)) and pattern.match(text, name.start()):
            return True
        if name and name.start() != at and pattern.match(text, at):
            return True
        at = lower.find(word, at + 1)
    return False


def _without_private(text: str) -> str:
    """Tags nest, and one that is never closed hides the rest."""
    kept, depth, position = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if depth == 0:
            kept.append(text[position : tag.start()])
        depth = max(0, depth + (-1 if tag[1] else 1))
        position = tag.end()
    return "".join(kept) + ("" if depth else text[position:])


def _mask_word(found: re.Match[str]) -> str:
    word = _VENDOR_KEY.sub(MASK, found[0])
    if "hooks" in word:
        word = _WEBHOOK.sub(rf"\1{MASK}", word)
    if word.islower() or _CHECKSUM.match(word):
        return word
    return _RANDOM_RUN.sub(_mask_random, word)


def _mask_random(found: re.Match[str]) -> str:
    run = found[0]
    if run.startswith("/") or run.count("/") > 1 + len(run) // 16:
        return "/".join(MASK if len(part) >= 24 and _looks_random(part) else part for part in run.split("/"))
    return MASK if _looks_random(run) else run


def _looks_random(run: str) -> bool:
    """Random base64 changes between upper case, lower case and digits at 60% of its places; names at under 35%."""
    kinds = [1 if c.isupper() else 2 if c.islower() else 3 for c in run[:200] if c.isalnum()]
    if kinds.count(1) < len(kinds) / 6 or kinds.count(2) < len(kinds) / 6:
        return False
    changes = sum(a != b for a, b in pairwise(kinds))
    return changes > len(kinds) * (0.42 if 3 in kinds else 0.55)


def _mask_certain(found: re.Match[str]) -> str:
    if found["secret"].strip("\"'`").startswith(("$", "<", "{", MASK)):
        return found[0]
    return _masked(found, "")


def _mask_likely(found: re.Match[str]) -> str:
    """Mask what follows a secret's name, unless it is prose, a type or a pointer to the real value."""
    written, lead = found["secret"], found.string[found.start() : found.start("secret")]
    quoted = written[0] in "\"'`"
    value = written[1:-1] if quoted else written.rstrip(".,;:)}]。，\\?")
    if not value or value.lower() in _PLAIN or _REFERENCE.match(value):
        return found[0]
    is_password = any(word in lead.lower() for word in ("pass", "pw", "密码"))
    assigned = any(sign in lead for sign in "=:：")
    mixed = re.search(r"\d|[!@#$%^&*+]|[a-z][A-Z].*[a-z][A-Z].*[a-z][A-Z]", value) and " " not in value
    literal = assigned and (written[0] in "\"'" or (lead.endswith("=") and (is_password or lead.isupper())))
    stated = is_password and (lead.startswith("--") or (quoted and re.search(r"\b(is|was|to|now) $", lead)))
    last_word = is_password and assigned and found.string[found.end() : found.end() + 1] in ("", "\n")
    if literal or stated or last_word or (mixed and len(value) >= (6 if is_password or assigned else 12)):
        return _masked(found, "" if quoted else written[len(value) :])
    return found[0]


def _masked(found: re.Match[str], punctuation: str) -> str:
    text = found.string
    return text[found.start() : found.start("secret")] + MASK + punctuation + text[found.end("secret") : found.end()]
