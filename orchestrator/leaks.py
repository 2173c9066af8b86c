"""Secrets and private words in a change that is about to become public."""

import base64
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from curator.language.redaction import secrets_in
from curator.language.secrets.cues import cues_in
from curator.language.secrets.keys import marked_keys_in
from curator.language.secrets.looks import Look, look_of
from orchestrator.changes import Change
from orchestrator.flags import is_a_test
from orchestrator.litter import is_a_lock_file
from orchestrator.sandbox import SECRET_VARIABLE

_SHORTEST_SECRET = 8
_LONGEST_LINE = 500
_PLACEHOLDER = re.compile(r"(?i)example|dummy|fake|sample|placeholder|your|(.)\1{5}|0?12345|abcdef")
_WEB_TOKEN = re.compile(r"eyJ[\w-]+\.([\w-]+)")
_MADE_UP_CLAIM = re.compile(rb"(?i)example|dummy|fake|sample|1234567890|j(ohn|ane).doe")
_KEY_MATERIAL = re.compile(r"[A-Za-z0-9+/]{40}")


@dataclass(frozen=True)
class Leak:
    """One that is not `sure` stands in a test, where made-up passwords and web tokens belong, or is a sample."""

    path: str
    line: int
    value: str
    sure: bool

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"


def known_secrets(env: Mapping[str, str], private_texts: Sequence[str]) -> set[str]:
    """The values that this machine's variables and private files hold."""
    values = {value for name, value in env.items() if SECRET_VARIABLE.search(name) and look_of(value) >= Look.ODD}
    values |= {text[start:end] for text in private_texts for start, end in secrets_in(text)}
    return {value for value in values if len(value) >= _SHORTEST_SECRET}


def leaks_in(change: Change, known: Collection[str]) -> Iterator[Leak]:
    text, added = change.after or "", change.added()
    marked = [text[start:end] for start, end in marked_keys_in(text)]
    for value in {*filter(_is_real, marked), *(value for value in known if value in text)}:
        if value not in (change.before or ""):
            line_number = text.count("\n", 0, text.index(value)) + 1
            yield Leak(change.path, line_number, value, sure=value in known or not _may_be_made_up(value, change.path))
    if "\0" in text or is_a_lock_file(change.path):
        return
    for number, line in added.items():
        for start, end in secrets_in(line) if len(line) <= _LONGEST_LINE else ():
            value = line[start:end]
            is_named = any(cues_in(line[:start])) or re.search(r"://[^/\s]*:$", line[:start])
            if is_named and look_of(value) >= Look.PASSWORD and not _PLACEHOLDER.search(value):
                yield Leak(
                    change.path, number, value, sure=not (is_a_test(change.path) or _may_be_made_up(value, change.path))
                )


def _may_be_made_up(key: str, path: str) -> bool:
    """Anyone can sign a web token, unlike a vendor's key. A sample says so in its claims."""
    if not (token := _WEB_TOKEN.match(key)):
        return False
    claims = b""
    with suppress(ValueError):
        claims = base64.urlsafe_b64decode(f"{token[1]}==")
    return is_a_test(path) or bool(_MADE_UP_CLAIM.search(claims))


def _is_real(key: str) -> bool:
    if key.startswith("-----"):
        return bool(_KEY_MATERIAL.search(key[:300]))
    # The loosest marks, such as `secret_` and `key-`, also begin ordinary names.
    return not _PLACEHOLDER.search(key) and bool(re.search(r"\d", key) or look_of(key) >= Look.ODD)
