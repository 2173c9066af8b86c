"""Everything that a shell script would run, for the checks before it does."""

import re
import shlex
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_SHELLS = frozenset("sh bash zsh dash ksh".split())
# Each runs the command that follows its own options.
_WRAPPERS = _SHELLS | frozenset(
    """sudo doas env time timeout nice ionice nohup stdbuf command builtin exec xargs watch caffeinate xvfb-run npx bunx
    uvx uv poetry pipenv pdm bundle pnpm yarn mise direnv dotenv python python3 rtk""".split()
)
_OF_A_WRAPPER = re.compile(r"(?:run|exec|dlx|[\d.]+[smhd]?)$")
_ASSIGNMENT = re.compile(r"\w+=")
_DEEPEST = 4
_MOST_OPTIONS = 24
# The parser's memory grows with the square of a pipeline's length. Past this, its commands are read as a list.
_MOST_PIPES = 1000


class Call(NamedTuple):
    """`words` are without their quotes. `settings` are the variables that were set in front of it."""

    words: tuple[str, ...]
    settings: tuple[str, ...] = ()

    @property
    def program(self) -> str:
        return self.words[0].rpartition("/")[2]


def calls_in(script: str, depth: int = 0) -> Iterator[Call]:
    """Also those in substitutions, behind a wrapper such as `sudo`, and in a script that a shell is handed."""
    for node, redirects in _commands(script):
        if (call := _call(node, redirects)).words:
            for inner in dict.fromkeys(_unwrapped(call, depth)):
                yield inner
                if depth < _DEEPEST and (handed := _script_of(inner, redirects)):
                    yield from calls_in(handed, depth + 1)


def starts_after_options(words: tuple[str, ...]) -> Iterator[int]:
    """Where the first proper argument may be. It is not known which options take a value, so both are tried."""
    for i, word in enumerate(words[:_MOST_OPTIONS]):
        if i and not (word.startswith("-") or _ASSIGNMENT.match(word)):
            yield i
            if not words[i - 1].startswith("-") or "=" in words[i - 1]:
                return


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _commands(script: str) -> Iterator[tuple["Node", list["Node"]]]:
    """Each with its redirections. Those at the end of a list or a pipeline are its last command's."""
    from tree_sitter import Parser

    if script.count("|") > _MOST_PIPES:
        script = re.sub(r"\|+&?", ";", script)
    waiting: list[tuple[Node, list[Node]]] = [(Parser(_bash()).parse(script.encode(errors="replace")).root_node, [])]
    while waiting:
        node, redirects = waiting.pop()
        redirects, children = redirects + node.children_by_field_name("redirect"), node.named_children
        heir = {"redirected_statement": 0, "list": len(children) - 1, "pipeline": len(children) - 1}.get(node.type)
        waiting += reversed([(child, redirects if i == heir else []) for i, child in enumerate(children)])
        if node.type == "command":
            yield node, redirects


def _call(command: "Node", redirects: list["Node"]) -> Call:
    words = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    for redirect in redirects:  # The grammar gives a redirection the arguments that follow it.
        words += redirect.children_by_field_name("destination")[1:]
    settings = (child for child in command.named_children if child.type == "variable_assignment")
    return Call(tuple(filter(None, map(_unquoted, words))), tuple(map(_unquoted, settings)))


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
    is_a_wrapper = call.program in _WRAPPERS or (depth and _OF_A_WRAPPER.match(call.program))
    if is_a_wrapper and depth < 2 * _DEEPEST and call.words[:2] != ("command", "-v"):
        for start in starts_after_options(call.words):
            settings = tuple(word for word in call.words[1:start] if _ASSIGNMENT.match(word))
            yield from _unwrapped(Call(call.words[start:], call.settings + settings), depth + 1)


def _script_of(call: Call, redirects: list["Node"]) -> str:
    if call.program == "eval":
        return " ".join(call.words[1:])
    if call.program not in _SHELLS:
        return ""
    if any(re.fullmatch(r"-[a-z]*c[a-z]*", word) for word in call.words[1:4]):
        return "\n".join(call.words[start] for start in starts_after_options(call.words))
    parts = (child for redirect in redirects for child in redirect.named_children)
    return "\n".join(_text(part) for part in parts if part.type == "heredoc_body")
