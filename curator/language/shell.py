"""Everything that a shell script would run, for the checks before it does."""

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from curator.language.commands import ASSIGNMENT, LAUNCHERS, MANAGERS, OF_A_WRAPPER, WRAPPERS, steps

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_SHELLS = frozenset("sh bash zsh dash ksh".split())
_RUNNER = re.compile(
    rf"(?:{'|'.join(LAUNCHERS)}|pnpm|yarn|python3?(?= -m)|(?:{'|'.join(MANAGERS)})(?=.* (?:run|exec) )) "
)
# A shell whose script is another command's output.
_RUNS_OUTPUT = re.compile(rf"\b(?:{'|'.join(_SHELLS)}) (?:-\w+ )*[\"']?[$<]\(")
_COMMANDS = ("command", "declaration_command", "unset_command")
# What these are fed is prose or a file's content.
_TAKES_TEXT = ("git", "gh", "cat", "tee")
_DEEPEST = 4
_MOST_OPTIONS = 24
# The parser's memory grows with the square of a pipeline's length. Past this, its commands are read as a list.
_MOST_PIPES = 1000


# For each pipeline that a command stands in: what tells that from the others, and the command's place in it.
Pipes = tuple[tuple[object, int], ...]


class Call(NamedTuple):
    """`words` are without their quotes. `settings` are the variables that were set in front of it.

    `redirections` has their words, and a script that it is fed.
    """

    words: tuple[str, ...]
    settings: tuple[str, ...] = ()
    redirections: tuple[str, ...] = ()
    by_a_runner: bool = False
    pipes: Pipes = ()

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]


def calls_in(script: str, depth: int = 0, pipes: Pipes = ()) -> Iterator[Call]:
    """Also those in substitutions, behind a wrapper such as `sudo`, and in a script that a shell is handed."""
    for call, fed in _parsed(script, pipes):
        for inner in dict.fromkeys(_unwrapped(call, depth)):
            yield inner
            if depth < _DEEPEST and (handed := _script_of(inner, fed)):
                yield from calls_in(handed, depth + 1, call.pipes)


def feeding(calls: Sequence[Call], readers: Sequence[Call]) -> list[Call]:
    """Those whose output reaches one of the readers."""
    last: dict[object, int] = {}
    for pipe, place in (pair for reader in readers for pair in reader.pipes):
        last[pipe] = max(place, last.get(pipe, 0))
    return [call for call in calls if any(place < last.get(pipe, 0) for pipe, place in call.pipes)]


def starts_after_options(words: tuple[str, ...]) -> Iterator[int]:
    """Where the first proper argument may be. It is not known which options take a value, so both are tried."""
    for i, word in enumerate(words[:_MOST_OPTIONS]):
        if i and not (word.startswith("-") or ASSIGNMENT.match(word)):
            yield i
            if not words[i - 1].startswith("-") or re.search("=|^--no-", words[i - 1]):
                return


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _parsed(script: str, around: Pipes) -> Iterator[tuple[Call, str]]:
    """Each with its here-document. The redirections at the end of a list or a pipeline are its last command's."""
    from tree_sitter import Parser

    if is_too_long := script.count("|") > _MOST_PIPES:
        script = re.sub(r"\|+&?", ";", script)
    root = Parser(_bash()).parse(source := script.encode(errors="replace")).root_node
    if root.has_error:  # The grammar lacks some valid Bash, and a guard had better see too much.
        yield from ((Call(tuple(words)), "") for words in steps(script))
    waiting: list[tuple[Node, list[Node], Pipes]] = [(root, [], around)]
    whole = object()
    while waiting:
        node, redirects, pipes = waiting.pop()
        redirects, children = redirects + node.children_by_field_name("redirect"), node.named_children
        heir = {"redirected_statement": 0, "list": len(children) - 1, "pipeline": len(children) - 1}.get(node.type)
        pipes, inner = _piping(node, pipes)
        waiting += reversed([(child, redirects if i == heir else [], inner[i]) for i, child in enumerate(children)])
        if node.type in _COMMANDS:
            if is_too_long or root.has_error:
                pipes += ((whole, node.start_byte),)
            yield from ((call._replace(pipes=pipes), fed) for call, fed in _calls(node, redirects, source))


