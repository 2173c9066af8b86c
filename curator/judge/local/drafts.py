"""The wordings that a remark could be kept in. Nothing here says whether one is worth keeping."""

import re
from enum import StrEnum

from msgspec import Struct

from curator.judge.remarks import Kind, Remark
from curator.language import commands
from curator.language.sentences import plain, prose
from curator.language.terms import content_terms
from curator.language.text import shorten
from curator.language.vocabulary import specific
from curator.model import Speaker
from curator.model.turns import EDIT, QUESTION, SHELL

LONGEST = 380

_OPTION = re.compile(r"^[#* -]{0,6}(?:option )?\(?[1-5a-d][.):]\** +(.+)$", re.I | re.M)
_BULLET = re.compile(r"^[-*•] +(.+)$", re.M)
_ORDINALS = {"first": 0, "former": 0, "second": 1, "latter": -1, "third": 2, "fourth": 3, "last": -1}
_PICK = re.compile(
    rf"\b({'|'.join(_ORDINALS)})\b(?: one| option| approach|(?=\W*$|[,.]))"
    r"|(?:\b(?:option|number|with|do) |#|^\W*)([1-5a-d])(?:\W*$|[,.:]| (?:then|please|it is|is|sounds))",
    re.ASCII,
)
_ADVICE = re.compile(
    r"\b(?:i(?:'d| would)(?: (?:recommend|suggest|say|probably|rather))?|i (?:recommend|suggest|propose|lean towards?)"
    r"|my (?:recommendation|suggestion|pick|vote|proposal)(?: is| would be|:)|we (?:could|should)|(?:shall|should) we"
    r"|how about|(?:proposal|suggestion|recommendation):) (?:that )?(?:we |to |you )?(?!need|like|have)",
    re.I,
)
_EITHER = re.compile(r"\b(?:either|could|can) (.{4,200}?),? or (?:we (?:could|can) )?(.{4,200})")
_DECLINES = re.compile(
    r"^\W*(?:no|nah|nope|don'?t)\b|\b(?:not (?:now|yet|sure)|later|hold off|the other|rather|instead)\b", re.I
)
_LONGEST_TITLE = 6


class Form(StrEnum):
    SAID = "said"
    CHOICE = "choice"
    TRAP = "trap"
    CAUSE = "cause"


class Draft(Struct, frozen=True, gc=False):
    """`text` is the memory that it would be, and `quote` its evidence."""

    form: Form
    remark: Remark
    text: str
    quote: str
    command: str = ""
    error: str = ""
    remedy: str = ""

    @property
    def shown(self) -> str:
        """What the encoder reads."""
        return as_shown(self.form, f"{self.quote} => {self.text}" if self.form is Form.CHOICE else self.text)


def as_shown(form: Form, text: str) -> str:
    return text if form is Form.SAID else f"[{form}] {text}"


def as_sentence(text: str) -> str:
    """With a capital and a full stop, unless it starts with a name whose case matters."""
    text = plain(text).strip(" ,;:-–—")
    if re.match(r"[a-zà-ÿ]+(?:'\w+)?,? ", text) and not re.match(r"(?:p?npm|npx|uv|pip|git|yarn|pytest) ", text):
        text = text[0].upper() + text[1:]
    if not text or text[-1] in ".!。！…":
        return text
    return text.rstrip("?？") + ("。" if re.search("[\u3040-\u30ff\u4e00-\u9fff]", text) else ".")


def compose(first: str, *others: str) -> str:
    """The first sentence, and as many of the others as fit."""
    text = shorten(as_sentence(first), LONGEST)
    for other in filter(None, map(as_sentence, others)):
        if len(text) + len(other) < LONGEST:
            text = f"{text} {other}"
    return text


def indirect(remark: Remark) -> Draft | None:
    """What the remark teaches in other words than the person's own."""
    return {Kind.STATEMENT: _choice, Kind.FIX: _trap, Kind.CAUSE: _cause}[remark.kind](remark)


def _choice(remark: Remark) -> Draft | None:
    """The option that a short answer points at, or else the advice that it answers."""
    answer = remark.turn.text.partition("\n")[0]
    if not remark.is_an_answer or not remark.lead or answer.endswith("?"):
        return None
    if remark.turn.tool == QUESTION:
        picked = re.sub(r"^option \w: | \(recommended\)", "", answer, flags=re.I)
        return Draft(Form.CHOICE, remark, compose(f"{plain(remark.lead)} {picked}"), answer)
    told = [plain(sentence).replace("’", "'") for sentence in prose(remark.lead)]
    advice = next((s[found.end() :] for s in reversed(told) if (found := _ADVICE.search(s))), "")
    options = [plain(option) for option in _OPTION.findall(remark.lead) or _BULLET.findall(remark.lead)]
    options = options or next((list(found.groups()) for s in told if (found := _EITHER.search(s))), [])
    picked = _picked(options, answer, advice) if len(options) > 1 else ""
    agrees = picked == _closest(options, advice) if picked else not _DECLINES.search(answer)
    says_which = agrees and content_terms(_title(picked)) <= content_terms(advice)
    text = compose(advice if agrees else "", "" if says_which else picked).strip()
    return Draft(Form.CHOICE, remark, text, answer) if len(specific(content_terms(text))) > 1 else None


