"""The free first look at an excerpt: where might it teach something? It errs towards yes."""

import re
from collections.abc import Iterator, Sequence

from curator.judge.classifier import classify
from curator.judge.judge import Cue, Signal
from curator.language import commands, cues
from curator.language.sentences import bare, own_words, prose, sentences
from curator.model import Speaker
from curator.text import digest
from curator.turns import QUESTION, SHELL, Excerpt, Turn

# In cross-validation 99% of the sentences worth keeping score above this.
GATE_ODDS = -3.0
# A fix that takes more steps than this is a piece of work, not a trap.
FIX_WINDOW = 14
# Sentences of one message that are looked at. More than this is a document, not something typed.
MOST_SENTENCES = 60

ACCEPTANCE = re.compile(
    r"^\W*(?:(?:ok(?:ay)?|hm+|oh|ah|right|fine|alright|well|no|nah|actually)\W+)*(?:yes|yeah|yep|yup|sure|ok(?:ay)?|agreed?|deal|sold"
    r"|fine|(?:that |this )?(?:sounds|looks|seems) (?:good|right|great|fine|sensible|reasonable)|makes sense|good (?:idea|call|plan|point)"
    r"|works for me|that works|go (?:ahead|for|with)|do (?:it|that|the)|let'?s (?:do|go|use|take|try)|perfect|great|lgtm|approved|fair"
    r"|i (?:like|agree|prefer)|i'(?:ll|d) (?:take|go)|we'll (?:go|do|take)|\+1|👍|option|number|the (?:first|second|third|last|latter|former|other)"
    r"|(?:first|second|third|last) (?:one|option)|[1-4abc]\W*$|[1-4bc][,.]|[\w.-]+(?: [\w.-]+)?,? (?:it is|then|please)\b|ja|sí|oui|好|はい)(?![a-z])",
    re.I,
)
PROPOSAL = re.compile(
    r"\b(?:i(?:'d| would)(?! (?:need|like|have))|i (?:recommend|suggest|propose|lean)|my (?:recommendation|suggestion|pick|vote|proposal)"
    r"|we (?:could|should|can)|(?:shall|should) (?:we|i)|how about|what about|want me to|would you (?:like|prefer|rather)|recommended"
    r"|(?:best|better|simplest|safer|cleanest) (?:option|choice|fit|approach|way|bet)|options?|alternativ\w+|either|two ways|proposal|suggestion)\b"
    r"|^\s*(?:\d[.)]|\W{0,3}[A-C][.):])\s",
    re.I | re.M,
)
CAUSE = re.compile(
    r"\b(?:root cause|(?:the|real|actual|underlying) (?:cause|culprit|reason)|caused by|turn(?:s|ed) out|(?:real|actual|underlying) (?:problem|issue|bug)"
    r"|(?:the (?:problem|issue|bug|trap|catch|gotcha) (?:is|was))|found (?:it|the)|that explains|(?:happens?|happened|fails?|failed|was|is|it's) because"
    r"|(?:comes|came|stems) from|(?:which|that|this)(?: is|'s) why|due to)\b",
    re.I,
)
_CAUSE_WORDS = (
    " why",
    "due to",
    "cause",
    "culprit",
    "reason",
    "s out",
    "ed out",
    "problem",
    "issue",
    "bug",
    "ound it",
    "ound the",
    "explains",
    "s from",
    "came from",
    "catch",
    "trap",
    "gotcha",
)
_CAUSE_IN_LOWER_CASE = re.compile(CAUSE.pattern)


def signals(excerpt: Excerpt) -> list[Signal]:
    """Those of the new turns, in order."""
    turns = excerpt.turns
    found: list[Signal] = []
    for i in range(excerpt.start, len(turns)):
        turn = turns[i]
        if turn.speaker is Speaker.PERSON:
            found += _heard(turns, i)
            if i == excerpt.start > 0 and turns[i - 1].speaker is not Speaker.PERSON:
                found += _explained(turns, i - 1)
        else:
            found += _explained(turns, i)
    found += [_fixed(turns, failed, passed) for failed, passed in retries(turns) if passed >= excerpt.start]
    return sorted(found, key=lambda signal: signal.turns[-1])


