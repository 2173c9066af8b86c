"""Memories from a proposal that the person accepted, or an option that they picked."""

import re
from collections.abc import Sequence

from curator.judge import gate
from curator.judge.local.draft import Draft, compose
from curator.judge.local.statements import without_filler
from curator.language import cues
from curator.language.sentences import plain, prose
from curator.language.terms import content_terms
from curator.language.vocabulary import rivals_of, specific
from curator.model import Category, Speaker
from curator.text import shorten
from curator.turns import QUESTION, Turn

_OPTION = re.compile(r"^[#*\s-]{0,6}(?:option\s+)?\(?([1-5a-d])[.):]\**\s+(.+)$", re.I | re.M)
_BULLET = re.compile(r"^[-*•]\s+(.+)$", re.M)
_ORDINALS = {"first": 0, "former": 0, "second": 1, "latter": -1, "third": 2, "fourth": 3, "last": -1}
_PICK = re.compile(
    rf"\b(?:the )?({'|'.join(_ORDINALS)})\b(?: one| option| approach|(?=\W*$|[,.]))|(?:\b(?:option|number|with|do)\s+|#|^\W*)([1-5a-d])(?:\W*$|[,.:]| (?:then|please|it is|is|sounds))",
    re.I,
)
_OTHER = re.compile(r"\bthe other (?:one|option|way)\b", re.I)
_ADVICE = re.compile(
    r"\b(?:i(?:'d| would)(?: (?:recommend|suggest|say|probably|rather))?|i (?:recommend|suggest|propose|lean towards?)"
    r"|my (?:recommendation|suggestion|pick|vote|proposal)(?: is| would be|:)|we (?:could|should)|(?:shall|should) (?:we|i)|how about|what about"
    r"|(?:do you )?want me to|would you like (?:me )?to|(?:proposal|suggestion|recommendation):|one option is)\s+(?:that )?(?:we |to |you )?(?!need|like|have|we )",
    re.I,
)
# A decision settles how something is done. Running, fixing and committing are errands, whoever proposed them.
_SETTLES = re.compile(
    r"\b(?:us(?:e|ing)|switch(?:ing)?|go(?:ing)? with|stor(?:e|ing)|adopt\w*|keep(?:ing)?|standardi[sz]\w+|pin(?:ning)?|migrat\w+|stick\w*"
    r"|version(?:ing)?|represent\w*|model(?:ling)?|treat\w*|prefix\w*|rout(?:e|ing)|serv(?:e|ing)|host\w*|cach(?:e|ing)|pick|choose|requir\w+"
    r"|convention|policy|every|all|always|never|instead of|rather than|from now on|going forward)\b",
    re.I,
)
_ERRAND = re.compile(
    r"^(?:also |now |just )?(?:run|re-?run|commit|push|fix|proceed|continue|go ahead|start|look|check|open|show|apply|update|write|add (?:a )?test|keep going|explain|delete|remove|clean|rename)",
    re.I,
)
_DESIGN = re.compile(
    r"\b(?:which|what) (?:\w+ ){0,2}(?:library|framework|database|approach|strategy|tool|format|provider|convention|manager|runner|style|scheme)"
    r"|\b(?:how|where) (?:should|do|would) |\bshould (?:we|i) use\b|\boptions\b|\bor\b|\b(?:best|simplest|right) way\b|\bsolution\b|\bwe need\b|\bwhat should we\b",
    re.I,
)
_DOUBT = re.compile(
    r"\b(?:not now|later|think about|hold off|not (?:sure|convinced|yet)|no thanks|let me|park|leave it|but (?:not|no|first|don't))\b",
    re.I,
)
_BECAUSE = re.compile(r"(?:[,.;]|\s[-–—]|\bbecause)\s+(.{15,})", re.S)


def draft(turns: Sequence[Turn], offer: int, index: int) -> Draft | None:
    reply, proposal = turns[index], turns[offer].text
    words = gate.said(reply)
    if not words or cues.is_question(words[0]) or _DOUBT.search(" ".join(words[:2])) or cues.is_not_meant(words[0]):
        return None
    asked = gate.previous(turns, offer, Speaker.PERSON)
    question = _question(turns[asked]) if asked is not None else ""
    if reply.tool == QUESTION:
        chosen = _answered(proposal, reply.text)
        question = ""
    else:
        chosen = _chosen(proposal, words[0], question)
    if not chosen:
        return None
    reason = _BECAUSE.search(". ".join(words[:2])) if reply.tool != QUESTION else None
    because = without_filler(reason[1]) if reason and not gate.ACCEPTANCE.match(reason[1]) else ""
    if cues.SOFT["task"].match(because) or cues.is_not_meant(because) or len(specific(content_terms(because))) < 1:
        because = ""
    explained = len(specific(content_terms(question)) & content_terms(chosen)) >= 2 or not question
    text = compose(f"Decided: {chosen}", "" if explained else f"The question was: {shorten(question, 140)}", because)
    changes = cues.is_change(chosen)
    return Draft(text, words[0], index, Category.DECISION, 0.7, "a proposal that the person accepted", changes=changes)


