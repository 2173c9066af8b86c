"""What stands between every judge and the store: operations in, checked changes out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from curator.errors import Conflict
from curator.judge.comparing import compare
from curator.judge.encoder import Encoder, shipped_encoder
from curator.judge.evidence import Evidence, Quotes, bears_on, holds_everywhere, refusal, without_additions
from curator.judge.judge import Gathered, Operation, Verb, made_by
from curator.judge.precedence import Said
from curator.language.claims import Likeness, about_different_things, at_odds, have_a_topic_in_common, may_be_the_same
from curator.language.lookalikes import Lookalikes
from curator.language.text import shorten
from curator.model import Action, Category, Change, Link, Memory, Receipt, Relation, Status
from curator.model.making import may_follow_a_branch, new_memory, retired, with_receipts
from curator.model.turns import Turn
from curator.repository import find_repository
from curator.store.finding import BY_TURN, LINKS_BY_END, twin_of, with_free_slug
from curator.store.state import State

_RIVALS = 3


@dataclass
class Verdict:
    changes: list[Change] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    deleted: int = 0
    noop: int = 0
    refusals: list[str] = field(default_factory=list)


def verify(operations: Sequence[Operation], gathered: Gathered, state: State, judge: str, now: datetime) -> Verdict:
    """Raises Conflict if a memory that an operation names has changed since the judge saw it."""
    shown = {memory.id: memory for memory in gathered.memories}
    if any(state[Memory].get(op.target) != shown[op.target] for op in operations if op.target and op.target in shown):
        raise Conflict("A memory changed while it was being judged.", "Run `byheart curate` again.")
    quotes, effects = Quotes(gathered), _Effects(state, gathered.project, judge, now)
    for index, operation in enumerate(operations):
        target = shown.get(operation.target or "")
        target = target and effects.written.get(target.id, target)
        found = quotes.find(operation.citations)
        if operation.verb is Verb.NOOP and not (target and found):
            effects.verdict.noop += 1
        elif reason := refusal(operation, found, target):
            effects.verdict.refusals.append(reason)
        else:
            if made := effects.apply(without_additions(operation, found, target), found, target):
                shown[made_by(index)] = made
    effects.mark_conflicts(gathered.memories, shipped_encoder())
    return effects.verdict


class _Effects:
    """What checked operations do to the memories, one after the other."""

    def __init__(self, state: State, project: str | None, judge: str, now: datetime) -> None:
        self._state = state
        self._project = project
        self._judge = judge
        self._now = now
        self._fresh: dict[str, None] = {}
        self._reason = ""
        self.written: dict[str, Memory] = {}
        self.verdict = Verdict()

    def apply(self, operation: Operation, found: Sequence[Evidence], target: Memory | None) -> Memory | None:
        """Returns the memory that now holds what was said."""
        self._reason = shorten(operation.reason, 200)
        if operation.verb is Verb.NOOP and target:
            return self._repeat(operation, found, target)
        if operation.verb is Verb.DELETE:
            self._withdraw(operation, found, target)
            return None
        memory = self._memory(operation, found)
        known = self._known(memory)
        if known is None:
            return self._add(memory, target if operation.verb is Verb.UPDATE else None)
        known = self._repeat(replace(operation, text=""), found, known)
        if operation.verb is Verb.UPDATE and target and target.id != known.id and known.status is Status.ACTIVE:
            if _may_replace(known, target) and Said.of(known).order >= Said.of(target).order:
                self._supersede(target, known)
        return known

    def mark_conflicts(self, shown: Sequence[Memory], encoder: Encoder) -> None:
        """What the judge left standing side by side, and seems unable to both be true, goes to review."""
        if not self._fresh:
            return
        current = {m.id: self._state[Memory].get(m.id, m) for m in shown} | self.written
        active = [m for m in current.values() if m.recallable and m.category is not Category.CASE]
        index = Lookalikes(memory.text for memory in active)
        links = [link for key in self._fresh for link in self._state.find(LINKS_BY_END, key)]
        links += [change.record for change in self.verdict.changes if isinstance(change.record, Link)]
        linked = {frozenset((link.source, link.target)) for link in links}
        for memory in (m for m in active if m.id in self._fresh):
            for other in (active[i] for i in index.like(memory.text, _RIVALS + 1)):
                pair = frozenset((memory.id, other.id))
                if len(pair) < 2 or pair in linked or other.project != memory.project:
                    continue
                linked.add(pair)
                older, newer = _in_order(memory, other)
                if compare(encoder, older.text, newer.text) in (Likeness.REPLACES, Likeness.CONFLICT):
                    self._note_conflict(memory, other)

    def _note_conflict(self, memory: Memory, other: Memory) -> None:
        older, newer = _in_order(memory, other)
        change = Change(Link(newer.id, older.id, Relation.CONTRADICTS, "both were said"), Action.CONFLICT)
        if memory.project == other.project and change not in self.verdict.changes:
            self.verdict.changes.append(change)

    def _add(self, memory: Memory, target: Memory | None) -> Memory:
        memory = with_free_slug(memory, self._state, self.written)
        if target is None or memory.status is Status.CANDIDATE or not _may_replace(memory, target):
            self.verdict.added += memory.status is Status.ACTIVE
            if target and target.recallable and not about_different_things(memory.text, target.text):
                self._note_conflict(memory, target)  # The judge saw one, though the words do not show it.
            return self._write(memory, Action.ADDED)
        if _is_outdated_by(target, memory):
            self.verdict.noop += 1  # It was read later but said earlier, so it goes straight into history.
            return self._write(retired(memory, max(memory.last_said, target.said_at), target), Action.OUTDATED)
        if may_be_the_same(memory.text, target.text) and not at_odds(target.text, memory.text):
            memory = with_receipts(memory, target.receipts)
        self._write(memory, Action.ADDED)
        self._supersede(target, memory)
        return memory

    def _supersede(self, target: Memory, successor: Memory) -> None:
        self.verdict.updated += 1
        if target.live and successor.branch not in (None, target.branch):
            branches = tuple(dict.fromkeys((*target.retired_on, successor.branch or "")))
            self._write(replace(target, retired_on=branches), Action.BRANCHED)
            self.verdict.changes.append(
                Change(Link(successor.id, target.id, Relation.SUPERSEDES, "on its branch"), Action.LINKED)
            )
        elif target.live:
            self._write(retired(target, max(successor.said_at, target.said_at), successor), Action.SUPERSEDED)

    def _repeat(self, operation: Operation, found: Sequence[Evidence], before: Memory) -> Memory:
        if not before.live or before.pinned:
            self.verdict.noop += 1
            return before
        memory = with_receipts(before, _receipts(operation.text or before.text, found))
        # The person gave the cure in words; the failure that it cured says when to bring it up.
        memory = replace(memory, error=memory.error or operation.error)
        if operation.text and before.judge == self._judge and not before.protected:
            worded = self._memory(operation, found)
            first = worded.receipts[0]
            receipts = (first, *(receipt for receipt in memory.receipts if receipt.turn != first.turn))
            memory = replace(memory, text=worded.text, name=worded.name, receipts=receipts, anchors=None)
        if before.status is Status.CANDIDATE and not operation.tentative:
            self.verdict.added += 1
            promoted = replace(
                memory, status=Status.ACTIVE, importance=_bounded(operation.importance), judge=self._judge
            )
            return self._write(promoted, Action.PROMOTED)
        self.verdict.noop += 1
        if memory == before:
            return before
        action = Action.REPEATED if memory.text == before.text else Action.REWORDED
        return self._write(replace(memory, confidence=max(memory.confidence, operation.confidence)), action)

    def _withdraw(self, operation: Operation, found: Sequence[Evidence], target: Memory | None) -> None:
        withdrawal = self._memory(replace(operation, text=found[0].quote), found[:1])
        if target is None:
            self.verdict.noop += 1
            if withdrawal.id not in self._state[Memory]:
                kept = replace(retired(withdrawal, withdrawal.said_at), is_withdrawal=True)
                self._write(with_free_slug(kept, self._state, self.written), Action.WITHDRAWN)
        elif not target.live or target.protected or _is_outdated_by(target, withdrawal):
            self.verdict.noop += 1
        else:
            self.verdict.deleted += target.status is Status.ACTIVE
            receipts = (*target.receipts, *(replace(receipt, withdraws=True) for receipt in withdrawal.receipts))
            gone = retired(replace(target, receipts=receipts), withdrawal.said_at)
            self._write(gone, Action.WITHDRAWN)

    def _memory(self, operation: Operation, found: Sequence[Evidence]) -> Memory:
        first = found[0]
        memory = new_memory(
            operation.text,
            operation.category,
            None if holds_everywhere(operation, found) else self._project,
            self._now,
            name=operation.name,
            said_at=first.turn.at,
            identity=first.turn.id,
        )
        return replace(
            with_receipts(memory, _receipts(operation.text, found)),
            importance=_bounded(operation.importance),
            source=first.remark.source,
            command=operation.command,
            error=operation.error,
            remedy=operation.remedy,
            judge=self._judge,
            confidence=operation.confidence,
            status=Status.CANDIDATE if operation.tentative else Status.ACTIVE,
            branch=_branch_of(memory, first.turn),
        )

    def _known(self, memory: Memory) -> Memory | None:
        """The memory that these very words gave before, in whatever wording and status, or a live one with
        this text.
        """
        same = self.written.get(memory.id) or self._state[Memory].get(memory.id)
        if same and not same.dismissed:
            return same
        receipt = memory.receipts[0]
        for other in self._state.find(BY_TURN, receipt.turn):
            if other.is_withdrawal or other.dismissed or other.project not in (None, self._project):
                continue
            # The last receipt of a forgotten memory may be the words that withdrew it.
            for earlier in other.receipts[: None if other.live else max(1, len(other.receipts) - 1)]:
                if earlier.turn == receipt.turn and (earlier.quote in receipt.quote or receipt.quote in earlier.quote):
                    if have_a_topic_in_common(other.text, memory.text) or not other.live:
                        return self.written.get(other.id, other)
        twins = (m for m in self.written.values() if m.live and (m.project, m.text) == (memory.project, memory.text))
        twin = twin_of(memory, self._state)
        twin = twin and self.written.get(twin.id, twin)
        return twin if twin and twin.live else next(twins, None)

    def _write(self, memory: Memory, action: Action) -> Memory:
        self.written[memory.id] = memory
        self.verdict.changes.append(Change(memory, action, self._reason))
        if action in (Action.ADDED, Action.PROMOTED):
            self._fresh[memory.id] = None
        return memory


def _in_order(*memories: Memory) -> list[Memory]:
    return sorted(memories, key=lambda memory: Said.of(memory).order)


def _may_replace(memory: Memory, target: Memory) -> bool:
    """Whatever the judge thinks. One project's exception does not overturn a preference that holds everywhere."""
    if target.protected or (memory.project and not target.project):
        return False
    if memory.error and target.error:
        return True
    return have_a_topic_in_common(memory.text, target.text) and not about_different_things(memory.text, target.text)


def _is_outdated_by(target: Memory, memory: Memory) -> bool:
    if not target.live:
        return (target.retired_at or target.said_at) > memory.last_said
    return not target.by_an_agent and Said.of(target).order > Said.of(memory).order


def _receipts(text: str, found: Sequence[Evidence]) -> list[Receipt]:
    return [evidence.receipt() for evidence in found if evidence is found[0] or bears_on(text, evidence)]


def _bounded(importance: float) -> float:
    return min(1.0, max(0.0, importance))


def _branch_of(memory: Memory, turn: Turn) -> str | None:
    """For the moment. Anchoring then frees it unless what it names really is the branch's own."""
    bindable = turn.branch not in ("", "main", "master", "HEAD") and may_follow_a_branch(memory)
    repository = find_repository(Path(turn.cwd)) if bindable else None
    return turn.branch if repository and (repository.root / ".git/logs").exists() else None
