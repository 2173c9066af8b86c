"""What waits for a person's word: candidates, conflicts, stale memories, and offers."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from curator.errors import Conflict, NotFound
from curator.home import Home
from curator.language.forbidding import forbidden_by
from curator.language.parsing import claim
from curator.model import BY_HAND, Action, Category, Change, Link, Memory, Relation, Run, Setting, Status
from curator.model.making import merged, retired
from curator.model.setting import DECLINED
from curator.model.views import MemoryView
from curator.recall.effect import repeats_after_giving
from curator.recall.scope import Visibility
from curator.store.finding import candidates, find, with_free_slug
from curator.store.state import BY_PROJECT, State
from curator.store.store import Store
from curator.store.table import Index

Kind = Literal["candidate", "conflict", "stale", "rule", "global"]
_PROJECTS_FOR_GLOBAL = 3
# As many as a person looks at.
MOST_GUESSES = 10
# What accepting and rejecting do.
MEANING: dict[Kind, str] = {
    "candidate": "This may be worth keeping. Accept makes it active; reject forgets it.",
    "conflict": "These disagree. Accept keeps this one and retires the other; reject keeps both.",
    "stale": "What it names has changed. Accept says that it still holds; reject forgets it.",
    "rule": "You have said this more than once. Accept makes it a rule.",
    "global": "You have said this in several projects. Accept makes it hold everywhere.",
}


class Item(Struct, frozen=True):
    kind: Kind
    id: str
    reason: str
    memory: MemoryView
    others: list[MemoryView] = []
    # The pattern that a rule would ask before.
    command: str = ""

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *(other.id for other in self.others))


class Answer(Struct, frozen=True):
    """In a conflict `id` may be either side. `others` are the rest of the item, as the person saw it."""

    id: str
    accept: bool
    kind: Kind | None = None
    others: tuple[str, ...] | None = None


def queue(home: Home, state: State, visible: Visibility) -> list[Item]:
    unheeded = repeats_after_giving(home, state, visible.memories(state)).keys()
    return [
        _item(kind, memory, others, is_unheeded=memory.id in unheeded)
        for kind, (memory, *others) in _waiting(state, visible, unheeded)
        if f"{DECLINED}{kind}:{memory.id}" not in state[Setting]
    ]


def _item(kind: Kind, memory: Memory, others: list[Memory], *, is_unheeded: bool) -> Item:
    command = forbidden_by(memory.text) if kind == "rule" else ""
    reason = f"This forbids a command. Accept makes your agent ask before `{command}`." if command else MEANING[kind]
    if kind == "rule" and is_unheeded and not command:
        reason = "You had to say this again after your agent was given it. Accept makes it a rule."
    return Item(kind, memory.id, reason, MemoryView.of(memory), list(map(MemoryView.of, others)), command)


def _waiting(state: State, visible: Visibility, unheeded: Collection[str]) -> Iterator[tuple[Kind, list[Memory]]]:
    live = {memory.id: memory for memory in visible.memories(state) if memory.live}
    for link in state[Link].values():
        if link.relation is Relation.CONTRADICTS and link.source in live and link.target in live:
            yield "conflict", [live[link.source], live[link.target]]
    guesses, forbidding = best_guesses(live.values()), set(state.groups(_FORBIDDING).get(True, ()))
    for memory in guesses if visible.everything else guesses[:MOST_GUESSES]:
        yield "candidate", [memory]
    for memory in (memory for memory in live.values() if memory.status is Status.ACTIVE):
        is_repeated = memory.id in unheeded or (memory.category is Category.PREFERENCE and memory.times_said > 1)
        if memory.stale:
            yield "stale", [memory]
        elif (is_repeated or memory.id in forbidding) and not (memory.rule or memory.shared_file or memory.secondhand):
            yield "rule", [memory]
    for alike in _said_in_many_projects(state):
        if any(memory.id in live for memory in alike):
            yield "global", alike


def _forbids_a_command(memory: Memory) -> bool:
    return memory.recallable and not (memory.error or memory.secondhand) and bool(forbidden_by(memory.text))


def best_guesses(memories: Iterable[Memory]) -> list[Memory]:
    """The likeliest candidates of each project, best first. The next one moves up as one is settled."""
    places: Counter[str | None] = Counter()
    guesses = []
    unsure = (memory for memory in memories if memory.status is Status.CANDIDATE)
    for memory in sorted(unsure, key=lambda m: (-m.confidence, -m.times_said, m.id)):
        places[memory.project] += 1
        if places[memory.project] <= MOST_GUESSES:
            guesses.append(memory)
    return guesses


def guesses_behind(state: State, visible: Visibility, items: Sequence[Item]) -> int:
    """The candidates that move up as those in the queue are answered."""
    return sum(map(visible.sees, candidates(state))) - sum(item.kind == "candidate" for item in items)


def settle(store: Store, answers: Sequence[Answer]) -> list[Memory]:
    """All in one run, or none."""
    run, now, state = Run.new("review"), store.clock(), store.read()
    answers = list(dict.fromkeys(_by_ids(answer, state) for answer in answers))

    def decide(state: State) -> list[Change]:
        changes: list[Change] = []
        for answer in answers:
            memory = find(state, answer.id)
            item = _item_of(store.home, answer, state)
            others = [state[Memory][key] for key in item.ids if key != answer.id]
            step = _accepted(item, memory, others, state, now) if answer.accept else _rejected(item, memory, state, now)
            state = state.supposing(run, step, now)
            changes += step
        return changes

    store.commit(run, decide)
    return [find(store.read(), answer.id) for answer in answers]


def _by_ids(answer: Answer, state: State) -> Answer:
    others = answer.others and tuple(find(state, ref).id for ref in answer.others)
    return replace(answer, id=find(state, answer.id).id, others=others)


def _item_of(home: Home, answer: Answer, state: State) -> Item:
    memory = state[Memory][answer.id]
    if memory.status is Status.CANDIDATE and answer.kind in (None, "candidate") and not answer.others:
        return Item("candidate", memory.id, "", MemoryView.of(memory))
    # An item of one memory is among its project's, which are far fewer to go through.
    among = Visibility(memory.project, everything=answer.others != ())
    items = [item for item in queue(home, state, among) if memory.id in item.ids and answer.kind in (None, item.kind)]
    for item in items:
        if answer.others is None or set(item.ids) == {memory.id, *answer.others}:
            return item
    if items:
        raise Conflict(f"{memory.id[:8]} does not wait beside those memories.", "Look at the review again.")
    raise NotFound(f"{memory.id[:8]} is not waiting for review.", "`byheart review` lists what is.")


def _accepted(item: Item, memory: Memory, others: list[Memory], state: State, now: datetime) -> list[Change]:
    if item.kind == "global":
        for other in others:
            memory = merged(memory, other)
        memory = with_free_slug(replace(memory, project=None, in_group=False, anchors=(), stale=None), state)
    elif item.kind == "stale":
        memory = replace(memory, stale=None, anchors=())
    elif item.kind == "conflict":
        memory = replace(memory, status=Status.ACTIVE)
    else:
        memory = replace(memory, status=Status.ACTIVE, rule=item.kind == "rule", judge=BY_HAND)
        memory = replace(memory, command=item.command, asks=True) if item.command else memory
    return [
        Change(memory, Action.ACCEPTED, item.kind),
        *(Change(retired(other, now, memory), Action.SUPERSEDED, "in review") for other in others),
    ]


def _rejected(item: Item, memory: Memory, state: State, now: datetime) -> list[Change]:
    if item.kind in ("candidate", "stale"):
        return [Change(retired(memory, now), Action.REJECTED, item.kind)]
    if item.kind == "conflict":
        link = state[Link][f"{item.id}:{item.others[0].id}:contradicts"]
        return [
            Change(link, Action.REJECTED, removed=True),
            Change(replace(link, relation=Relation.DISTINCT, reason="both hold", weight=0), Action.LINKED),
        ]
    return [Change(Setting(f"{DECLINED}{item.kind}:{item.id}", ""), Action.REJECTED)]


def _said_in_many_projects(state: State) -> list[list[Memory]]:
    if len(state.groups(BY_PROJECT)) < _PROJECTS_FOR_GLOBAL:
        return []
    alike = (keys for keys in state.groups(_HABITS_BY_CLAIM).values() if len(keys) >= _PROJECTS_FOR_GLOBAL)
    groups = ({memory.project: memory for key in keys for memory in [state[Memory][key]]} for keys in alike)
    return [list(group.values()) for group in groups if len(group) >= _PROJECTS_FOR_GLOBAL]


def _claim_of_a_habit(memory: Memory) -> list[Hashable]:
    is_a_habit = memory.category is Category.PREFERENCE and memory.project and memory.recallable
    if not is_a_habit or memory.protected or memory.secondhand:
        return []
    said = claim(memory.text)
    return [(said.affirmed or said.frame, said.forbids)]


# Reading every text takes seconds in a large store, so the state keeps what was read.
_HABITS_BY_CLAIM = Index(Memory, _claim_of_a_habit)
_FORBIDDING = Index(Memory, lambda memory: [True] if _forbids_a_command(memory) else ())
