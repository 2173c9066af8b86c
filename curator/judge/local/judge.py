"""The local judge: it finds what may last in each remark, groups repeats across sessions, and keeps what it
is sure of.
"""

import math
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from msgspec.structs import replace

from curator.judge.comparing import compare
from curator.judge.encoder import Encoder, kind_of
from curator.judge.judge import Gathered, Operation, Pair, Verb, made_by
from curator.judge.local import withdrawals
from curator.judge.local.bars import LIKELY_STATED, is_a_guess, is_stated, is_sure
from curator.judge.local.drafts import Form
from curator.judge.local.sayings import Saying, sayings_in
from curator.judge.local.topics import Topic, is_the_same_error, likeness, topics_of
from curator.language import claims, cues
from curator.language.claims import Likeness
from curator.language.lookalikes import Lookalikes
from curator.language.parsing import named_in
from curator.language.sentences import sentences
from curator.model import Category, Memory, Status

# Low, since verification keeps a memory in its project unless the words speak of others.
_EVERYWHERE = -4.0
# For each saying: the memories, and the earlier sentences, that share the most words with it.
_MEMORIES = 10
_EARLIER = 12
_HABITS = 60
_RIVALS = 4
_MOST_COMPARED = 300
_REASONS = {
    Form.SAID: "stated by the person",
    Form.CHOICE: "a proposal that the person accepted",
    Form.TRAP: "a failed command and its fix",
    Form.CAUSE: "the cause of a fault",
}
_CATEGORIES = {Form.CHOICE: Category.DECISION, Form.TRAP: Category.CASE, Form.CAUSE: Category.CASE}
# Every batch of a project is held against the same earlier messages.
_sentences = lru_cache(maxsize=8192)(sentences)


class LocalJudge:
    paid = False
    capacity = 150_000

    def __init__(self, version: str, encoder: Encoder) -> None:
        self.version = version
        self._encoder = encoder

    def judge(self, gathered: Gathered) -> list[Operation]:
        new = [saying for remark in gathered.remarks for saying in sayings_in(remark, self._encoder)]
        topics = self.topics(new, gathered)
        answer, fresh = _Answer(topics, self._encoder), set(new)
        steps: list[Topic | Saying] = [topic for topic in topics if fresh.intersection(topic.sayings)]
        steps += [saying for saying in new if saying.withdraws]
        for step in sorted(steps, key=_turn):
            if isinstance(step, Topic):
                answer.place(step)
            else:
                answer.withdraw(step)
        return answer.operations

    def topics(self, new: Sequence[Saying], gathered: Gathered) -> list[Topic]:
        """Of the new sayings, with the memories and the earlier sayings that are like them."""
        if not new:
            return []
        memories = set[int]()
        for live in (True, False):  # Apart, or a fact's old values would crowd its present one out.
            memories |= _like(new, [m.text if m.live is live else "" for m in gathered.memories], _MEMORIES)
        follows = {saying.draft.remark.follows for saying in new if saying.withdraws}
        memories |= {i for i, m in enumerate(gathered.memories) if any(r.turn in follows for r in m.receipts)}
        strong = [saying for saying in new if not saying.is_weak]
        if any(kind_of(saying.kinds) is not None for saying in strong):  # One habit is asked for in many words.
            memories |= _habits(gathered.memories)
        before = gathered.earlier if strong else ()
        said = [(sentence, remark) for remark in before for sentence in _sentences(remark.turn.text)]
        like = {said[i][1].id: said[i][1] for i in sorted(_like(strong, [sentence for sentence, _ in said], _EARLIER))}
        earlier = [saying for remark in like.values() for saying in sayings_in(remark, self._encoder)]
        earlier = [saying for saying in earlier if not saying.is_weak]
        known = [gathered.memories[i] for i in sorted(memories)]
        stated = [saying for saying in (*new, *earlier) if not saying.withdraws]
        sessions = len({remark.source.session for remark in (*gathered.earlier, *gathered.remarks)})
        topics = topics_of(stated, [memory for memory in known if not memory.is_withdrawal], sessions, self._encoder)
        return topics + [Topic.of(m, self._encoder) for m in known if m.is_withdrawal]

    def compare(self, pairs: Sequence[Pair], duplicate_cosine: float) -> list[Likeness]:
        """The pairs come closest first, and only so many are read."""
        verdicts, left = [], _MOST_COMPARED
        for pair in pairs:
            older, newer, verdict = pair.older.text, pair.newer.text, Likeness.DISTINCT
            if claims.are_duplicates(older, newer, pair.cosine, duplicate_cosine):
                verdict = Likeness.SAME
            elif left and not claims.about_different_things(newer, older):
                left -= 1
                verdict = compare(self._encoder, older, newer)
                # Nobody is at hand, and one of them may have been saved on purpose beside the other.
                if verdict is Likeness.REPLACES and not cues.tells_of_a_change(newer):
                    verdict = Likeness.CONFLICT
            verdicts.append(verdict)
        return verdicts


