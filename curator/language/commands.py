"""What a shell command does, as far as its words show. It is rough and quick, since whole transcripts pass through."""

import re
from itertools import chain, pairwise

_SEPARATOR = re.compile(r"&&|\|\||[;\n]")
_NOISE = re.compile(r" ?2>&1| ?\| ?(?:head|tail|grep|cat|tee|wc|less)\b[^;&]*|^cd \S+ *&& *")
ASSIGNMENT = re.compile(r"\w+=")
_LOOKING = frozenset(
    """ls cat head tail grep rg find fd echo printf pwd which type wc file stat tree diff sed awk less env
    printenv ps lsof du df date whoami sleep true test jq sort cd nl ss netstat uname id [ command""".split()
)
_LOOKING_VERBS = frozenset(
    """status log logs diff show ps ls list branch blame view info --version --help get""".split()
)
# To most other commands -v means verbose.
_LOOKS_WITH_V = frozenset(("git remote", *"node npm pnpm yarn bun ruby php git docker".split()))
# Each runs the command that follows its own options.
WRAPPERS = frozenset(
    """sudo doas env time timeout nice ionice nohup stdbuf command builtin exec xargs watch caffeinate xvfb-run
    rtk""".split()
)
# These choose which copy of a program runs: the first at once, the second after `run` or `exec`.
LAUNCHERS = frozenset("npx bunx uvx dotenv".split())
MANAGERS = frozenset("uv poetry pipenv pdm bundle mise direnv".split())
OF_A_WRAPPER = re.compile(r"(?:run|exec|dlx|[\d.]+[smhd]?)$")
# What follows `mise run` is a task, as after `npm run`.
_BEFORE_THE_PROGRAM = (WRAPPERS | LAUNCHERS | MANAGERS | {"python", "python3"}) - {"mise"}
# The options that take a value and stand before the command or the subcommand.
_WITH_A_VALUE = {
    program: options.split()
    for programs, options in {
        "git": "-C -c --git-dir --work-tree",
        "make": "-C -f --directory",
        "sudo doas": "-u -g --user",
        "env": "-u -C",
        "timeout": "-s -k --signal --kill-after",
        "xargs": "-I -d",
        "ionice": "-c",
        "dotenv": "-e -f",
        "npx bunx": "-p --package",
        "uv uvx": "-p --python --with --from --project --directory --package --group --extra --env-file",
        "poetry": "-C --directory",
        "npm pnpm yarn": "-C -F --prefix --dir --filter --workspace --cwd",
        "kubectl helm": "-n --namespace --context",
        "docker": "-H --context",
        "gh": "-R --repo",
    }.items()
    for program in programs.split()
}
_ERROR_LINE = re.compile(
    r"error|exception|fatal|fail|denied|refused|not found|no such|cannot|can't|could not|couldn't|unable|invalid"
    r"|missing"
    r"|unsupported|timed? ?out|panic|killed|out of memory|not (?:set|allowed|permitted|installed)|requires"
)
_ERROR_CODE = re.compile(r"\bE[A-Z]{4,}\b")
_NAMED_ERROR = re.compile(r"[\w.]+(?:Error|Exception)\b")
_NOT_THE_ERROR = re.compile(
    r"^(?:exit code|traceback|=|-{3}|\d+ (?:errors?|failed)|at |file \"|make.*\*\*\*|FAILURE: Build|BUILD FAILED"
    r"|npm (?:ERR!|error) (?:code|A comp))",
    re.I,
)
_SETTINGS = re.compile(
    r"(?:\.(?:toml|ya?ml|json|ini|cfg|conf|env|gradle|kts|properties|xml|lock|plist|mod|tf)|config\.\w+|rc"
    r"|Dockerfile|Makefile"
    r"|Gemfile|Podfile|conftest\.py|settings\.py|requirements\S*\.txt|/?\.env\S*)$"
)


def is_settings(path: str) -> bool:
    """Whether the file sets up the tools, and is not the code under work."""
    return bool(_SETTINGS.search(path))


def tidy(command: str) -> str:
    """The command without what only trims its output."""
    return " ".join(_NOISE.sub("", " ".join(command.split())).split())


def steps(command: str) -> list[list[str]]:
    """The words of each simple command, without variable assignments."""
    found = []
    for part in _SEPARATOR.split(command):
        words = part.partition("|")[0].split()
        while words and ASSIGNMENT.match(words[0]):
            words.pop(0)
        if words:
            found.append(words)
    return found


def program(words: list[str]) -> list[str]:
    """The words from the program that does the work: `pytest -q` in `uv run pytest -q`."""
    name, rest = "", list[str]()
    for option, word in pairwise(("", *words)):
        if word.startswith("-") or ASSIGNMENT.match(word) or (not rest and option in _WITH_A_VALUE.get(name, ())):
            continue
        if rest or (name and name not in _BEFORE_THE_PROGRAM) or (name, option) == ("command", "-v"):
            rest.append(word)
        elif not (name and OF_A_WRAPPER.match(word)):
            name = word.rpartition("/")[2] or word
    return [name, *rest] if name else []


def only_looks(command: str) -> bool:
    return all(map(_looks, steps(command)))


def _looks(words: list[str]) -> bool:
    is_a_query = words[-1] == "-v" and " ".join(words[:-1]) in _LOOKS_WITH_V
    return words[0] in _LOOKING or is_a_query or not _LOOKING_VERBS.isdisjoint(words[1:3] + program(words)[1:2])


def same_job(first: str, second: str) -> bool:
    """Whether the second command is another try at what the first was for."""
    wanted = [program(words) for words in steps(first) if words[0] not in _LOOKING]
    for job in filter(None, wanted[-1:]):
        for words in steps(second):
            other = program(words)
            if job[:2] == other[:2] or (len(job) > 1 and job[1:] in (other, other[1:])) or _within(job[:2], words):
                return True
            if job[:1] == other[:1] and not any(re.fullmatch(r"[a-z:-]+", w) for w in (*job[1:2], *other[1:2])):
                return True
    return False


def error_line(output: str) -> str:
    """The line of a failed command's output that says what went wrong."""
    lines = [
        text for line in output.split("\n") if (text := line.strip().removeprefix("E  ").lstrip()) and text != "[…]"
    ]
    named = (line for line in reversed(lines) if _NAMED_ERROR.match(line))
    telling = (line for line in lines if _ERROR_LINE.search(line.lower()) or _ERROR_CODE.search(line))
    found = (line for line in chain(named, telling, lines if len(lines) < 5 else ()) if not _NOT_THE_ERROR.match(line))
    return next(found, "")


def _within(job: list[str], words: list[str]) -> bool:
    return any(words[i : i + len(job)] == job for i in range(len(words)))
