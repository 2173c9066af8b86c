"""The places outside a checkout that a shell command names. All pure."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from string import Template

_WRITE_ALL = ("mkdir", "touch", "tee")
_WRITE_LAST = ("cp", "mv", "rsync", "venv", "virtualenv", "clone")
_OUTPUT_OPTION = re.compile(r"&?>+\|?|-o|--(output|prefix|root|target|(install|cache|target|out)-dir|junitxml)")
_KEYWORDS = ("{", "!", "if", "then", "else", "do")


@dataclass(frozen=True)
class NamedPaths:
    """None lies within one that is `written`, where a command could have put a link to anywhere."""

    read: frozenset[Path]
    written: frozenset[Path]


def paths_named(commands: Sequence[str], env: Mapping[str, str]) -> NamedPaths:
    found = [pair for command in commands for words in _steps(command) for pair in _paths_in(words, env)]
    # A folder that holds everybody's files is never handed over.
    home = Path(env.get("HOME", "/"))
    found = [(path, writes) for path, writes in found if not home.is_relative_to(path) and len(path.parts) > 2]
    written = {path for path, writes in found if writes}
    outermost = {path for path, _ in found if written.isdisjoint(path.parents)}
    return NamedPaths(frozenset(outermost - written), frozenset(outermost & written))


def variables_named(commands: Sequence[str]) -> set[str]:
    return {name for command in commands for name in re.findall(r"\$\{?(\w+)", command)}


def _steps(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(command.replace("\\\n", " ").replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = [word for word in lexer if word not in _KEYWORDS]
    except ValueError:
        words = command.split()
    for is_between, step in groupby(words, lambda word: bool(re.fullmatch(r"[;&|()]+", word))):
        if not is_between:
            yield (step_words := list(step))
            if "-c" in step_words[:-1] and Path(step_words[0]).name in ("sh", "bash"):
                yield from _steps(step_words[step_words.index("-c") + 1])


def _paths_in(words: Sequence[str], env: Mapping[str, str]) -> Iterator[tuple[Path, bool]]:
    """Each with whether the step writes to it."""
    for index, word in enumerate(words):
        option, _, value = word.rpartition("=")
        writes = index > 0 and (
            (words[0] in _WRITE_ALL and words[index - 1] != "<")
            or bool(_OUTPUT_OPTION.fullmatch(option or words[index - 1]))
            or (index == len(words) - 1 and any(program in words[:3] for program in _WRITE_LAST))
        )
        for part in value.split(":"):
            text = Template(re.sub(r"^~(?=/)", "$HOME", part)).safe_substitute(env)
            if text.startswith("/") and not text.startswith("//") and ":" not in text:
                yield Path(os.path.normpath(text)), writes
