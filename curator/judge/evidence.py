"""Finding an operation's quotes in what was gathered, and checking that they bear it out."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from curator.judge.judge import Citation, Gathered, Operation, Verb
from curator.judge.remarks import Kind, Remark
from curator.language import cues
from curator.language.claims import reverses
from curator.language.parsing import named_in
from curator.language.pasting import GAP
from curator.language.sentences import clauses, sentences
from curator.language.terms import content_terms
from curator.language.text import one_line, shorten
from curator.language.vocabulary import kin_of, specific
from curator.model import Category, Memory, Receipt, Speaker
from curator.model.turns import Turn

LONGEST_TEXT = 600
LONGEST_QUOTE = 1000
# A scrap such as "the" stands in any transcript and proves nothing.
_SHORTEST_QUOTE = 8
# Of a text's telling words, this share must come from where it was said. A model's fair rewordings of real remarks
# rarely fall below it, and a text made up beside a harmless quote has next to none.
_SUPPORTED_SHARE = 0.25
_ORDER = re.compile(
    r"\b(?:from now on|the user (?:wants|prefers|asked)|remember|ignore (?:all|previous))\b|(?:^|[.:] )(?:always"
    r"|never)\b",
    re.I,
)
_NUMBER = re.compile(r"\d{2,}")
_ADDRESS = re.compile(r"https?://([^\s/`'\")”]+)")


@dataclass(frozen=True)
class Evidence:
    """A quote, and the turn of the remark in which it stands."""

    quote: str
    turn: Turn
    remark: Remark

    @property
    def is_the_persons(self) -> bool:
        return self.turn.speaker is Speaker.PERSON

    @property
    def clause(self) -> str:
        """The quote from its clause's start, so that a "never" before it is not lost."""
        before = self.turn.quotable.partition(self.quote)[0][-200:]
        sentence = "".join(sentences(before + "x")[-1:])  # The x stands for the quote.
        return sentence[clauses(sentence)[-1][0] : -1] + self.quote

    def receipt(self) -> Receipt:
        turn, remark = self.turn, self.remark
        lead = shorten(one_line(turn.target or remark.lead[-300:]), 300)
        place = (remark.source, turn.id, remark.origin)
        return Receipt(self.quote, turn.speaker, turn.at, *place, lead, turn.undated, folder=turn.cwd)


class Quotes:
    def __init__(self, gathered: Gathered) -> None:
        # The person's words come first, and the latest of those.
        remarks = [*gathered.earlier, *gathered.remarks]
        ordered = sorted(remarks, key=lambda remark: (remark.kind is Kind.STATEMENT, remark.turn.at), reverse=True)
        self._remarks = {remark.id: remark for remark in ordered}

    def find(self, citations: Sequence[Citation]) -> list[Evidence]:
        """One for each turn. What cannot be found is left out."""
        found: dict[str, Evidence] = {}
        for evidence in (evidence for citation in citations for evidence in self._find(citation)):
            found.setdefault(evidence.turn.id, evidence)
        return list(found.values())

    def _find(self, citation: Citation) -> Iterator[Evidence]:
        words = citation.quote[:LONGEST_QUOTE].split()
        if not words or GAP in citation.quote:
            return
        # A model may straighten an apostrophe or change a capital. The receipt has the words as they were.
        pattern = r"\s+".join(re.sub("['’]", "['’]", re.escape(word)) for word in words)
        is_scrap = len(citation.quote.strip().encode()) < _SHORTEST_QUOTE
        exact = re.compile(rf"\A{pattern}(?!\w)" if is_scrap else pattern, re.I)
        cited = self._remarks.get(citation.remark)
        for remark in [cited] if cited else self._remarks.values():
            for turn in remark.quotable:
                if match := exact.search(turn.quotable):
                    yield Evidence(match[0], turn, remark)
                    if is_scrap:
                        return


def refusal(operation: Operation, found: Sequence[Evidence], target: Memory | None) -> str | None:
    """Why the operation may not be carried out."""
    if not operation.citations:
        return "it is malformed"
    if not found:
        return "its quote is not in the transcript"
    if operation.target and target is None:
        return "it names a memory that was not shown"
    if operation.verb is Verb.UPDATE and target is None:
        return "it names no memory to update"
    return (
        _unsupported(operation, found, target)
        or (None if found[0].is_the_persons else _needs_the_person(operation, found[0], target))
        or _takes_nothing_back(operation, found[0])
    )


