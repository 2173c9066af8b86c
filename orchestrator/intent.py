"""What a maintainer's comment is for, by its words alone."""

import re
from collections.abc import Collection

from curator.language.cues import is_english, is_question
from curator.language.sentences import clauses, sentences
from curator.language.terms import content_terms, terms

_EMOJI = {
    "👍": "good",
    "🎉": "good",
    "🚀": "good",
    "❤": "love",
    "🙏": "thanks",
    "✅": "good",
    "💯": "good",
    "👏": "good",
}
_MENTION = re.compile(r"(?<![\w`])@([\w/-]+)")
_PRAISE = frozenset(
    terms(
        """lgtm sgtm good great nice nicely fine perfect excellent awesome amazing brilliant beautiful cool neat solid
        love lovely happy glad thanks thank thx ty cheers appreciated approved ship shipit merging exactly sense tada
        wonderful fantastic superb sweet reasonable ok okay well works danke merci gracias obrigado"""
    )
)
# A comment with any other word goes to the agent: a needless run costs less than a request that nobody hears.
_SMALL_TALK = _PRAISE | frozenset(
    terms(
        """a all an and as at be been by everything for from here i i'll i've i'd is it it's its me much my now of on
        one overall really so that that's the this these to too us very was we we'll what will with you your just
        again lot many quite pretty super indeed yes yep wow sounds seems looks looking reads makes done job stuff
        catch fix change update patch pr code diff tests tested approach solution implementation refactor cleanup
        addressing handling taking care quick fast turnaround clean clear simple tidy readable wanted expected asked
        had in mind go merge ready locally machine end side later today tomorrow soon shortly after once when
        ci green passes see have has got how idea help helpful explanation explaining"""
    )
)
_VERBS = """accept add adjust allow apply avoid bump cache call cap catch change check clamp clean convert correct
    create default define delete deprecate detect disable display document drop emit enable ensure escape exclude export
    expose extend extract fall filter fix format guard handle hide ignore implement improve include increase introduce
    keep limit log lower make migrate move normalise normalize omit parse pass pin prevent print put raise read reduce
    refactor reject remove rename reorder replace require reset resolve restore retry return revert rewrite round
    sanitise sanitize set show simplify skip sort split stop store strip support swap switch test throw treat trim turn
    update upgrade use validate warn wrap write"""
_LEADS_UP = (
    r"(?:please|pls|just|also|then|so|now|first|simply|(?:can|could|would) (?:you|we)|let'?s|don'?t|do not|never|always"
    r"|(?:i|we)(?:'d| would)(?: like to)?) "
)
_ORDER = re.compile(rf"^(?:{_LEADS_UP})*(?:{'|'.join(_VERBS.split())})\b(?! (?:is|was|looks)\b)", re.I)
_WISH = re.compile(
    r"\b(?:should(?:n't)?|must|ought to|(?:has|have) to|needs?|we want|(?:fix|solution|plan|task|goal) (?:is|would))\b"
    r"|^(?:to ?do|expected|please)\b",
    re.I,
)
_CODE = re.compile(r"`[^`]+`|\w\([^()]*\)|\b[a-z]+_[a-z_]+\b|\b[A-Z]?[a-z]+[A-Z][a-z]\w+|\b[a-z]\w+[./][a-z]\w+")
# A decorator or a route that is the subject of a sentence addresses nobody.
_TO_SOMEONE = re.compile(
    r"\s*(?:(?:cc|ping|fyi|hey|hi)\W+)?@[\w/-]++(?![.(]\w| (?:(?:would|should|could|might|will|is|was|does|has)(?:n't)?"
    r" (?!(?:you|we|it|this|that)\b)|(?:needs|here|instead|works|seems|and)\b(?! @)))",
    re.I,
)
_A_COMMAND = re.compile(r"\s*/(?!byheart)[\w-]+(?: +\S+){0,3}\s*$", re.I | re.M)
_CAN_WAIT = re.compile(
    r"\b(?:nit|optional|non-blocking|follow-?up|later|next time|in (?:the )?future|separate)\b", re.I
)
_POINTS_AT_THE_REPORT = re.compile(
    r"\bit\b|\b(?:this|that)(?=\W*$| (?:one|issue|bug|problem|in|into|to|for|by|before|after|on|at|with|from|up|out|as"
    r"|and|when|once|needs?|should|must|has|is|will|would|\w+ed)\b)",
    re.I,
)
_CONFIRMS = re.compile(r"\b(?:repro\w*|confirm\w*|same|duplicate|thanks?|too)\b", re.I)
# These point at a report, or say what is to become of it, and tell nothing of what is in it.
_TRIAGE = content_terms(
    """fix fixed handle resolve implement address add make change update do work look take check investigate need want
    go ahead get let issue bug problem report reporter reported author described suggested proposed requested says
    above below request feature thing one someone somebody soon asap next release sprint week today priority high
    urgent important definitely probably really think agree agreed sure good easy simple quick quickly enough right
    way properly accordingly regression test more info information details steps example version logs stack trace
    traceback screenshot minimal reproduction reproduce happen before after first time us pr patch byheart bot agent
    share provide attach post send full output triage attention"""
)


def is_friendly(text: str) -> bool:
    """Whether it is praise or thanks, and nothing else."""
    text = re.sub(r"^>.*|:?\+1:?", lambda found: "" if found[0].startswith(">") else " good ", text, flags=re.M)
    text = _MENTION.sub("", "".join(f" {_EMOJI[c]} " if c in _EMOJI else c for c in text))
    said = set(terms(text))
    if not said & _PRAISE or not said <= _SMALL_TALK or "?" in text:
        return False
    return not any(_ORDER.search(clause) or _WISH.search(clause) for clause in _clauses(text))


def mentions(text: str, names: Collection[str]) -> bool:
    return not {name.lower() for name in names}.isdisjoint(name.lower() for name in _MENTION.findall(text))


def is_for_others(text: str, names: Collection[str]) -> bool:
    """Whether it opens by addressing someone who has none of these names, or is another bot's command."""
    return bool(_TO_SOMEONE.match(text) or _A_COMMAND.match(text)) and not mentions(text, names)


def makes_a_request(text: str) -> bool:
    """Outright, and for this pull request."""
    is_polite = bool(re.search(r"\b(?:please|pls|before merging|(?:can|could) you)\b", text, re.I))
    return is_polite and not _CAN_WAIT.search(text) and any(map(_ORDER.search, _clauses(text)))


def states_a_task(text: str) -> bool:
    """Whether it says what to do, or what is wrong with which code, to someone who has not read the issue."""
    text = _MENTION.sub("", text)
    if not is_english(text):
        return bool(_CODE.search(text)) and len(content_terms(text)) >= 4
    for sentence in sentences(text):
        if is_question(sentence):
            continue
        parts = _clauses(sentence)
        for i, clause in enumerate(parts):
            named = len(content_terms(" ".join(parts[i:])) - _TRIAGE)
            if _POINTS_AT_THE_REPORT.search(clause) and not _CODE.search(sentence):
                continue
            if (_ORDER.search(clause) and named) or (_WISH.search(clause) and named > 1):
                return True
        if _CODE.search(sentence) and not _CONFIRMS.search(sentence) and len(content_terms(sentence) - _TRIAGE) > 2:
            return True
    return False


def _clauses(text: str) -> list[str]:
    return [sentence[start:end].strip() for sentence in sentences(text) for start, end in clauses(sentence)]
