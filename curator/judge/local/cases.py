"""Memories from trouble: a command that failed and what made it pass, and the cause behind a reported fault."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from curator.judge import gate
from curator.judge.local.draft import Draft, compose
from curator.judge.local.statements import without_filler
from curator.language import commands, cues
from curator.language.sentences import plain, prose
from curator.language.terms import content_terms
from curator.language.vocabulary import specific
from curator.model import Category, Speaker
from curator.text import shorten
from curator.turns import EDIT, SHELL, Turn

# The code under work was wrong, or the command was mistyped. Neither will happen the same way again.
_NO_LESSON = re.compile(
    r"assert|\bexpect(?:ed)?\b.*\b(?:to|but|got|received)\b|SyntaxError|NameError|IndentationError|is not defined|did you mean|most similar"
    r"|is not a \w+ command|unknown (?:command|subcommand|option|flag)|unrecognized (?:argument|option)|missing script|no rule to make|^usage:"
    r"|file or directory not found|no tests (?:ran|found)|can't open file|pathspec|nothing to commit|no upstream|non-fast-forward|fetch first"
    r"|merge conflict|would reformat|\.\w+:\d+:\d+:? (?:[A-Z]+\d+|error)|error TS\d+|error\[E\d+|^[A-Z]{1,4}\d{3} |unused (?:import|variable)",
    re.I | re.M,
)
_TRANSIENT = re.compile(r"\b(?:50[234]|temporar\w+|try again|rate limit|ECONNRESET|EAI_AGAIN|ETIMEDOUT)\b", re.I)
_SETTINGS = re.compile(
    r"(?:\.(?:toml|ya?ml|json|ini|cfg|conf|env|gradle|kts|properties|xml|lock|plist|mod|tf)|config\.\w+|rc|Dockerfile|Makefile|Gemfile|Podfile"
    r"|conftest\.py|settings\.py|requirements\S*\.txt|/?\.env\S*)$"
)
_LESSON = re.compile(
    r"\b(?:needs?|needed|requires?|required|must|ha(?:s|ve) to|only works?|doesn't (?:support|work)|because|unless|otherwise|stale|incompatible"
    r"|whenever|every time|the fix|fixed by|caused?|pinn(?:ed|ing)|silently)\b",
    re.I,
)
_LASTING = re.compile(
    r"\b(?:whenever|every time|any time|always|known (?:issue|bug)|gotcha|silently|incompatible|only works|doesn't support|by default)\b",
    re.I,
)
_SLIP = re.compile(
    r"\b(?:typo|misspel\w+|my (?:mistake|bad|edit|change|earlier)|i (?:forgot|missed|introduced|accidentally|just (?:added|made))|missing (?:import|comma|bracket|semicolon)|wrong (?:directory|folder|path))",
    re.I,
)
_GUESS = re.compile(
    r"\b(?:guess|suspect|might|may be|maybe|probably|possibl\w+|perhaps|could be|likely|i think|let me|not sure|haven't|to find)\b",
    re.I,
)
_NAMED_CAUSE = re.compile(
    r"root cause|(?:real|actual|underlying) \w+|culprit|caused by|turn(?:s|ed) out|the cause|found it", re.I
)
_TROUBLE = re.compile(
    r"\b(?:why|bug|broke\w*|fail\w*|crash\w*|flak\w+|slow|wrong|leak\w*|hang\w*|twice|duplicate\w*|missing|errors?|5\d\d\w?|sometimes|random\w*"
    r"|intermittent\w*|keeps?|stuck|timeouts?|timing out|times out|off by|disappear\w*|losing|lost|figure out|investigate|debug|find (?:it|out)|track)\b|n't\b",
    re.I,
)
_REMEDY = re.compile(
    r"\b(?:the fix|to fix|fix(?:ed)?(?: it| this)? (?:is|was|by)|fix:|solution|i(?:'ve)? (?:changed|added|renamed|moved|switched|set|replaced|made)|now)\b",
    re.I,
)
_REFUTED = re.compile(r"^\W*(?:no\b|nope|still|that's not|that wasn't|didn't|doesn't|wrong|same (?:error|thing))", re.I)


def fix(turns: Sequence[Turn], failed: int, passed: int) -> Draft | None:
    failure, success = turns[failed], turns[passed]
    before, after = commands.tidy(failure.target), commands.tidy(success.target)
    error = commands.error_line(failure.text)
    between = turns[failed + 1 : passed]
    explanation = _explanation(turns, failed, passed)
    scripted = "\n" in failure.target.strip() or re.search(r"<<|\s-[ce] ['\"]", before)
    if not error or scripted or _NO_LESSON.search(failure.text) or _is_slip(before, after, failure.text):
        return None
    if any(_SLIP.search(turn.text) for turn in turns[failed : passed + 2] if turn.speaker is Speaker.ASSISTANT):
        return None

    ran = [t for t in between if t.tool == SHELL and not t.failed and not commands.only_looks(t.target)]
    ran = [t for t in ran if not commands.same_job(failure.target, t.target)]
    edited = [t.target.removeprefix(t.cwd + "/") for t in between if t.tool == EDIT and not t.failed]
    settings = [path for path in edited if _SETTINGS.search(path)]
    if _added(before, after) and (not edited or explanation):
        remedy = f"it works as `{shorten(after, 130)}`"
    elif ran and (not edited or settings or explanation) and not _TRANSIENT.search(error):
        remedy = "it passes after " + " and ".join(f"`{shorten(commands.tidy(t.target), 80)}`" for t in ran[-2:])
    elif explanation and (settings or (edited and _LASTING.search(explanation))):
        remedy = f"the fix was in {(settings or edited)[-1]}"
    else:
        return None
    text = compose(f"When `{shorten(before, 70)}` fails with “{shorten(error, 110)}”, {remedy}", explanation)
    job = " ".join(commands.program(commands.steps(before)[-1])[:2])
    quote = error[:300]
    return Draft(text, quote, failed, Category.CASE, 0.6, "a failed command and its fix", command=job, error=quote)


def cause(turns: Sequence[Turn], index: int, last: int) -> Draft | None:
    asked = gate.previous(turns, index, Speaker.PERSON)
    if asked is None:
        return None
    symptom = next((s for s in gate.said(turns[asked]) if _TROUBLE.search(s)), "")
    words = prose(turns[index].text)
    place = max(
        range(len(words)), key=lambda i: (bool(_NAMED_CAUSE.search(words[i])), bool(gate.CAUSE.search(words[i])), -i)
    )
    while place + 1 < len(words) and len(specific(content_terms(gate.CAUSE.sub("", words[place])))) < 3:
        place += 1  # "Found it." The cause follows.
    sentence = words[place]
    work = turns[asked : last + 1]
    reply = turns[last + 1].text if last + 1 < len(turns) else ""
    named = bool(_NAMED_CAUSE.search(turns[index].text))
    changed = any(turn.tool == EDIT or (turn.tool == SHELL and not commands.only_looks(turn.target)) for turn in work)
    looked = sum(turn.speaker is Speaker.TOOL for turn in work)
    checked = changed and (looked > 1 or bool(reply))
    # Without "the root cause" or the like, it is most often the agent mending its own last edit.
    fresh_work = any(turn.tool == EDIT for turn in turns[:asked])
    if not ((named and looked and (symptom or changed)) or (symptom and checked and not fresh_work)):
        return None
    if (
        _GUESS.search(sentence)
        or _SLIP.search(turns[index].text)
        or _REFUTED.match(reply)
        or cues.is_question(sentence)
    ):
        return None
    if len(specific(content_terms(sentence))) < 4 or any(fix(turns, *pair) for pair in _fixes_in(turns, asked, last)):
        return None
    later = words[place + 1 :] + (prose(turns[last].text) if last != index else [])
    remedy = next((s for s in later if _REMEDY.search(s) and len(specific(content_terms(s))) > 1), "")
    follows = words[place + 1] if place + 1 < len(words) and words[place + 1] != remedy else ""
    detail = follows if not _GUESS.search(follows) and not follows.endswith(":") else ""
    symptom = shorten(without_filler(symptom), 100)
    lead = (
        [plain(words[place - 1])]
        if place and re.search(r"\b(?:why|explains)\b", sentence) and not _GUESS.search(words[place - 1])
        else []
    )
    text = compose(*lead, plain(sentence), plain(remedy), plain(detail), symptom and f"Symptom: {symptom}")
    return Draft(text, sentence, index, Category.CASE, 0.6, "the cause of a fault")


def _fixes_in(turns: Sequence[Turn], first: int, last: int) -> list[tuple[int, int]]:
    return [(a, b) for a, b in gate.retries(turns) if first <= a <= last]


def _added(before: str, after: str) -> bool:
    """Whether the retry has something new that could be the cure: a variable, a flag, a wrapper, a first step."""
    new = [word for word in after.split() if word not in before.split()]
    new = [word for word in new if not re.fullmatch(r"-[qvsx]+|--(?:verbose|quiet|tb\S*|no-header)", word)]
    return bool(new) and (
        after.split()[0] != before.split()[0] or any(re.match(r"-|\w+=|&&|\S+[@=]\d", w) for w in new)
    )


def _is_slip(before: str, after: str, output: str) -> bool:
    """One word mistyped, or a path that was simply not there."""
    old = [word for word in before.split() if word not in after.split()]
    new = [word for word in after.split() if word not in before.split()]
    if len(old) == len(new) == 1 and SequenceMatcher(None, old[0], new[0]).ratio() >= 0.75:
        return not (re.search(r"\d", old[0] + new[0]) or new[0].startswith(("./", "pnpm")))
    return bool(re.search(r"no such file or directory", output, re.I)) and any(
        word in output for word in old if "." in word or "/" in word
    )


def _explanation(turns: Sequence[Turn], failed: int, passed: int) -> str:
    """The assistant's best sentence on why it failed, from the failure to just after the fix."""
    about = content_terms(
        " ".join(f"{turn.target} {turn.text[:300] * turn.failed}" for turn in turns[failed : passed + 1])
    )
    told = [
        plain(sentence)
        for turn in turns[failed + 1 : passed + 2]
        if turn.speaker is Speaker.ASSISTANT
        for sentence in prose(turn.text)[:6]
        if _LESSON.search(sentence) and len(sentence) < 240 and not _GUESS.search(sentence)
    ]
    told = [s for s in told if not re.search(r"\b(?:i|we) (?:need|have) to\b", s, re.I) and not s.endswith(":")]
    return max(reversed(told), key=lambda sentence: len(specific(content_terms(sentence)) & about), default="")
