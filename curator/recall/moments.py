"""The memories for one command or one error. They are matched by their words, so no model or index is needed."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set

from curator.language import commands
from curator.language.parsing import claim
from curator.language.patterns import fitting
from curator.language.shell import Call
from curator.language.terms import content_terms, terms
from curator.language.text import digest
from curator.language.vocabulary import rivals_of
from curator.model import Category, Memory
from curator.recall.standing import is_a_habit

MOST = 3
_MOST_WEIGHED = 300
MOST_CALLS = 12
# Paths, ports and counts differ from one time to the next.
_SHARE_OF_THE_ERROR = 0.8
_INSTRUCTS = re.compile(r"\b(?:never|not|no|avoid|instead|before|first|must|always|only|stop)\b|n't\b", re.I)
_A_FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]+")
_ERROR_NAME = re.compile(r"\b(?:[A-Z]\w+[a-z](?:Error|Exception)|E[A-Z]{6,}|ERR_[A-Z_]+|[A-Z]{1,3}\d{4})\b")
_ANY_PROGRAMS_ERRORS = re.compile(
    r"(?:Type|Value|Key|Index|Name|Attribute|Assertion|Runtime|Syntax|Import|Reference)Error"
)


def ruling(memories: Sequence[Memory], calls: Sequence[Call]) -> Memory | None:
    """The rule that blocks one of them, or else one that asks first."""
    rules = (m for m in memories if m.rule and (m.blocks or m.asks) and fitting(m.command, calls))
    return min(rules, key=lambda rule: (not rule.blocks, rule.id), default=None)


def before_command(memories: Sequence[Memory], calls: Sequence[Call], warned: Set[str]) -> dict[str, Memory]:
    """By the key of each warning. A memory is given once for each different command, whatever its messages say."""
    found = [(m, call) for m in memories if m.rule and m.command for call in fitting(m.command, calls)[:1]]
    memories = [memory for memory in memories if not (memory.rule and memory.command)]
    command = " ".join(word for call in calls for word in (*call.settings, *call.words))
    for call in calls[:MOST_CALLS]:
        words = list(call.words)
        if not (job := commands.program(words)):
            continue
        git_verb = job[1:2] if call.program == "git" else []
        for clue in {job[0].lower(), call.program, *rivals_of(call.program), *git_verb}:
            named = [memory for memory in memories if clue in memory.text or clue == memory.command]
            found += [(memory, call) for memory in named[-_MOST_WEIGHED:] if _is_about(memory, words, job, command)]
    keys: dict[str, list[str]] = defaultdict(list)
    for memory, call in found:
        keys[memory.id] += [word for word in (*call.settings, *call.words) if len(word.split()) == 1]
    best = sorted({m.id: m for m, _ in found}.values(), key=lambda m: (m.secondhand, -m.importance, m.id))[:MOST]
    return {key: memory for memory in best if (key := digest(memory.id, *sorted(set(keys[memory.id])))) not in warned}


def forbids_a_flag(text: str) -> bool:
    return bool(_A_FLAG.search(text) or "force" in text.lower()) and claim(text).forbids


def after_failure(memories: Sequence[Memory], output: str) -> list[Memory]:
    seen = content_terms(output)
    names = {name for name in _ERROR_NAME.findall(output) if not _ANY_PROGRAMS_ERRORS.fullmatch(name)}
    line = {term for term in content_terms(commands.error_line(output)) if not term.isdigit()}
    found = []
    for memory in memories:
        if memory.error:
            if _mostly_in({term for term in content_terms(memory.error) if not term.isdigit()}, seen):
                found.append(memory)
        elif any(name in memory.text for name in names) or (
            memory.category is Category.CASE and len(line) > 2 and _mostly_in(line, content_terms(memory.text))
        ):
            found.append(memory)
    return sorted(found, key=lambda memory: (not memory.secondhand, memory.last_said), reverse=True)[:MOST]


def _mostly_in(wanted: set[str], held: set[str] | frozenset[str]) -> bool:
    return len(wanted) > 1 and len(wanted & held) >= _SHARE_OF_THE_ERROR * len(wanted)


def _is_about(memory: Memory, words: list[str], job: list[str], command: str) -> bool:
    text, first = memory.text.lower(), words[0].rpartition("/")[2]
    if memory.category is Category.CASE:
        # Only a cure that is part of the command can be applied beforehand, and only if it is not there yet.
        is_the_job = memory.command == " ".join(job[:2])
        lacks_the_cure = not set(memory.remedy.split()) <= set(command.split()) or job[0] not in memory.remedy
        return bool(memory.remedy) and is_the_job and lacks_the_cure
    said = claim(memory.text)
    if (name := "".join(terms(first))) in said.displaced or (
        name not in said.affirmed
        and not said.forbids
        and rivals_of(name) & said.affirmed
        and memory.category is not Category.EVENT
    ):
        return True
    flags = set(_A_FLAG.findall(text))
    if memory.command and job[: len(memory.command.split())] == memory.command.split():
        return True
    if not _INSTRUCTS.search(text):
        return False
    if first == "git" and job[1:2] in (["commit"], ["push"], ["merge"], ["rebase"]) and job[1] in text:
        if is_a_habit(memory) and job[1] in ("commit", "push") and not said.forbids:
            return False  # It comes once, at its moment.
        forced = "force" in text or bool(flags)
        return not forced or any(word in flags or word == "-f" or ("force" in word and not flags) for word in words)
    named = re.search(
        rf"(?:never|not|n't|avoid|stop|before)(?: \w+){{0,2}} `?{re.escape(' '.join(job[:2]).lower())}\b", text
    )
    alone = re.search(
        rf"(?:never|not|n't|avoid|stop)(?: (?:run|use|call)\w*)? `?{re.escape(job[0].lower())}(?=[`.,;]|$"
        r"| directly| here)",
        text,
    )
    return bool(named or alone)