def _piping(node: "Node", pipes: Pipes) -> tuple[Pipes, list[Pipes]]:
    """The node's own, and those of each of its children."""
    count, pipe = node.named_child_count, object()
    if node.type == "pipeline":
        return pipes, [(*pipes, (pipe, place)) for place in range(count)]
    if node.type == "command" and _RUNS_OUTPUT.search(_text(node)[:200]):
        return (*pipes, (pipe, 1)), [(*pipes, (pipe, 0))] * count
    if node.type == "redirected_statement" and (fed := _piped_heredoc(node)):
        return pipes, [(*pipes, (pipe, int(child == fed))) for child in node.named_children]
    if node.type == "list" and _starts_a_pipeline(node):
        return pipes, [pipes[:-1]] * (count - 1) + [pipes]
    return pipes, [pipes] * count


def _piped_heredoc(statement: "Node") -> "Node | None":
    """The grammar puts the rest of `cat <<EOF | sh` inside the redirection."""
    redirects = (child for child in statement.named_children if child.type == "heredoc_redirect")
    return next((one for one in redirects if any(part.type == "pipeline" for part in one.named_children)), None)


def _starts_a_pipeline(commands: "Node") -> bool:
    """The grammar takes all of `a && b 2>&1` for what is piped on, and only `b` is."""
    statement = commands.parent
    if statement is None or statement.type != "redirected_statement":
        return False
    return statement.parent is not None and statement.parent.type == "pipeline"


def _calls(command: "Node", redirects: list["Node"], source: bytes) -> Iterator[tuple[Call, str]]:
    """After a long pipeline the grammar may join several lines into one command, so they are parted here."""
    parts = [child for child in command.children if not child.type.endswith("_redirect")]
    for redirect in redirects:  # It gives a redirection the arguments that follow it.
        parts += redirect.children_by_field_name("destination")[1:]
    lines: list[list[str]] = [[]]
    for i, part in enumerate(parts):
        gap = source[parts[i - 1].end_byte : part.start_byte + 1] if i else b""
        if re.search(rb"(?<![\\\r])\r?\n", gap):
            lines.append([])
        lines[-1] += filter(None, [_unquoted(part).strip("\n")] if part.type != "comment" else [])
    fed = "\n".join(_text(part) for redirect in redirects for part in redirect.children if part.type == "heredoc_body")
    for words in lines:
        settings = tuple(takewhile(ASSIGNMENT.match, words))
        if words := words[len(settings) :]:
            written = [_text(redirect).partition("\n")[0] for redirect in redirects]
            if words[0] not in _TAKES_TEXT:
                written.append(fed)
            yield Call(tuple(words), settings, tuple(" ".join(written).split())), fed


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _unquoted(node: "Node") -> str:
    text = _text(node)
    if node.type in ("string", "raw_string") and "\\" not in text:
        return text[1:-1]
    try:
        return " ".join(shlex.split(text)) if re.search(r"[\"'\\]", text) else text
    except ValueError:
        return text


def _unwrapped(call: Call, depth: int) -> Iterator[Call]:
    yield call
    is_a_runner = bool(_RUNNER.match(" ".join((call.program, *call.words[1:_MOST_OPTIONS]))))
    is_a_wrapper = (
        is_a_runner
        or call.program in WRAPPERS
        or call.program in _SHELLS
        or (depth and OF_A_WRAPPER.match(call.program))
    )
    if (
        is_a_wrapper
        and depth < 2 * _DEEPEST
        and call.words[:2] not in (("command", "-v"), ("bash", "-n"), ("sh", "-n"))
    ):
        for start in starts_after_options(call.words):
            settings = call.settings + tuple(word for word in call.words[1:start] if ASSIGNMENT.match(word))
            inner = call._replace(
                words=call.words[start:], settings=settings, by_a_runner=call.by_a_runner or is_a_runner
            )
            yield from _unwrapped(inner, depth + 1)


def _script_of(call: Call, fed: str) -> str:
    if call.program == "eval":
        return " ".join(call.words[1:])
    if call.program not in _SHELLS:
        return ""
    if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in call.words[1:4]):
        return "\n".join(call.words[start] for start in starts_after_options(call.words))
    return fed