def _answered(question: str, answer: str) -> str:
    lasting = _DESIGN.search(question) or any(rivals_of(term) for term in content_terms(answer))
    if not lasting or re.match(r"yes|no\b|also|both", answer, re.I):
        return ""
    answer = re.sub(r"^option \w: | \(recommended\)", "", answer, flags=re.I)
    return f"{answer.rstrip('.')} ({plain(question).rstrip('?')}?)"


def _chosen(proposal: str, reply: str, question: str) -> str:
    options = _options(proposal)
    advice = next(filter(None, (_advice(sentence) for sentence in reversed(prose(proposal)))), "")
    picked = _picked(options, reply, advice)
    if picked is None:
        refused = re.match(r"\W*(?:no|nah|nope)\b", reply, re.I)
        named = specific(content_terms(re.sub(r"[,.;].*", "", gate.ACCEPTANCE.sub("", reply))))
        agreed = gate.ACCEPTANCE.match(reply) and not refused
        same_thing = not any(rivals_of(term) & content_terms(advice) for term in named - content_terms(advice))
        lasting = _SETTLES.search(advice) or (_DESIGN.search(question) and len(specific(content_terms(advice))) > 1)
        settled = agreed and same_thing and lasting and len(specific(content_terms(advice))) > 1
        return advice if settled and not _ERRAND.match(advice) else ""
    if _ERRAND.match(picked) and not _DESIGN.search(question):
        return ""
    if not (_DESIGN.search(question) or _SETTLES.search(f"{picked} {advice}")):
        return ""
    if advice and _closest(options, advice) == picked:
        says_which = len(specific(content_terms(_title(picked)) - content_terms(advice))) < 1 or "(" in _title(picked)
        return shorten(advice, 160) if says_which else f"{shorten(advice, 160)} ({_title(picked)})"
    return shorten(picked, 200)


def _options(proposal: str) -> list[str]:
    listed = [found[2] for found in _OPTION.finditer(proposal)] or _BULLET.findall(proposal)
    if len(listed) >= 2:
        return [plain(option) for option in listed]
    for sentence in prose(proposal):
        if pair := re.search(
            r"(?:\beither|\bcould|\bcan|:|should (?:we|i))\s+(.{4,}?),? or (?:we (?:could|can) )?(.{4,})",
            sentence,
            re.I,
        ):
            return [plain(pair[1]), plain(pair[2]).rstrip("?")]
    return []


def _picked(options: list[str], reply: str, advice: str) -> str | None:
    if not options:
        return None
    if found := _PICK.search(reply):
        mark = (found[1] or found[2]).lower()
        place = _ORDINALS[mark] if found[1] else int(mark) - 1 if mark.isdigit() else ord(mark) - ord("a")
        return options[place] if place < len(options) else None
    if _OTHER.search(reply) and len(options) == 2:
        return options[0] if _closest(options, advice) == options[1] else options[1]
    if gate.ACCEPTANCE.match(reply) or len(reply.split()) <= 3:
        return _closest([_title(option) for option in options], re.split(r"\b(?:not|over|than)\b", reply)[0], options)
    return None


def _closest(options: list[str], text: str, whole: list[str] | None = None) -> str | None:
    """The one option that has the most in common with the text."""
    overlaps = [len(specific(content_terms(option)) & content_terms(text)) for option in options]
    best = max(overlaps)
    return (whole or options)[overlaps.index(best)] if best and overlaps.count(best) == 1 else None


def _title(option: str) -> str:
    return re.split(r": | [-–—] |\. ", option)[0]


def _advice(sentence: str) -> str:
    sentence = plain(sentence).replace("’", "'")
    found = _ADVICE.search(sentence)
    advice = sentence[found.end() :].rstrip("?.:") if found else ""
    return advice if specific(content_terms(advice)) else ""


def _question(turn: Turn) -> str:
    """What the person wanted to settle: the fullest of their last sentences."""
    words = [without_filler(sentence) for sentence in gate.said(turn)[-3:]]
    fullest = max(words, key=lambda sentence: len(specific(content_terms(sentence))), default="")
    return fullest if _DESIGN.search(fullest) or fullest == (words or [""])[-1] else f"{fullest} {words[-1]}"
