"""The moments of a piece of work, as a habit, a prompt or a command names them. The words are English."""

import re
from collections.abc import Iterator
from enum import StrEnum
from functools import lru_cache

from curator.language.commands import program
from curator.language.shell import Call


class Moment(StrEnum):
    """The value ends the sentence "Their habits for …"."""

    START = "starting a change"
    TESTS = "writing tests"
    COMMIT = "a commit"
    PUSH = "a push"
    PULL_REQUEST = "a pull request"
    REVIEW = "review comments"
    RELEASE = "a release"


# As in "the commit hash" or "push notifications", where the word is a part of the product.
_AS_A_THING = r"(?![- ](?:hash|sha|id|tree|object|graph|notif|event|hook)\w*)"
_WHEN_DONE = (
    r"before (?:you )?(?:\w+ ){0,4}(?:done|finish\w*|complete)|when(?:ever)? (?:\w+ ){0,3}(?:done|finished)"
    r"|after (?:each|every|any|a|making) (?:\w+ )?(?:change|edit|task)"
)
_WORDS = {
    Moment.START: r"(?:new|fresh|feature|separate|own|(?:make|create|cut|start|on) a) (?:branch|worktree)"
    r"|branch (?:first|off|from|nam)\w*|(?:work\w*|commit\w*|directly) (?:on|to|in) (?:main|master)"
    r"|tdd|(?:tests?|plan|ask|discuss) first"
    r"|first (?:write|add|make|create|read)|failing test"
    r"|before (?:you )?(?:start|begin|edit|chang|cod|implement|writ|touch|mak|fix|work)\w*",
    Moment.TESTS: r"(?:add|writ|new|every|each|with|need)\w*(?: \S+){0,3} (?:test|spec)s?|tdd"
    r"|tests? (?:should|must|have to|has to|go|live|use)"
    r"|(?:in|for|prefer \S+) (?:\w+ )?(?:tests|specs)|mock(?:s|ing)?|fixtures?",
    Moment.COMMIT: rf"(?<!-)commit(?:s|t?ing|t?ed)?\b{_AS_A_THING}|pre-commit|co-authored|sign(?:ed)?-off|{_WHEN_DONE}",
    Moment.PUSH: rf"push(?:es|ing|ed)?\b{_AS_A_THING}",
    Moment.PULL_REQUEST: r"(?:prs?|mrs?|(?:pull|merge)[- ]requests?)\b(?! (?:review )?(?:comment|feedback|thread))",
    Moment.REVIEW: r"(?:pr|review\w*|bot|open|copilot|coderabbit)(?:'s)? (?:comment|feedback|thread|finding)s?"
    r"|(?:comments?|feedback) (?:\w+ ){0,4}(?:pr|pull request|review\w*)",
    Moment.RELEASE: r"(?:cut|make|do|for|at|before|each|every|tag|when|new)\w*(?: a| the)? release|releas(?:ing|es)"
    r"|bump\w* the version|version bump",
}
_NAMED = {moment: re.compile(rf"\b(?:{words})\b") for moment, words in _WORDS.items()}
_A_CHANGE = re.compile(
    r"\b(?:fix|add|implement|refactor|update|upgrade|remove|delete|change|rename|rewrite|build|create|(?<!run )make"
    r"|write|improve|bump|optimi[sz]e|convert|split|introduce|support|wire|set up|enable|disable"
    r"|drop|tidy|simplify|rework|adjust|tweak|switch|integrate|redo|finish|resolve|speed up|reduce|extend|revert"
    r"|move|replace|extract|address|handle|migrate|port|clean up|work on|go ahead"
    r"|(?:do|try) (?:it|this|that|\d)|let'?s (?:do|go))\b"
    r"(?! (?:a |the )?(?:draft )?(?:pr|pull request|commit|release)\b)|^\W*(?:yes|yep|yeah|sure|proceed|continue)\b"
)
_A_QUESTION = re.compile(r"\W*(?:what|why|how|where|when|which|who|is|are|does|did|explain)\b[^.?!]*\??\s*$")
_READS_A_REVIEW = re.compile(
    r"gh (?:pr view .*comments|api .*pulls/\d+/(?:comments|reviews)|api graphql .*reviewThreads)", re.S
)
_LONGEST = 4000
_COMMANDS = {
    # What is staged is about to be committed, and a reminder that comes with the commit's result is late.
    Moment.COMMIT: ("git add", "git commit", "jj commit", "jj describe", "gt create", "gt modify"),
    Moment.PUSH: ("git push", "jj git push", "gt submit"),
    Moment.PULL_REQUEST: ("gh pr create", "gh pr edit", "gh pr ready", "glab mr create", "gt submit"),
    Moment.RELEASE: ("gh release create", "npm version", "npm publish", "cargo publish", "uv publish"),
}


@lru_cache(maxsize=1 << 14)
def moments_of_habit(text: str) -> frozenset[Moment]:
    """None for one that holds for any work, as a convention of the code does."""
    lowered = text.lower()
    return frozenset(moment for moment, words in _NAMED.items() if words.search(lowered))


def moments_of_prompt(prompt: str) -> set[Moment]:
    """Those that the work which it asks for will come to."""
    lowered = prompt[:_LONGEST].lower()
    if _A_QUESTION.match(lowered):
        return set()
    named = {moment for moment, words in _NAMED.items() if words.search(lowered)}
    return named | {Moment.START} if _A_CHANGE.search(lowered) else named


def moments_of_call(call: Call) -> Iterator[Moment]:
    job = " ".join(program(list(call.words))[:3]) + " "
    if _READS_A_REVIEW.match(" ".join(call.words)):
        yield Moment.REVIEW
    if {"--help", "-h", "--dry-run"}.isdisjoint(call.words):
        yield from (moment for moment, starts in _COMMANDS.items() if any(job.startswith(f"{s} ") for s in starts))


def leads_to_a_pull_request(call: Call) -> bool:
    """A branch's first push."""
    return Moment.PUSH in moments_of_call(call) and not {"-u", "--set-upstream"}.isdisjoint(call.words)