def _turn(step: Topic | Saying) -> tuple[tuple[bool, datetime], float]:
    """Within one message, withdrawals go first, and then what is worth most."""
    return step.said.order, -step.worth(step.best) if isinstance(step, Topic) else -math.inf


class _Answer:
    """The operations so far. Topics are placed in the order in which they were last said."""

    def __init__(self, topics: Sequence[Topic], encoder: Encoder) -> None:
        self._encoder = encoder
        self._taken_back = [topic for topic in topics if topic.memory and topic.memory.is_withdrawal]
        # What each topic that has a memory is called in an operation, and which of them are active.
        self._targets = {topic: topic.memory.id for topic in topics if topic.memory and not topic.memory.is_withdrawal}
        self._active = [t for t in self._targets if t.memory and t.memory.status is not Status.CANDIDATE]
        self.operations: list[Operation] = []

    def place(self, topic: Topic) -> None:
        memory = topic.memory
        if memory and not memory.live:
            self._revive(topic, memory)
        elif memory and memory.status is Status.ACTIVE:
            self._repeat(topic, memory)
        elif (is_a_guess(topic) or topic.best.tells_news) and not self._was_withdrawn(topic):
            self._add(topic)

    def withdraw(self, saying: Saying) -> None:
        standing = [t for t in self._targets if (not t.memory or t.memory.live) and t.said.order <= saying.said.order]
        quote, follows = saying.draft.quote, saying.draft.remark.follows
        active = [topic for topic in standing if topic in self._active]
        found = [withdrawals.taken_back(quote, follows, among, self._encoder) for among in (active, standing)]
        if target := found[0] or found[1]:
            self.operations.append(Operation(Verb.DELETE, (saying.citation,), target=self._targets.pop(target)))
        elif withdrawals.subject_of(quote):  # What it takes back may be in a transcript that is read later.
            self.operations.append(Operation(Verb.DELETE, (saying.citation,)))

    def _add(self, topic: Topic) -> None:
        rivals = self._rivals(topic)
        replaced = [other for other, verdict in rivals.items() if verdict is Likeness.REPLACES][:2]
        # A change to something that is known matters as much as that did, and so does a plain one that may be to it.
        is_plain = is_stated(topic, LIKELY_STATED) and cues.tells_of_a_change(topic.text)
        changed = [other for other in (rivals if is_plain else replaced) if other.said.order <= topic.said.order]
        sure = is_sure(topic, self._active) or bool(changed)
        if not (sure or is_a_guess(topic)):
            return
        operation = _operation(topic, tentative=not sure)
        if topic.memory:
            self._repeat(topic, topic.memory, tentative=not sure)
        else:
            self._targets[topic] = made_by(len(self.operations))
            self.operations += [] if sure and replaced else [operation]
        if sure:
            self.operations += [replace(operation, verb=Verb.UPDATE, target=self._targets[t]) for t in replaced]
            self._active = [other for other in self._active if other not in replaced] + [topic]

    def _repeat(self, topic: Topic, memory: Memory, *, tentative: bool = False) -> None:
        best, operation = topic.best, _operation(topic, tentative=tentative)
        is_clearer = memory.status is Status.CANDIDATE
        # An active memory gives way only to a wording that says all that it does.
        says_more = named_in(best.draft.text) > named_in(memory.text) and is_stated(Topic.around(best))
        text = (
            operation.text
            if best.draft.form is Form.SAID and best.stands_alone and not best.is_weak and (is_clearer or says_more)
            else ""
        )
        self.operations.append(replace(operation, verb=Verb.NOOP, target=memory.id, text=text))

    def _revive(self, topic: Topic, memory: Memory) -> None:
        """What was retired comes back only if it is said again afterwards, and plainly enough to be kept on its own."""
        since = [s for s in topic.sayings if s.said.at > (memory.retired_at or memory.said_at)]
        if since:
            anew = Topic.around(max(since, key=topic.worth), topic.among)
            if is_stated(anew):
                self._add(anew)

    def _rivals(self, topic: Topic) -> dict[Topic, Likeness]:
        """The active topics of other messages that may not hold together with it, whichever was said later."""
        others = [t for t in self._active if t in self._targets and t.said.at != topic.said.at and _stood_at(t, topic)]
        if error := topic.best.draft.error:
            same = [t for t in others if t.memory and is_the_same_error(error, t.memory.error)]
            return dict.fromkeys(same[:1], Likeness.REPLACES)
        others = [t for t in others if claims.have_a_topic_in_common(t.text, topic.text)]
        others = [t for t in others if not claims.about_different_things(topic.text, t.text)]
        found: dict[Topic, Likeness] = {}
        for other in sorted(others, key=lambda t: -likeness(t, topic.best))[:_RIVALS]:
            older, newer = sorted((other, topic), key=lambda t: t.said.order)
            verdict = compare(self._encoder, older.text, newer.said.text)
            if verdict in (Likeness.REPLACES, Likeness.CONFLICT):
                found[other] = verdict
        return found

    def _was_withdrawn(self, topic: Topic) -> bool:
        later = (other for other in self._taken_back if other.said.order > topic.said.order)
        return any(withdrawals.fit(other.text, topic, self._encoder) for other in later)