def said(turn: Turn) -> list[str]:
    return sentences(own_words(turn.text))[:MOST_SENTENCES]


def may_last(sentence: str) -> bool:
    if cues.is_explicit(sentence) or cues.is_retraction(sentence) or cues.STANDING_FOREIGN.search(sentence):
        return True
    return len(sentence) > 8 and not cues.is_question(sentence) and classify(bare(sentence))[0] > GATE_ODDS


def answers_an_offer(turns: Sequence[Turn], i: int) -> bool:
    if not i or turns[i - 1].speaker is not Speaker.ASSISTANT:
        return False
    reply = turns[i].text
    short = len(reply) < 60 or ACCEPTANCE.match(reply[:200])
    return turns[i].tool == QUESTION or bool(short and PROPOSAL.search(turns[i - 1].text[-2000:]))


def previous(turns: Sequence[Turn], index: int, speaker: Speaker) -> int | None:
    return next((i for i in range(index - 1, -1, -1) if turns[i].speaker is speaker), None)


def _heard(turns: Sequence[Turn], i: int) -> Iterator[Signal]:
    turn = turns[i]
    words = said(turn)
    if not words:
        return
    if answers_an_offer(turns, i):
        yield Signal(digest(turn.id, Cue.CHOICE), Cue.CHOICE, (i - 1, i), (turns[i - 1].text[-600:], words[0]))
    corrected = turn.tool not in ("", QUESTION) or cues.PROTEST.match(words[0])
    # The classifier knows English only, so a sentence in another language is left to the judge.
    topics = [s for s in words if corrected or may_last(s) or not cues.is_english(s)]
    if topics:
        certain = any(cues.is_explicit(s) and not cues.is_question(s) for s in topics)
        yield Signal(digest(turn.id, Cue.STATEMENT), Cue.STATEMENT, (i,), tuple(topics[:12]), certain)


def _explained(turns: Sequence[Turn], i: int) -> Iterator[Signal]:
    """An explanation counts once the assistant has finished, so that a first guess is not taken for the cause."""
    if i + 1 < len(turns) and turns[i + 1].speaker is not Speaker.PERSON:
        return
    if i + 1 == len(turns) and turns[i].speaker is Speaker.TOOL:
        return
    asked = previous(turns, i, Speaker.PERSON)
    for j in range(i, asked if asked is not None else -1, -1):
        text = turns[j].text
        if (
            turns[j].speaker is Speaker.ASSISTANT
            and any(w in text for w in _CAUSE_WORDS)
            and _CAUSE_IN_LOWER_CASE.search(text.lower())
        ):
            if topics := tuple(s for s in prose(text) if CAUSE.search(s))[:3]:
                yield Signal(digest(turns[j].id, Cue.CAUSE), Cue.CAUSE, (j, i), topics)
            return


def _fixed(turns: Sequence[Turn], failed: int, passed: int) -> Signal:
    topic = f"{turns[failed].target[:200]} {commands.error_line(turns[failed].text)[:200]}"
    return Signal(digest(turns[passed].id, Cue.FIX), Cue.FIX, (failed, passed), (topic,))


def retries(turns: Sequence[Turn]) -> Iterator[tuple[int, int]]:
    """Each first failure of a job, with the run of it that then passed."""
    settled: set[int] = set()
    for i, failure in enumerate(turns):
        if not (failure.failed and failure.tool == SHELL) or commands.only_looks(failure.target):
            continue
        for j in range(i + 1, min(i + FIX_WINDOW, len(turns))):
            retry = turns[j]
            passed = retry.speaker is Speaker.TOOL and retry.tool == SHELL and not retry.failed
            if passed and commands.same_job(failure.target, retry.target):
                if j not in settled:
                    settled.add(j)
                    yield i, j
                break
