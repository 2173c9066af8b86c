"""A value that the syntax itself gives to a cue: in a setting, an element, a default or a call."""

import re

from curator.language.secrets.cues import Cue, Kind
from curator.language.secrets.looks import Look, Span, is_said_of_a_password, look_of
from curator.language.secrets.tokens import CJK, trimmed

_ASSIGNED = re.compile(
    r"""(?:
      # name = …, with a type between them or not
        \\?["'`]?[\]*]{0,2} (?:\??:[ ]?&?[A-Za-z][\w\[\]|.]{1,20}|[ ]string)? [ \t]{0,40}
        (?P<sign>:=|=>|\?=|<-|[=!]==?(?=[ ]?["'])|[=:：](?![=:])) \*{0,2}
      # A name and a value as two fields
      | ["'`]?(?:[,\s]{1,40}|[ ]?\{[^{}]{0,100}?)(?:value|default)\\?["']?[ ]*[:=]
      | (?P<argument>["'][ ]?,|\(|["']?[\])]?[ ]?(?:\|\||\?\?|or))(?=[ ]?["'])
      | (?P<tag>["']?>|</key>\s{0,40}<string>)(?=[^<\s]{1,200}</)
    ) [ \t]{0,40} \\?(?:
        (?:[bruN]|\[\]byte\()?(?P<quote>["'`])(?P<literal>(?:(?!(?P=quote)).){1,300}?)\\?(?P=quote)(?!\w)
      | (?P<bare>(?(tag)[^<\s]|\S){1,300})
    )""",
    re.X,
)
# In an address or a connection string a value ends where the next setting starts.
_END_OF_A_VALUE = re.compile(rf"[&;,](?=[\w ]+=)|[\"'`{CJK}]|\\n")
# A passphrase in quotes, and an app password or a seed in groups of four.
_SPACED = re.compile(
    r"""(?:[ :=]|[^\n.]{0,60}?(?:\bis|:)[ ])
    (?: ["'“](?P<words>(?:[a-z]+[ ]){2,7}[a-z]+)["'”]
      | (?P<groups>(?:[a-z]{4}[ ]){3}[a-z]{4}(?![ ]?\w)|(?:[A-Z2-7]{4}[ ]){3,}[A-Z2-7]{4}))""",
    re.X,
)
_ABOUT_A_PASSWORD = re.compile(r"pass|must|required|invalid|enter|too |not |[{$<]")
_LATER_ARGUMENT = re.compile(r""", ?["']([^"'\s]{6,100})["']""")
_LAST_ARGUMENT = re.compile(
    r"""[^\s;]{0,40}(?: ?= ?[\w:.]{1,30})?\((?:[^\n()]{1,100}(,) ?)?["']([^"'\s]{8,100})["']\)"""
)
_LONGEST_CALL = 240


def assigned_to(text: str, cue: Cue) -> Span | None:
    found = _ASSIGNED.match(text, cue.end) if cue.kind > Kind.ACCESS else None
    if found:
        start = found.start("literal" if found["quote"] else "bare")
        value = found["literal"] or trimmed(_END_OF_A_VALUE.split(found["bare"])[0])
        if _is_a_secret(cue, value, found):
            return start, start + len(value)
    return _in_several_words(text, cue) or _argument(text, cue)


def is_in_code(text: str, cue: Cue) -> bool:
    return text[cue.end : cue.end + 4].lstrip(" \"']").startswith(("=", ":="))


def _is_a_secret(cue: Cue, value: str, found: re.Match[str]) -> bool:
    look, name = look_of(value), cue.name.lower()
    if name.endswith("auth") and (pair := re.fullmatch(r"\w+[:/]([^/]+)", value)):  # A user and a password.
        look = max(look, look_of(pair[1]))
    if " " in value:
        is_a_phrase = "phrase" in name or (value.islower() and not _ABOUT_A_PASSWORD.search(value))
        return cue.is_a_password and not found["argument"] and is_a_phrase
    if cue.name == "PASS" and found["sign"] == ":":  # A test's verdict.
        return look is Look.PASSWORD
    if cue.kind is Kind.LOOSE and (cue.name in ("KEY", "AUTH") or not cue.name.isupper()):
        is_an_id = name.endswith("id") and value.count("-") == 4
        is_weak = look is Look.ODD and name in ("pass", "pin") and not value.isdigit()
        return (look >= Look.PASSWORD and not is_an_id) or is_weak
    if look is Look.WORD:
        return _is_a_literal(cue, found) and len(value) > 3 and not is_said_of_a_password(value)
    is_a_count = value.isdigit() and len(value) < 10 and not cue.is_a_password
    return look >= Look.ODD and not is_a_count


def _is_a_literal(cue: Cue, found: re.Match[str]) -> bool:
    """A plain word is a secret only where it cannot be a variable or prose."""
    if cue.kind is Kind.LOOSE or (cue.name.islower() and cue.name.endswith(("token", "credentials"))):
        return False
    if found["argument"]:
        return found[0].count("-") > 1 or (cue.is_a_password and cue.name.isupper() and "_" in cue.name)
    if found["quote"] or found["tag"]:
        return found["quote"] != "`" and found[0].count("|") < 2 and not found[0].endswith(('_"', '-"'))
    if found["bare"][-1] in ",)({[" or not (cue.is_a_password or cue.name.isupper()):
        return False
    ends_the_line = found.string[found.end() : found.end() + 1] in ("", "\n") and found["bare"][-1] != "."
    return found.string[cue.end] == "=" or ends_the_line


def _in_several_words(text: str, cue: Cue) -> Span | None:
    found = _SPACED.match(text, cue.end) if cue.is_a_password or cue.name == "seed" else None
    if found and found["words"] and not _ABOUT_A_PASSWORD.search(found["words"]):
        return found.span("words")
    # Four words of four letters may be English, which has more vowels.
    if found and found["groups"] and len(re.findall("[aeiou]", found["groups"])) < 5:
        return found.span("groups")
    return None


def _argument(text: str, cue: Cue) -> Span | None:
    """A call that logs in takes the password after the user. One that belongs to a password may take it alone."""
    last = _LAST_ARGUMENT.match(text, cue.end) if cue.kind is not Kind.LOOSE else None
    if last and (last[1] or cue.is_a_password) and look_of(last[2]) >= Look.ODD and not last[2].isdigit():
        return last.span(2)
    if not text.startswith(("(", "=("), cue.end) or cue.name.lower().endswith(("key", "user")):
        return None
    arguments = _LATER_ARGUMENT.finditer(text, cue.end, max(0, text.find(")", cue.end, cue.end + _LONGEST_CALL)))
    return next(
        (found.span(1) for found in arguments if look_of(found[1]) >= Look.ODD and not found[1].isdigit()), None
    )