def _stood_at(other: Topic, topic: Topic) -> bool:
    """A retired memory matters only to words that were said before it was retired."""
    return other.memory is None or other.memory.live or (other.memory.retired_at or topic.said.at) > topic.said.at


def _operation(topic: Topic, *, tentative: bool) -> Operation:
    best = topic.best
    draft, repeats = best.draft, sorted(topic.sayings, key=lambda saying: saying.said.at)
    return Operation(
        Verb.ADD,
        tuple(saying.citation for saying in (best, *repeats)),
        text=draft.text,
        category=_CATEGORIES.get(draft.form, best.reading.category),
        everywhere=draft.form is Form.SAID and best.scores.everywhere >= _EVERYWHERE,
        importance=round(0.45 + 0.45 * topic.chance("needed", best), 2),
        reason=f"said in {topic.times} sessions" if topic.times > 1 else _REASONS[draft.form],
        command=draft.command,
        error=draft.error,
        remedy=draft.remedy,
        tentative=tentative,
        confidence=round(topic.chance("needed", best), 3),
    )


def _habits(memories: Sequence[Memory]) -> set[int]:
    """The preferences that a repeat is most likely to be of."""
    found = [i for i, m in enumerate(memories) if m.live and m.times_said and m.category is Category.PREFERENCE]
    found.sort(key=lambda i: (memories[i].status is Status.ACTIVE, memories[i].times_said, memories[i].last_said))
    return set(found[-_HABITS:])


def _like(sayings: Sequence[Saying], texts: Sequence[str], limit: int) -> set[int]:
    index = Lookalikes(texts)
    return {i for saying in sayings for i in index.like(f"{saying.draft.text} {saying.draft.error}", limit)}
