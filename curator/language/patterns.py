"""A rule's pattern: the start of a command, in which * stands for anything and flags may come in any order."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from curator.language.shell import Call, starts_after_options

_FLAG = re.compile(r"(?<![^\s*])--?[A-Za-z]\S*")
# Longer ones, such as find's -delete, are one flag.
_CLUSTER = re.compile(r"-[A-Za-z]{2,4}")
_SHORT = {"--force": "-f", "--recursive": "-r", "--yes": "-y"}

_PROGRAMS = """git gh npm pnpm yarn npx pip pip3 uv poetry cargo docker docker-compose kubectl helm terraform pulumi aws
    gcloud az fly vercel wrangler heroku rm sudo chmod psql mysql redis-cli prisma alembic rails rake mvn gradle pytest
    brew apt apt-get systemctl rsync ssh curl""".split()
# These are English too, so they count only after "run".
_ALSO_WORDS = ("make", "go", "just", "kill")
_FORBIDDING = re.compile(
    r"(?i:\b(?:never|don['’]?t|(?:do|must|should) not|avoid|stop(?= \w+ing )"
    r"|ask(?: me)?(?: first)? before)"
    r"(?:,? ever)? "
    r"(?:(?P<runs>(?:run|running|execute|executing) )|(?:use|using|do|call) )?)"
    r"(?:`(?P<code>[^`\n]{2,80})`|(?P<force>(?i:force[- ]push)\w*)"
    r"|(?P<words>(?:(?:[\w./:=-]*[\w/]|\.)(?![\w/]) ?){1,6}))"
)
_PLACE = re.compile(r"\s*(?:against|on|in|to) (?:the )?(staging|prod|main|master|live)(?:uction)?\b(?!,? (?:or|and) )")
_WITH_A_FLAG = re.compile(r"\s*with `?(--?\w[\w-]*)")
# A pattern cannot hold a condition. Asking the person is no condition, since that is what the rule does.
_CONDITION = re.compile(
    r"\s*(?:with|without|unless|until|before|after|while|when|if|for)\b"
    r"(?!.*(?:\bask|\bme\b|\bmy\b|\bI\b))"
)
_MOST_PLAIN_WORDS = 3
_ENDS_A_COMMAND = re.compile(
    r" (?:against|on|in|to|for|from|with|without|unless|until|before|after|while|when|if|and|or|but|here|directly|again"
    r"|yourself|anymore|at|as|by|because|since|it|the|this|that|a|an|is|are|ever|use|commands?|locally|manually)\b.*"
)


def fitting(pattern: str, calls: Sequence[Call]) -> list[Call]:
    """Each part of a pattern with `|` has to fit one of them. Those that fit the first are given."""
    parts = [" ".join(re.sub("[\"']", "", part).split()) for part in pattern.split("|")]
    found = [[call for call in calls if _fits(part, call)] for part in parts if part]
    return found[0] if found and all(found) else []


def forbidden_by(text: str) -> str:
    """The pattern for a command that the text forbids, or else nothing."""
    for found in _FORBIDDING.finditer(text):
        command = "git push --force" if found["force"] else found["code"] or _command(found["words"])
        first, *rest = command.split() or [""]
        is_a_program = first in _PROGRAMS or first.startswith("./") or first.endswith(".sh")
        if (is_a_program or found["code"] or first in _ALSO_WORDS) if found["runs"] else (is_a_program and rest):
            after = text[found.start("words") + len(command) if found["words"] else found.end() :]
            if flag := _WITH_A_FLAG.match(after):
                return f"{command.strip()} {flag[1]}"
            is_prose = not found["code"] and sum(map(str.isalpha, command.split())) > _MOST_PLAIN_WORDS
            if not (is_prose or _CONDITION.match(after)):
                return command.strip() + (f"*{place[1]}*" if (place := _PLACE.match(after)) else "")
    return ""


def _command(words: str) -> str:
    return re.sub(r"(?<=[^ ])\. .*|(?<=[^ ])\.$", "", _ENDS_A_COMMAND.sub("", words))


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
            or (star and any(other.startswith(flag[flag.startswith("--") :]) for other in given))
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
    return [_SHORT.get(word, word.replace("--", "-", word.startswith("--")))]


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
