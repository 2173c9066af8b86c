"""Memories from what a person states: rules, corrections, decisions and facts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from curator.judge import gate
from curator.judge.local.draft import Draft, compose
from curator.language import commands, cues
from curator.language.sentences import OWN_LIST, bare, plain
from curator.language.terms import content_terms
from curator.language.vocabulary import rivals_of, specific
from curator.model import Category, Speaker
from curator.text import shorten
from curator.turns import EDIT, QUESTION, SHELL, Turn

Classify = Callable[[str], tuple[float, Category]]

# Log-odds, set on benchmarks/curation.py.
KEEP_ODDS = 0.2
CANDIDATE_ODDS = -1.0
_SURE = 4.0
_AFTER_A_PROTEST = 0.9
_WHEN_ACKNOWLEDGED = 1.2
_IN_A_LONG_MESSAGE = -1.2
_LONG_MESSAGE = 12
_IN_A_REQUEST = -2.0
_WITHOUT_A_SIGN = -0.6
_SIGNS_OF_LASTING = (
    "always",
    "must",
    "we",
    "decided",
    "taste",
    "norm",
    "aside",
    "place",
    "contrast",
    "project",
    "change",
    "order",
)

_FILLER = re.compile(
    r"""^(?:\W*(?:(?:no+|nope|nah|wait|stop|again|right|well|great|good|nice|cool|fine|thanks|sorry|note|important|careful|look
          |hold\son|hang\son|wrong|yes|reminder|update|correction|rule|first|second|seriously|honestly|dude|hey|whoa)(?=\s*[,:!.–—-])
      |ugh+(?:\sno)?|argh|oh(?:\sright)?|ah|hm+|ok(?:ay)?|yeah|yep|and|but|so|also|plus|btw|by\sthe\sway|fyi|psa|heads.up|anyway|actually|please
      |just\sso\syou\sknow|for\s(?:future\sreference|the\srecord|next\stime|context)|one\s(?:more\s|last\s|other\s)?thing|as\si\ssaid|like\si\ssaid
      |i\s(?:already\s)?told\syou(?:\sbefore|\salready)?|note\s(?:for\s(?:later|the\sfuture|next\stime)|to\sself|that)|make\sa\snote(?:\sthat)?
      |(?:keep|bear)\sin\smind(?:\sthat)?|remember(?:\sthis(?=:)|\sthat|\sto)?|(?:can|could|would)\syou|scratch\sthat|merke?\sdir|recuerda(?:\sque)?)
      (?![\w'/-])[\s,:!.–—-]*)+|^请?记住[：:，,]?""",
    re.I | re.X,
)
_ERRAND = re.compile(
    r"""(?:[,;]|\s[-–—]|\sand(?=\s(?:then|now)))\s+(?:(?:so|and|then|now|please|just|ok)\s)*
      (?:(?:fix|undo|redo|revert|amend|change|update|rewrite|remove|delete|move|rename|try|check|do|switch|swap|put)
        \s(?:it|that|this|them|those|these)\b|now\s(?:add|fix|go|do|write|make|run)|go\sahead|carry\son|continue|thanks).*$""",
    re.I | re.X,
)
_LEANS_BACK = re.compile(
    r"^(?:it|its|it's|they|they're|that|that's|this(?! (?:repo|project|codebase|app|site|service|team))|those|these|he|she|there(?! (?:is|are))"
    r"|otherwise|because|same|which|or)\b|\b(?:do|does|did|use|touch|edit|run|skip|call|change|add|commit|keep|want|like|need) (?:(?:that|this|those)(?=\W*$|,| again| any| here)|it\b|them\b)"
    r"|\blike (?:that|this)\b|\bthat way\b",
    re.I,
)
_THAT_FILE = re.compile(r"\b(?:that|this|those|these) (?:file|files|folder|directory|dir|one|module|script)\b", re.I)
_GROUND = re.compile(
    r"\b(?:because|otherwise|since|breaks?|chokes?|fails?|burn(?:ed|t)|bit us|last time|too (?:much|slow|many)|turned out|keeps?)\b",
    re.I,
)
_NEW_TOPIC = re.compile(r"^(?:also|and also|oh and|another|second|separately|plus|one more|btw|unrelated)\b", re.I)
_COMPLAINT = re.compile(
    r"^(?!never|don't|do not|always|if|when)(?:[\w'-]+ ){1,4}(?:hangs?|crash(?:es)?|keeps? \w+ing|(?:is|are) (?:broken|slow|failing|down|off|wrong)|(?:won't|doesn't|can't) (?:build|start|load|run|compile)|times out"
    r"|always (?:happens|fails|crashes|breaks))\b(?!.*\b(?:unless|because|if you|without|so)\b)|^i (?:hate|love) \w+\W*$",
    re.I,
)
_SPECIFICATION = re.compile(
    r"(?:the [\w -]{1,30}|it|each \w+) (?:should|must|needs to|has to|can|goes)(?! (?:never|always|not ever))", re.I
)
_UNDOING = re.compile(
    r"(?:now|then|next|undo|revert|redo|restore|fix|remove|delete|take|try|go on|carry|continue|add|finish|amend)\b",
    re.I,
)
_IMPERATIVE = re.compile(r"^(?:use|don't|do not|never|always|no|not|prefer|we use)\b", re.I)


@dataclass
class _Sentence:
    quote: str
    text: str
    odds: float
    category: Category
    vetoed: bool
    listed: bool = False

    @property
    def kept(self) -> bool:
        return not self.vetoed and self.odds >= KEEP_ODDS


def drafts(turns: Sequence[Turn], index: int, classify: Classify, *, answering: bool) -> Iterator[Draft]:
    turn = turns[index]
    words = gate.said(turn)
    found = [_weigh(sentence, classify) for sentence in words]
    for sentence in found:
        sentence.listed = bool(re.search(rf"^\s*(?:[-*•]|\d+[.)])\s+{re.escape(sentence.quote[:40])}", turn.text, re.M))
    if answering:
        # The choice has a memory of its own, with its reason.
        found = [s for i, s in enumerate(found) if i > 1 or (i and s.odds >= _SURE / 2) or s.odds >= _SURE]
    _weigh_in_context(found, turns, index)
    used: set[int] = set()
    for i, sentence in enumerate(found):
        if cues.is_retraction(sentence.quote) and not cues.is_passing(sentence.quote):
            used.add(i)
            topic = sentence.text if _topic(sentence.text) or not i else f"{found[i - 1].text} {sentence.text}"
            yield Draft(compose(topic), sentence.quote, index, sentence.category, 0.5, "withdrawn", withdraws=True)
            if replacement := _replacement(sentence, classify):
                found[i] = replacement
                used.discard(i)
    for i, sentence in enumerate(found):
        if i not in used and sentence.kept:
            group = _group(found, i, used)
            used.update(group)
            if draft := _draft([found[j] for j in group], sentence, turns, index):
                yield draft
    weak = [s for i, s in enumerate(found) if i not in used and not s.vetoed and s.odds >= CANDIDATE_ODDS]
    if weak and not used and (draft := _draft(weak[:1], weak[0], turns, index)):
        yield replace(draft, tentative=True, importance=0.4, reason="a weak signal")


def without_filler(sentence: str) -> str:
    return _ERRAND.sub("", _FILLER.sub("", plain(sentence).replace("’", "'")))


def _weigh(quote: str, classify: Classify) -> _Sentence:
    text = without_filler(quote)
    odds, category = classify(bare(quote)) if gate.may_last(quote) else (gate.GATE_ODDS, Category.PREFERENCE)
    if not any(cues.SOFT[name].search(quote) for name in _SIGNS_OF_LASTING):
        odds += _IN_A_REQUEST if cues.SOFT["task"].match(text) else _WITHOUT_A_SIGN
    if cues.is_explicit(quote):
        odds = max(odds, 0) + _SURE
    elif cues.STANDING_FOREIGN.search(quote):
        odds, category = _SURE / 2, Category.PREFERENCE
    elif not cues.is_english(quote):
        odds = gate.GATE_ODDS
    heading = quote.endswith(":") and len(_topic(text)) < 4
    return _Sentence(quote, text, odds, category, cues.is_not_meant(quote) or len(text) < 4 or heading)


def _weigh_in_context(found: list[_Sentence], turns: Sequence[Turn], index: int) -> None:
    turn = turns[index]
    for i, sentence in enumerate(found):
        empty = not _topic(sentence.text)
        announces = sentence.quote.endswith(":") and OWN_LIST.search(sentence.quote)
        if announces or (empty and cues.is_explicit(sentence.quote) and not cues.is_not_meant(sentence.quote)):
            # "Remember this:" points forwards, over a whole list; "remember that." points back.
            pointed = found[i + 1 :] if sentence.quote.endswith(":") or not i else found[i - 1 : i]
            listed = [other for other in pointed if other.listed] or pointed[:1]
            for other in listed:
                other.odds += _SURE
        if cues.EVERYWHERE.search(sentence.quote):  # Nobody says how far a thing holds unless it is meant to last.
            found[i - (i > 0 and bool(_LEANS_BACK.match(sentence.text)))].odds += _SURE / 2
        flagged = any(cues.SOFT[name].search(sentence.quote) for name in ("aside", "remember", "norm", "project"))
        if (not flagged and _COMPLAINT.search(sentence.text)) or (
            not flagged and i and cues.SOFT["task"].match(found[0].text) and _SPECIFICATION.match(sentence.text)
        ):
            sentence.odds += _IN_A_REQUEST
        if (
            i
            and cues.is_not_meant(sentence.quote)
            and len(_topic(sentence.text)) < 2
            and not cues.is_question(sentence.quote)
        ):
            found[i - 1].vetoed = True  # "Just for today, though."
        if (
            i
            and cues.ELSEWHERE.search(found[i - 1].quote)
            and re.match(r"(?:they|he|she|it|we had)\b", sentence.text, re.I)
        ):
            sentence.vetoed = True
        if len(found) > _LONG_MESSAGE:
            sentence.odds += _IN_A_LONG_MESSAGE
    open_ones = [sentence for sentence in found if not sentence.vetoed and _topic(sentence.text)]
    if not open_ones:
        return
    best = max(open_ones, key=lambda sentence: sentence.odds)
    rejected = turn.tool not in ("", QUESTION)
    if rejected or (index and cues.PROTEST.match(found[0].quote)):
        best.odds += _AFTER_A_PROTEST
    reply = turns[index + 1] if index + 1 < len(turns) else None
    if reply and reply.speaker is Speaker.ASSISTANT and cues.ACKNOWLEDGED.search(reply.text[:120]):
        best.odds += _WHEN_ACKNOWLEDGED * (not any(cues.is_passing(sentence.quote) for sentence in found))
    if _IMPERATIVE.match(best.text) and _overruled(best.text, _last_action(turns, index)):
        best.odds, best.category = max(best.odds, _SURE / 2), Category.PREFERENCE


def _replacement(retraction: _Sentence, classify: Classify) -> _Sentence | None:
    """What a retraction puts in the old statement's place: "forget Jest, we use Vitest"."""
    rest = re.split(r"[,;:] | [-–—] ", retraction.quote, maxsplit=1)[1:]
    if not rest or cues.is_retraction(rest[0]) or re.match(r"(?:that|it|this|i|they)\b", rest[0], re.I):
        return None
    sentence = _weigh(rest[0], classify)
    sentence.odds += _AFTER_A_PROTEST
    return sentence if sentence.kept else None


def _group(found: list[_Sentence], head: int, used: set[int]) -> list[int]:
    """The head with the sentences around it that it cannot do without, or that give its reason or its remedy."""
    group = [head]
    if head and head - 1 not in used and not found[head].listed:
        before, first = found[head - 1], found[head]
        about_the_same = specific(_topic(before.text)) & _topic(first.text)
        needed = _LEANS_BACK.search(first.text) and not _THAT_FILE.search(first.text)
        errand = cues.is_passing(before.quote) or (
            cues.SOFT["task"].match(before.text) and len(specific(_topic(first.text))) > 2
        )
        wanted = needed or len(_topic(first.text)) < 2 or (about_the_same and _GROUND.search(before.text))
        cures = cues.PROTEST.match(before.text) and (
            _is_remedy(first, True, False) or re.search(r"\b(?:that|this|it)\W*$", first.text)
        )
        if (wanted or cures) and _topic(before.text) and not errand:
            group.insert(0, head - 1)
    for i in range(head + 1, min(head + 4, len(found))):
        sentence = found[i]
        if i in used or sentence.vetoed or sentence.listed or _NEW_TOPIC.match(sentence.quote):
            break
        topic = _topic(sentence.text)
        shared = topic & {term for j in group for term in _topic(found[j].text)}
        is_task = cues.SOFT["task"].match(sentence.text)
        forbids = any(cues.SOFT["negative"].search(found[j].text) or _THAT_FILE.search(found[j].text) for j in group)
        remedy = len(topic) > 1 and _is_remedy(sentence, forbids, bool(shared))
        explains = not is_task and (
            _LEANS_BACK.match(sentence.text) or _GROUND.search(sentence.text) or specific(shared)
        )
        widens = cues.holds_everywhere(sentence.text, "") and len(specific(topic)) < 2
        continues = sentence.kept and (shared or len(topic) < 4 or forbids)
        corrects = i == head + 1 and cues.PROTEST.match(found[0].quote) and not _UNDOING.match(sentence.text)
        if not (topic and (remedy or explains or continues or (corrects and len(specific(topic)) > 1))) and not widens:
            break
        group.append(i)
    return group


def _is_remedy(sentence: _Sentence, after_a_ban: bool, on_topic: bool) -> bool:
    if re.search(r"\binstead\b|\bis (?:enough|fine|the way)\b", sentence.text):
        return True
    names_a_way = re.match(r"use\b|put \w+s in|go through|ask|talk|ping|regenerate", sentence.text, re.I) or re.search(
        r"\b(?:and|then) (?:re-?)?(?:run|generate|build)", sentence.text
    )
    return bool(names_a_way and (after_a_ban or on_topic)) or (after_a_ban and sentence.odds > -1.0)


def _draft(group: list[_Sentence], head: _Sentence, turns: Sequence[Turn], index: int) -> Draft | None:
    turn, action = turns[index], _last_action(turns, index)
    parts = [sentence.text for sentence in group]
    text = " ".join(parts)
    command = ""
    if action and action.tool == EDIT and action.target:
        path = action.target.removeprefix(action.cwd + "/")
        if _THAT_FILE.search(text):
            parts = [_THAT_FILE.sub(lambda _: path, part, count=1) for part in parts]
        elif _LEANS_BACK.match(parts[0]) and path.rpartition("/")[2] not in text:
            parts[0] = f"About {path}: {parts[0]}"
    elif action and action.tool == SHELL:
        ran = shorten(commands.tidy(action.target), 80)
        overruled = _overruled(text, action)
        if overruled and not content_terms(overruled) <= content_terms(text):
            parts[0] = f"{parts[0].rstrip('.')}, not {overruled}"
        elif _LEANS_BACK.search(parts[0]) and (turn.tool or cues.PROTEST.match(turn.text)):
            parts[0] = f"About `{ran}`: {parts[0]}"
        job = commands.program((commands.steps(ran) or [[]])[-1])[:2]
        if overruled or (job and job[0] in " ".join(parts).lower() and cues.SOFT["negative"].search(text)):
            command = overruled or " ".join(job)
    memory = compose(*parts)
    if len(_topic(memory)) < 2 and not (specific(_topic(memory)) and head.odds >= _SURE / 2):
        return None
    first, last = turn.text.find(group[0].quote), turn.text.find(group[-1].quote) + len(group[-1].quote)
    span = turn.text[first:last]
    explicit = head.odds >= _SURE
    return Draft(
        text=memory,
        quote=span if 0 < len(span) <= sum(len(sentence.quote) + 2 for sentence in group) else head.quote,
        turn=index,
        category=head.category,
        importance=0.8 if explicit or cues.PROTEST.match(turn.text) or turn.tool else 0.6,
        reason="stated by the person",
        everywhere=cues.holds_everywhere(" ".join(sentence.quote for sentence in group), turn.text),
        changes=cues.is_change(turn.text[max(0, first - 80) : last]) or cues.is_retraction(turn.text[:last]),
        command=command,
    )


def _last_action(turns: Sequence[Turn], index: int) -> Turn | None:
    """The call that the person rejected, or the last edit or command since they spoke before."""
    if turns[index].tool in (EDIT, SHELL):
        return turns[index]
    since = turns[(gate.previous(turns, index, Speaker.PERSON) or 0) : index]
    actions = [t for t in since if t.tool == EDIT or (t.tool == SHELL and not commands.only_looks(t.target))]
    edits = [t for t in actions if t.tool == EDIT] if _THAT_FILE.search(turns[index].text) else []
    return (edits or actions)[-1] if actions else None


def _overruled(text: str, action: Turn | None) -> str:
    """The program that was just run, if the text names its rival: npm, for "use pnpm"."""
    if action is None or action.tool != SHELL:
        return ""
    rivals = {rival for term in content_terms(text) for rival in rivals_of(term)}
    return next((w[0] for w in commands.steps(action.target) if content_terms(w[0]) & rivals and w[0].isalpha()), "")


_EMPTY = content_terms("remember forget thing rule note please keep mind said told earlier future following few some")


def _topic(text: str) -> set[str]:
    return content_terms(text) - _EMPTY
