"""A rule's pattern: the start of a command, in which * stands for anything and flags may come in any order."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from curator.language.shell import Call, feeding, starts_after_options

_FLAG = re.compile(r"(?<![^\s*])--?[A-Za-z]\S*")
# Longer ones, such as find's -delete, are one flag.
_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")
_SHORT = {"--force": "-f", "--recursive": "-r", "--yes": "-y"}


def fitting(pattern: str, calls: Sequence[Call]) -> list[Call]:
    """Each part of a pattern with `|` has to fit one that is piped into the next. Those for the first are given."""
    parts = [" ".join(re.sub("[\"']", "", part).split()) for part in pattern.split("|")]
    found = [[call for call in calls if _fits(part, call)] for part in parts if part]
    fed = found.pop() if found else []
    while found:
        fed = feeding(found.pop(), fed)
    return fed


def _fits(pattern: str, call: Call) -> bool:
    if call.by_a_runner and re.fullmatch(r"[\w.-]+ ?\*?", pattern):  # "Never bare pytest" asks for `uv run pytest`.
        return False
    written = (call.words, (call.program, *call.words[1:]), call.settings + call.words)
    if any(
        _starts(" ".join(words + call.redirections), pattern) or _starts(" ".join(words), pattern) for words in written
    ):
        return True
    given = {flag for word in call.words[1:] for flag in _flags(word, call)}
    for flag, star, _ in (word.partition("*") for word in _FLAG.findall(pattern)):
        if not (
            given.issuperset(_flags(flag, call))
            or (star and any(other.startswith(_with_one_dash(flag)) for other in given))
        ):
            return False
    bare = " ".join(_FLAG.sub(lambda flag: "".join(flag[0].partition("*")[1:]), pattern).split())
    bare = bare.removesuffix(" *") if re.search(r"-\w+\*$", pattern) else bare
    bare = re.sub(r"^[\w./~-]*/(?=\w)", "", bare)
    return any(_starts(spelling, bare) for spelling in _spellings(call))


def _starts(command: str, pattern: str) -> bool:
    return fnmatchcase(command, pattern) or fnmatchcase(command, f"{pattern} *")


def _flags(word: str, call: Call) -> list[str]:
    if word.startswith("+") and call.program == "git" and "push" in call.words:
        return ["-f"]
    if not word.startswith("-"):
        return []
    if _CLUSTER.fullmatch(word) or word == "-R":
        return [f"-{letter}" for letter in (word[1:].replace("R", "r") if call.program == "rm" else word[1:])]
    return [_SHORT.get(word, _with_one_dash(word))]


def _with_one_dash(flag: str) -> str:
    return flag[1:] if flag.startswith("--") else flag


def _spellings(call: Call) -> Iterator[str]:
    """Without flags, and with what came before the subcommand moved to the end: `kubectl delete pod x prod`."""
    words = call.words
    for start in list(starts_after_options(words)) or [1]:
        before = (word for word in words[1:start] if "/" not in word)  # A folder's name says nothing of the command.
        pairs = list(pairwise(("", *words[start:])))
        values = [word for flag, word in pairs if flag.startswith("-")]
        without_values = [word for flag, word in pairs if not flag.startswith("-")]
        last = (*before, *call.settings)
        for moved in ((*words[start:], *last), (*without_values, *values, *last)):
            yield " ".join([call.program, *(word for word in moved if not word.startswith("-") or "=" in word)])
