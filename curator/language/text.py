"""Small operations on text that every layer needs."""

import hashlib
import re
import unicodedata

_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_UNPRINTABLE = re.compile(f"{_ESCAPES}|{_CONTROLS}")
_CONTROL = re.compile(_CONTROLS)
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z]{1,2}|\d{1,2}|\n|[^ ]")


def well_formed(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, which no encoder accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def without_escapes(text: str) -> str:
    """Terminal output as a person saw it."""
    return _UNPRINTABLE.sub("", text) if _CONTROL.search(text) else text


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), well_formed(text))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters, cut at a space where there is one."""
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    return (head.rpartition(" ")[0] if " " in head[limit // 2 :] else head).rstrip(" ,;:") + "…"


def head_and_tail(text: str, limit: int) -> str:
    """Both ends of a long output: errors stand at one or the other."""
    if len(text) <= limit:
        return text
    head, tail = text[: limit // 2], text[-limit // 2 :]
    # Half a word may be half a secret, which redaction would no longer recognise.
    head = head[: max(head.rfind("\n"), head.rfind(" "), 0)]
    tail = re.sub(r"^[^\n]*\n" if "\n" in tail[:-1] else r"^\S*", "", tail, count=1)
    return f"{head}\n[…]\n{tail}"


def digest(*parts: object, length: int = 16) -> str:
    data = "\0".join(map(str, parts)).encode(errors="replace")
    return hashlib.blake2b(data, digest_size=length // 2).hexdigest()


def slugify(text: str) -> str:
    folded = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", folded).lower())[:48].strip("-")


def count_tokens(text: str) -> int:
    """A high estimate: agents' tokenizers are not public, and a budget must hold for code and CJK too."""
    wide = 0 if text.isascii() else sum(1 + (c > "\uffff") for c in text if c > "\u07ff")
    return len(_TOKEN.findall(text)) + wide


def plural(count: int, noun: str) -> str:
    many = noun[:-1] + "ies" if re.search(r"[^aeiou]y$", noun) else noun + "s"
    return f"{count:,} {noun if count == 1 else many}"