def _picked(options: list[str], answer: str, advice: str) -> str:
    if "the other" in answer.lower() and len(options) == 2 and (advised := _closest(options, advice)):
        return options[options[0] == advised]
    if found := _PICK.search(answer.lower()):
        place = _ORDINALS[found[1]] if found[1] else "12345abcd".index(found[2]) % 5
        return options[place] if place < len(options) else ""
    titles = [_title(option) for option in options]
    title = _closest(titles, re.split(r"\b(?:not|over|than)\b|[,.]", answer)[0])
    return options[titles.index(title)] if 0 < len(title.split()) <= _LONGEST_TITLE else ""


def _title(option: str) -> str:
    return re.split(r": | [-–—] |\. ", option)[0]


def _closest(options: list[str], text: str) -> str:
    """The one option that has the most in common with the text."""
    overlaps = [len(specific(content_terms(option)) & content_terms(text)) for option in options]
    best = max(overlaps)
    return options[overlaps.index(best)] if best and overlaps.count(best) == 1 else ""


def _trap(remark: Remark) -> Draft | None:
    failure = remark.turn
    if "\n" in failure.target.strip() or commands.only_looks(failure.target):  # Too particular to quote as a rule.
        return None
    *between, after = [commands.tidy(step.target) for step in remark.steps if step.tool == SHELL] or [""]
    before, error = commands.tidy(failure.target), commands.error_line(failure.text)[:300]
    between = [command for command in between if not commands.same_job(before, command)]
    edited = [step.target.removeprefix(step.cwd + "/") for step in remark.steps if step.tool == EDIT]
    settings, remedy = list(filter(commands.is_settings, edited)), ""
    if after and _differs(before, after) and not edited:
        cure, remedy = f"it works as `{shorten(after, 130)}`", after
    elif between and len(settings) == len(edited):
        cure = "it passes after " + " and ".join(f"`{shorten(command, 80)}`" for command in between[-2:])
    elif remark.is_of_a_gate and edited:
        cure = f"the fix was in {shorten(', '.join(edited[:3]), 80)}"
    elif settings:
        cure = f"the fix was in {settings[-1]}"
    else:
        return None
    text = compose(
        f"When `{shorten(before, 70)}` fails with “{shorten(error, 110)}”, {cure}", _why(remark), remark.lead
    )
    job = " ".join(commands.program((commands.steps(before) or [[]])[-1])[:2])
    return Draft(Form.TRAP, remark, text, error, job, error, remedy)


def _differs(before: str, after: str) -> bool:
    """Whether the retry has something that could be the cure: a variable, a flag, another wrapper, a first step."""
    new = [word for word in after.split() if word not in before.split()]
    new = [word for word in new if not re.fullmatch(r"-[qvsx]+|--(?:verbose|quiet|tb\S*|no-header)", word)]
    return after.split()[0] != before.split()[0] or any(re.match(r"-|\w+=|&&|\S+[@=]\d", word) for word in new)


def _why(remark: Remark) -> str:
    """The agent's sentence that has most to do with the failure and its cure."""
    about = content_terms(" ".join([commands.error_line(remark.turn.text), *(step.target for step in remark.steps)]))
    told = [plain(s) for step in remark.steps if step.speaker is Speaker.ASSISTANT for s in prose(step.text)]
    told = [s for s in told if len(s) < 200 and not re.search(r":$|\b(?:let me|i'll|i will|let's)\b", s, re.I)]
    shared = {sentence: len(specific(content_terms(sentence)) & about) for sentence in reversed(told)}
    return max((sentence for sentence in shared if shared[sentence] > 1), key=shared.__getitem__, default="")


def _cause(remark: Remark) -> Draft | None:
    """From the first sentence that says more than "Found it", as far as whole sentences go."""
    told = [sentence for sentence in prose(remark.turn.text) if sentence.endswith((".", "!"))]
    while told and len(specific(content_terms(told[0]))) < 5:
        told.pop(0)
    return Draft(Form.CAUSE, remark, compose(*told[:3]), told[0]) if told else None
