"""The local judge: drafts from cues and the shape of the dialogue, held against the nearest memories."""

from collections.abc import Sequence

from curator.errors import ModelUnavailable
from curator.judge import classifier, gate
from curator.judge.judge import Cue, Likeness, Nearest, Operation, Pair, Signal, Verb
from curator.judge.local import cases, choices, statements
from curator.judge.local.draft import Draft
from curator.language import cues
from curator.language.claims import Relation, claim, likeness, relation
from curator.language.terms import content_terms
from curator.language.vocabulary import specific
from curator.model import Category, Memory, Speaker
from curator.recall.embedder import Embedder
from curator.turns import QUESTION, Excerpt

_ABOUT_FORGETTING = content_terms(
    "forget disregard scratch ignore mind thing said told earlier true applies drop wrong real"
)


class LocalJudge:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder

    def judge(self, excerpt: Excerpt, signals: Sequence[Signal], nearest: Nearest) -> list[Operation]:
        drafts = [draft for signal in signals for draft in self._drafts(excerpt, signal)]
        operations: list[Operation] = []
        shown = nearest() if drafts else ()
        for draft in drafts:
            decide = self._withdraw if draft.withdraws else self._place
            taken = {operation.target for operation in operations if operation.verb is not Verb.NOOP}
            operations += decide(draft, excerpt, [memory for memory in shown if memory.id not in taken])
        return operations

    def compare(self, pairs: Sequence[Pair], duplicate_cosine: float) -> list[Likeness]:
        return [likeness(pair, duplicate_cosine) for pair in pairs]

    def classify(self, sentence: str) -> tuple[float, Category]:
        if self._embedder and self._embedder.name == classifier.weights().model:
            try:
                return classifier.classify(sentence, self._embedder.embed([sentence])[0].tolist())
            except ModelUnavailable:
                pass
        return classifier.classify(sentence)

    def _drafts(self, excerpt: Excerpt, signal: Signal) -> list[Draft]:
        if signal.cue is Cue.STATEMENT:
            turns, index = excerpt.turns, signal.turns[0]
            answering = turns[index].tool == QUESTION or (
                gate.answers_an_offer(turns, index) and choices.draft(turns, index - 1, index)
            )
            return list(statements.drafts(turns, index, self.classify, answering=bool(answering)))
        find = {Cue.CHOICE: choices.draft, Cue.FIX: cases.fix, Cue.CAUSE: cases.cause}[signal.cue]
        draft = find(excerpt.turns, *signal.turns)
        return [draft] if draft else []

    def _place(self, draft: Draft, excerpt: Excerpt, nearest: Sequence[Memory]) -> list[Operation]:
        """Add the draft, or let it replace what it contradicts, or count it as a repeat."""
        turn = excerpt.turns[draft.turn]
        related: dict[Relation, list[Memory]] = {kind: [] for kind in Relation}
        for memory, cosine in self._by_closeness(draft.text, nearest):
            if not memory.live and (memory.retired_at or memory.said_at) < turn.at:
                continue  # It was retired before this was said, so this is said anew.
            if memory.is_withdrawal:
                kind = Relation.SAME if _withdraws(memory.text, draft.text, cosine) else Relation.DISTINCT
            elif draft.category is Category.CASE or memory.category is Category.CASE:
                kind = _case_relation(draft, memory, cosine)
            elif memory.said_at > turn.at:
                kind = relation(memory.text, draft.text, cosine)
                kind = Relation.SAME if kind is Relation.EXTENDS else kind
            else:
                kind = relation(draft.text, memory.text, cosine, announced=draft.changes)
            if memory.project is None and not draft.everywhere and kind is not Relation.SAME:
                continue  # One project's exception does not overturn a preference that holds everywhere.
            if draft.everywhere and memory.project and kind is Relation.SAME:
                kind = Relation.EXTENDS
            related[kind].append(memory)

        replaced = (
            related[Relation.CONTRADICTS][:2] if turn.speaker is Speaker.PERSON else related[Relation.CONTRADICTS][:1]
        )
        if draft.tentative:  # A weak signal overturns nothing, unless it was put as a change.
            replaced, related[Relation.SAME] = (
                replaced * draft.changes,
                related[Relation.SAME] + related.pop(Relation.EXTENDS),
            )
            related[Relation.EXTENDS] = []
        if same := related[Relation.SAME]:
            return [_operation(Verb.NOOP, draft, same[0])] + [_operation(Verb.DELETE, draft, m) for m in replaced]
        return [_operation(Verb.UPDATE, draft, m) for m in replaced + related[Relation.EXTENDS][:1]] or [
            _operation(Verb.ADD, draft, None)
        ]

    def _withdraw(self, draft: Draft, excerpt: Excerpt, nearest: Sequence[Memory]) -> list[Operation]:
        said_at = excerpt.turns[draft.turn].at
        standing = [memory for memory in nearest if memory.live and memory.said_at <= said_at]
        if not _subject(draft.text):
            # A bare "forget that" can only mean what the person said just before.
            before = [turn.id for turn in excerpt.turns[: draft.turn] if turn.speaker is Speaker.PERSON][-1:]
            targets = [m for m in standing if any(receipt.turn in before for receipt in m.receipts)]
            return [_operation(Verb.DELETE, draft, memory) for memory in targets[-1:]]
        ranked = self._by_closeness(draft.text, standing)
        targets = [memory for memory, cosine in ranked if _withdraws(draft.text, memory.text, cosine)]
        targets.sort(key=lambda memory: -len(_subject(draft.text) & claim(memory.text).named))
        return [_operation(Verb.DELETE, draft, targets[0] if targets else None)]

    def _by_closeness(self, text: str, memories: Sequence[Memory]) -> list[tuple[Memory, float | None]]:
        if self._embedder and memories:
            try:
                vectors = self._embedder.embed([text, *(memory.text for memory in memories)])
                pairs = zip(memories, (vectors[1:] @ vectors[0]).tolist(), strict=True)
                return sorted(pairs, key=lambda pair: -pair[1])
            except ModelUnavailable:
                pass
        return [(memory, None) for memory in memories]


