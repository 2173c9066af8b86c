"""What a task, a gate's output or an agent's last words mean for the run. All pure."""

import re

_MARKED_QUESTION = re.compile(r"^[ \t>#*_]*QUESTIONS?[*_]*:[*_]*\s*(?=\S)", re.M)
_NO_QUESTION = re.compile(
    r"""[(*_]*(?:(?:i\ have|there\ (?:are|is))\ )?
    (?:none\b(?!\ of)|n/?a\b|no\ (?:\w+\ ){0,2}(?:questions?|blockers?)\b|no\ \w+\ (?:is\ )?(?:needed|required)
    |nothing\ (?:else|more|further|open|to\ (?:ask|decide|clarify))|i\ do(?:n't|\ not)\ have\ any
    |(?:no|nothing|[-–—])\W*$)""",
    re.I | re.X,
)
_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s")
_WAITING = re.compile(r"(?i)\b(let me know|tell me|once (you|I know)|please (confirm|clarify|specify|advise|reply))\b")
_CHECKS = r"(?:tests?|test suite|specs?|suite|ci|builds?|gate|checks?|pipeline|lint(?:er|ing)?|main|master|trunk|base)"
_RED = r"(?:fail(?:s|ed|ing|ures?)?|red|broken?|breaks|flaky|crash(?:es|ing)?|(?:not|n't|no longer) pass(?:es|ing)?)"
_IS_RED = re.compile(
    rf"""\b(?P<what>{_CHECKS})\b`?(?:\s(?:is|are|was|has|have|been|keeps?|still|now|currently|all|do|does|job|branch|run
        |went|(?:on|in|for)\s\S+))*\s?{_RED}\b(?!\s(?:if|when|unless|without|before)\b)""",
    re.I | re.X,
)
_RED_ONES = re.compile(
    rf"\b(?:failing|failed|red|broken|flaky)\s(?:\w+\s)??(?P<what>{_CHECKS})\b(?!\s(?:should|must|page|list|view))",
    re.I,
)
_MEND = re.compile(
    rf"""\b(?:fix|repair|unbreak|mend)\s(?:(?:the|our|a|all|unit|failing|broken|red)\s)*`?(?:make\s)?{_CHECKS}\b
        (?=`|\s?\(|$|\s(?:on|in|for|that|which|so|and|after)\b)""",
    re.I | re.X,
)
_MAKE_PASS = re.compile(
    rf"\b(?:make|get|turn)\s(?!sure)(?:\S+\s){{0,2}}(?P<what>{_CHECKS})`?\s(?:to\s)?(?:pass|passing|green)\b", re.I
)
_CLAUSE_END = re.compile(r"[.,:;!?](?:\s|$)|\n\s*(?:\n|[-*#])")
_CONDITION = re.compile(r"(?i)\b(?:if|when(?:ever)?|unless|whether|until|once|in case|which|how many|should)\b")
_SURELY_OURS = re.compile(r"(?i)test|ci|lint")
# What may stand before a word such as "check" or "build" if it is the project's own and not the product's.
_QUALIFIER = re.compile(
    r"(?i)(?:^|\b(?:the|our|all|this|that|and|but|because|since|as|why|make|get|turn|run|cargo|go|npm|ci|test|unit|lint"
    r"|type|mypy|ruff|format|nightly|release|docker|docs|main|master|github|failing|failed|red|broken|flaky))\W*$"
)
_ABOUT_MENDING = re.compile(
    r"(?i)(?:^|\b(?:fix|repair|mend|unbreak|resolve|address|investigate|debug|look (?:at|into)|deal with|sort out"
    r"|there (?:is|are)|ha(?:ve|s)))\W*(?:(?:the|our|a|all|some|any|these|this|two|three|several|\d+|\w+ly)\s)*$"
)
_FAILED_TEST = re.compile(r"\b(test_\w+|Test[A-Z]\w+|[\w-]+(?:_test|\.test|\.spec)\.\w+)")
_FAILURE_LINE = re.compile(r"(?i)fail|error|panic|not ok|File \"")
_NO_NETWORK = re.compile(
    r"(?i)failure in name resolution|network is unreachable|could(?: not|n't) resolve|EAI_AGAIN|ENETUNREACH|ENOTFOUND"
    r"|dns error|no such host|UnknownHostException|dial (?:tcp|udp)|ECONNREFUSED|connection refused"
)


def wants_network(output: str) -> bool:
    return bool(_NO_NETWORK.search(output))


def marked_question(reply: str) -> str:
    """With what the agent said before it, which the question may rest on."""
    asked = _MARKED_QUESTION.split(reply)[1:]
    is_meant = any(re.search("[?？]", text) or not _NO_QUESTION.match(text.partition("\n")[0]) for text in asked)
    return _MARKED_QUESTION.sub("", reply).strip() if is_meant else ""


def closing_question(reply: str) -> str:
    """A reply that ends in a question, or in its options, or in a plea for the answer."""
    lines = [line for line in reply.strip().splitlines() if line.strip()]
    while lines and "?" not in lines[-1] and (_OPTION.match(lines[-1]) or _WAITING.search(lines[-1])):
        if _WAITING.search(lines.pop()) and "?" not in reply:
            return reply.strip() if re.search(r"(?i)\b(which|whether|clarify|specify)\b", reply) else ""
    return reply.strip() if lines and re.search(r"[?？][*_`)\"]*(\s|$)", lines[-1]) else ""


def is_about_mending(task: str, failure: str) -> bool:
    """Whether the task is to turn a red base green: it says so, or it names a test that fails there."""
    failed = {
        name for line in failure.splitlines() if _FAILURE_LINE.search(line) for name in _FAILED_TEST.findall(line)
    }
    clauses = (" ".join(clause.split()) for clause in _CLAUSE_END.split(task))
    return any(map(_asks_to_mend, clauses)) or bool(failed & set(_FAILED_TEST.findall(task)))


def _asks_to_mend(clause: str) -> bool:
    """Not "email them when the address check fails", nor "show failed builds"."""
    clause = clause[: found.end()] if (found := _CONDITION.search(clause)) else clause

    def is_ours(found: re.Match[str]) -> bool:
        return bool(_SURELY_OURS.match(found["what"]) or _QUALIFIER.search(clause[: found.start("what")]))

    red_ones = (found for found in _RED_ONES.finditer(clause) if _ABOUT_MENDING.search(clause[: found.start()]))
    return bool(_MEND.search(clause)) or any(
        map(is_ours, (*_IS_RED.finditer(clause), *_MAKE_PASS.finditer(clause), *red_ones))
    )
