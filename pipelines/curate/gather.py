"""What is worth a judge's time: what the person typed, and the few places where the agent met a trap and got out."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from curator.judge.remarks import Kind, Remark, remark_id
from curator.language import commands
from curator.language.pasting import GAP, own_words, without_code
from curator.language.text import head_and_tail
from curator.model import Speaker
from curator.model.turns import EDIT, SHELL, Excerpt, Turn

# Nine in ten things worth keeping stand in a message of under 1,200 characters. Of a longer one, both ends are read.
LONGEST_REMARK = 4000
# Enough for a list of options.
_LEAD = 1500
# A fix that takes more steps than this is a piece of work, not a trap.
_FIX_WINDOW = 14
# For one excerpt, so that the agent's stream stays small beside the person's.
_MOST_FIXES = 3
_EXPLANATION = 600
# An agent ends nearly every exchange with a report. One that names no cause is not worth a judge's time.
_NAMES_A_CAUSE = re.compile(
    r"root cause|(?:the|real|actual|underlying) (?:cause|culprit)|caused by|turn(?:s|ed) out|found it\b"
    r"|(?:real|actual|underlying) (?:problem|issue|bug)|the (?:problem|trap|catch|gotcha) (?:is|was)|that explains"
    r"|(?:happens|happened|fails|failed|it's) because"
)


def gather(excerpt: Excerpt) -> list[Remark]:
    """From the new turns, in order."""
    found = [*_statements(excerpt), *islice(_fixes(excerpt), _MOST_FIXES), *_causes(excerpt)]
    return sorted(found, key=lambda remark: remark.turn.at)


def _remark(excerpt: Excerpt, kind: Kind, turn: Turn) -> Remark:
    return Remark(remark_id(turn.id, kind), kind, turn, excerpt.project, excerpt.source, excerpt.origin)


def _statements(excerpt: Excerpt) -> Iterator[Remark]:
    reply, follows = "", ""
    actions: dict[str, Turn] = {}
    for i, turn in enumerate(excerpt.turns):
        if turn.speaker is Speaker.ASSISTANT:
            reply = turn.text
        elif turn.tool == EDIT or (turn.tool == SHELL and not commands.only_looks(turn.target)):
            actions[turn.tool] = turn
        if turn.speaker is not Speaker.PERSON:
            continue
        if i >= excerpt.start and (words := own_words(turn.text)).replace(GAP, "").strip():
            yield replace(
                _remark(excerpt, Kind.STATEMENT, replace(turn, text=head_and_tail(words, LONGEST_REMARK))),
                lead=reply[-_LEAD:],
                steps=tuple(replace(action, speaker=Speaker.TOOL, text="") for action in actions.values()),
                length=len(turn.text),
                follows=follows,
            )
        reply, follows, actions = "", turn.id, {}


def _fixes(excerpt: Excerpt) -> Iterator[Remark]:
    """Each first failure of a job, with the run of it that then passed and what the agent said of it."""
    turns, settled = excerpt.turns, set[int]()
    for i, failure in enumerate(turns):
        if not (failure.failed and failure.tool == SHELL):
            continue
        passed = next((j for j in range(i + 1, min(i + _FIX_WINDOW, len(turns))) if _passes(turns[j], failure)), 0)
        if passed < max(1, excerpt.start) or passed in settled:
            continue
        settled.add(passed)
        end = passed + 1 + any(turn.speaker is Speaker.ASSISTANT for turn in turns[passed + 1 : passed + 2])
        steps = tuple(replace(t, text=t.text[:_EXPLANATION]) for t in turns[i + 1 : end] if _is_step(t, turns[passed]))
        fix = replace(_remark(excerpt, Kind.FIX, failure), id=remark_id(turns[passed].id, Kind.FIX), steps=steps)
        if (fix.is_of_a_gate or _may_come_back(failure, steps)) and commands.error_line(failure.text):
            yield replace(fix, lead=turns[i - 1].text) if fix.is_of_a_gate and i else fix


def _passes(retry: Turn, failure: Turn) -> bool:
    ran = retry.speaker is Speaker.TOOL and retry.tool == SHELL and not retry.failed
    return ran and commands.same_job(failure.target, retry.target)


def _is_step(turn: Turn, passed: Turn) -> bool:
    if turn.speaker is not Speaker.TOOL:
        return turn.speaker is Speaker.ASSISTANT
    acts = turn.tool == EDIT or (turn.tool == SHELL and not commands.only_looks(turn.target))
    return turn is passed or (acts and not turn.failed)


def _may_come_back(failure: Turn, steps: Sequence[Turn]) -> bool:
    """Not if the same command passed once the code was mended: that is work as usual."""
    ran = {commands.tidy(step.target) for step in steps if step.tool == SHELL}
    edited = [step.target for step in steps if step.tool == EDIT]
    return ran != {commands.tidy(failure.target)} or any(map(commands.is_settings, edited))


def _causes(excerpt: Excerpt) -> Iterator[Remark]:
    """The last explanation of an exchange in which the agent looked into something. An earlier one is a first guess."""
    asked, looked = "", False
    found: Remark | None = None
    for i, turn in enumerate(excerpt.turns):
        if turn.speaker is Speaker.PERSON:
            if found and i >= excerpt.start:
                yield found
            asked, looked, found = turn.text[:300], False, None
        elif turn.speaker is Speaker.TOOL:
            looked = True
        elif looked and (explanation := _explanation(turn.text)):
            found = replace(_remark(excerpt, Kind.CAUSE, replace(turn, text=explanation)), lead=asked)
    if found and excerpt.turns[-1].speaker is Speaker.ASSISTANT:
        yield found


def _explanation(reply: str) -> str:
    if not _NAMES_A_CAUSE.search(reply.lower()):
        return ""
    text = without_code(reply)
    if not (cue := _NAMES_A_CAUSE.search(text.lower())):
        return ""
    start = max(text.rfind(mark, 0, cue.start()) for mark in ("\n", ". ", "! ")) + 1
    return text[start : start + _EXPLANATION].strip()
