"""What a task, a gate's output or an agent's last words mean for the run. All pure."""

import re

_MARKED_QUESTION = re.compile(r"^[ \t>#*_]*QUESTIONS?[*_]*:[*_]*\s*(?=\S)(?!(?i:none|n/a)\b)", re.M)
_OPTION = re.compile(r"\s*(?:[-*•]|\(?\w[.)])\s")
_WAITING = re.compile(r"(?i)\b(let me know|tell me|once (you|I know)|please (confirm|clarify|specify|advise|reply))\b")
_CHECKS = r"(?:tests?|test suite|specs?|suite|ci|builds?|gate|checks?|pipeline|lint(?:er|ing)?|main|master|trunk|base)"
_RED = r"(?:fail(?:s|ed|ing|ures?)?|red|broken?|breaks|flaky|crash(?:es|ing)?|(?:not|n't|no longer) pass(?:es|ing)?)"
_MENDING = re.compile(
    rf"""\b{_CHECKS}\b`?(?:\s(?:is|are|was|has|have|been|keeps?|still|now|currently|all|do|does|job|branch|run|went
        |(?:on|in|for)\s\S+))*\s?{_RED}\b(?!\s(?:if|when|unless|without|before)\b)
    | (?<!\ba\s)(?<!\badd\s)(?<!\bwrite\s)\b(?:failing|failed|red|broken|flaky)\s(?:\w+\s)?{_CHECKS}\b
    | \b(?:fix|repair|unbreak|mend)\s(?:(?:the|our|a|all|unit|failing|broken|red)\s)*`?(?:make\s)?{_CHECKS}\b
        (?=`|\s?[.,:;!(]|$|\s(?:on|in|for|that|which|so|and|after)\b)
    | \b(?:make|get|turn)\s(?!sure)(?:\S+\s){{0,2}}{_CHECKS}`?\s(?:to\s)?(?:pass|passing|green)\b""",
    re.I | re.X,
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
    return _MARKED_QUESTION.sub("", reply).strip() if _MARKED_QUESTION.search(reply) else ""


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
    return bool(_MENDING.search(" ".join(task.split())) or failed & set(_FAILED_TEST.findall(task)))