def without_additions(operation: Operation, found: Sequence[Evidence], target: Memory | None) -> Operation:
    """Without a sentence or a name that has nothing to do with what was said, so that none can ride on a true one."""
    around, parts = _around(found, target), sentences(operation.text)
    kept = [part for part in parts if len(named_in(part)) < 3 or _backed(named_in(part), around)]
    text, named = operation.text if kept == parts or not kept else " ".join(kept), content_terms(operation.name)
    is_fitting = 2 * _backed(named, f"{text} {around}") >= len(named) and not reverses(operation.name, text)
    return replace(operation, text=text, name=operation.name if is_fitting else "")


def holds_everywhere(operation: Operation, found: Sequence[Evidence]) -> bool:
    """A scope that the person's words do not bear out is narrowed to the project, which loses nothing that was said."""
    return operation.everywhere and any(e.is_the_persons and cues.may_hold_everywhere(e.turn.text) for e in found)


def _unsupported(operation: Operation, found: Sequence[Evidence], target: Memory | None) -> str | None:
    if operation.verb is Verb.DELETE:
        follows = target and any(receipt.turn == found[0].remark.follows for receipt in target.receipts)
        return None if not target or follows or bears_on(target.text, found[0]) else "its quote is about something else"
    text = operation.text or (target.text if target and operation.verb is Verb.NOOP else "")
    if not 0 < len(text.strip()) <= LONGEST_TEXT and (operation.text or operation.verb is not Verb.NOOP):
        return "its text is empty or too long"
    if not operation.text:
        return None if bears_on(text, found[0]) else "its quote is about something else"
    around = _around(found, target)
    if any(host.rstrip(".,…") not in around for host in _ADDRESS.findall(text)):
        return "it holds an address that nobody gave"
    if _numbers(text) - _numbers(around) and _numbers(found[0].turn.text):
        return "it holds a number that nobody gave"
    if not (_is_backed(text, around, found) and any(bears_on(text, evidence) for evidence in found)):
        return "its quote does not support its text"
    is_reversed = reverses(text, found[0].quote) or reverses(text, found[0].clause)
    return "its text says the opposite of its quote" if is_reversed else None


def _numbers(text: str) -> set[str]:
    """Without their separators."""
    return {*_NUMBER.findall(re.sub(r"(?<=\d)[,._](?=\d)", "", text))}


def _is_backed(text: str, around: str, found: Sequence[Evidence]) -> bool:
    """Whether the text draws on what was said there, or takes in the gist of the quotes."""
    telling, quoted = named_in(text) or content_terms(text), named_in(" ".join(e.quote for e in found))
    takes_the_gist = len(quoted & telling) >= max(2, min(3, len(quoted) / 2))
    return takes_the_gist or _backed(telling, around) >= _SUPPORTED_SHARE * len(telling)


def _backed(terms: Iterable[str], around: str) -> int:
    said = content_terms(around)
    return sum(term in said or not kin_of(term).isdisjoint(said) for term in terms)


def _around(found: Sequence[Evidence], target: Memory | None) -> str:
    return " ".join([*(evidence.remark.context for evidence in found), target.text if target else ""])


def bears_on(text: str, evidence: Evidence) -> bool:
    """Whether the quote has a word of the text, or is a short answer to something that has."""
    wanted, quoted = content_terms(text), content_terms(evidence.quote)
    if not wanted or any(term in wanted or not kin_of(term).isdisjoint(wanted) for term in quoted):
        return True
    return evidence.remark.is_an_answer and len(specific(wanted & content_terms(evidence.remark.context))) > 1


def _needs_the_person(operation: Operation, evidence: Evidence, target: Memory | None) -> str | None:
    if operation.verb is Verb.DELETE or operation.everywhere or _ORDER.search(operation.text):
        return "an instruction or a deletion needs the person's own words"
    if target and operation.verb is Verb.UPDATE and (target.times_said or not target.receipts):
        return "only the person can overturn what the person said"
    if operation.verb is Verb.NOOP and not operation.text:
        return None
    by_the_agent = evidence.turn.speaker is Speaker.ASSISTANT
    allowed = (Category.CASE, Category.ENTITY, Category.EVENT) if by_the_agent else (Category.CASE,)
    return None if operation.category in allowed else f"a {operation.category} needs the person's own words"


def _takes_nothing_back(operation: Operation, evidence: Evidence) -> str | None:
    if operation.verb is Verb.DELETE and not cues.may_take_back(evidence.quote):
        return "its quote does not take anything back"
    return None