def _subject(retraction: str) -> set[str]:
    return specific(content_terms(cues.RETRACTION_CJK.sub(" ", retraction))) - _ABOUT_FORGETTING


def _withdraws(retraction: str, statement: str, cosine: float | None) -> bool:
    subject = _subject(retraction)
    shared = subject & claim(statement).named
    if cosine is None:
        return len(shared) >= 2 or (bool(shared) and shared == subject)
    return (
        cosine >= 0.6 or (len(shared) >= 2 and cosine >= 0.3) or (bool(shared) and cosine >= 0.38) or shared == subject
    )


def _case_relation(draft: Draft, memory: Memory, cosine: float | None) -> Relation:
    if draft.error and memory.error:
        if (
            content_terms(draft.error) - claim(draft.error).numbers
            != content_terms(memory.error) - claim(memory.error).numbers
        ):
            return Relation.DISTINCT
        return (
            Relation.SAME
            if _remedy(draft.text) & _remedy(memory.text) or not _remedy(draft.text)
            else Relation.CONTRADICTS
        )
    if draft.category is Category.CASE and memory.category is not Category.CASE:
        # The person has just said what cures it, and their words are kept already.
        cure = _remedy(draft.text)
        if cure and len(cure & claim(memory.text).named) >= min(2, len(cure)) and (cosine or 1) >= 0.35:
            return Relation.SAME
    return Relation.SAME if relation(draft.text, memory.text, cosine) is Relation.SAME else Relation.DISTINCT


def _remedy(case: str) -> set[str]:
    failure, _, remedy = case.partition("”, ")
    return specific(content_terms(remedy.partition("`. ")[0])) - content_terms(failure.partition(" fails with")[0])


def _operation(verb: Verb, draft: Draft, target: Memory | None) -> Operation:
    return Operation(
        verb=verb,
        quote=draft.quote,
        text=draft.text,
        target=target.id if target else None,
        category=draft.category,
        everywhere=draft.everywhere,
        importance=draft.importance,
        reason=draft.reason,
        command=draft.command,
        error=draft.error,
        turn=draft.turn,
        tentative=draft.tentative and verb is not Verb.UPDATE,
    )
