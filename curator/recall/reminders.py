"""What an agent is reminded of as it runs a command or edits a file."""

import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from curator.language.commands import only_looks
from curator.language.shell import Call, calls_in
from curator.language.text import digest
from curator.language.workflow import Moment, leads_to_a_pull_request, moments_of_call
from curator.model import Memory
from curator.model.requests import Scope
from curator.recall.areas import MOST_FOR_AN_AREA, Area, areas_at, packages_around
from curator.recall.habits import habits_at, habits_for_code
from curator.recall.instructions import Instructions
from curator.recall.moments import MOST_CALLS, before_command, forbids_a_flag
from curator.recall.scope import Visibility
from curator.recall.standing import best_first, in_order
from curator.store.store import Store
from curator.store.uses import uses

_A_TEST = re.compile(r"(?:^|[/._-])(?:tests?|specs?|__tests__)[/._-]|[a-z]Tests?\.\w+$")
_CHOOSES_A_PACKAGE = re.compile(
    r" (?:--filter|--workspace|--package|--scope|workspace|-[FpwC])[ =](?:@[\w-]+/)?([\w-]+)"
)
_FIRST_EDIT = "first edit"


@dataclass(frozen=True)
class Act:
    command: str
    edited: Sequence[str]

    @cached_property
    def calls(self) -> list[Call]:
        return list(calls_in(self.command))


class Reminder(NamedTuple):
    """It is not given again while the session's context holds its `key`."""

    key: str
    memory: Memory
    heading: str


def reminders(store: Store, visible: Visibility, scope: Scope, *, act: Act, had: Set[str], most: int) -> list[Reminder]:
    """A habit comes at its moment even if the brief had it, since by then the brief is far behind."""
    state, calls = store.read(), act.calls[:MOST_CALLS]
    warnings = before_command(visible.recalled(state), act.calls, had)
    found = [Reminder(key, memory, "About this command:") for key, memory in warnings.items()]
    moments = list(_moments(act, calls))  # An edit always has one.
    ordered = in_order(state, visible, uses(store.home), store.clock()) if moments else []
    others = list(_habits(visible.recalled(state), ordered, moments, most)) if moments else []
    for area in _areas(scope.folder, act, calls):
        about = best_first(area.memories(state, visible))[:MOST_FOR_AN_AREA]
        others += [Reminder(memory.id, memory, f"About {area.name}:") for memory in about]
    if act.edited and _FIRST_EDIT not in had:
        unseen = [memory for memory in habits_for_code(ordered) if memory.id not in had][: 4 * most]
        packages = packages_around(scope.folder) if unseen else []
        general = [memory for memory in unseen if not any(package.is_the_place_of(memory) for package in packages)]
        others += [Reminder(_FIRST_EDIT, memory, "The user's other habits:") for memory in general]
    if others := [reminder for reminder in others if reminder.key not in had]:
        written = Instructions(scope)
        found += islice((reminder for reminder in others if not written.file_saying(reminder.memory)), most)
    return found


def _habits(
    active: list[Memory], ordered: list[Memory], moments: list[tuple[Moment, str]], most: int
) -> Iterator[Reminder]:
    rules = [memory for memory in active if memory.rule and not memory.command]
    for moment, cue in dict.fromkeys(moments):
        # What forbids a flag comes only with a command that has it.
        for memory in [memory for memory in habits_at(moment, rules + ordered) if not forbids_a_flag(memory.text)][
            :most
        ]:
            yield Reminder(digest(memory.id, cue), memory, f"The user's habits for {moment}:")


def _moments(act: Act, calls: Sequence[Call]) -> Iterator[tuple[Moment, str]]:
    """Each with what brought it on."""
    if act.edited:
        yield Moment.START, Moment.START
    if any(_A_TEST.search("/".join(path.split("/")[-3:])) for path in act.edited):
        yield Moment.TESTS, Moment.TESTS
    for call in calls:
        yield from ((moment, moment) for moment in moments_of_call(call))
        if leads_to_a_pull_request(call):
            yield Moment.PULL_REQUEST, "first push"


def _areas(folder: str, act: Act, calls: Sequence[Call]) -> list[Area]:
    """Looking around is no work there."""
    if not calls or only_looks(act.command):
        return areas_at(folder, filter(None, act.edited)) if act.edited else []
    entered = [call.words[-1] for call in calls if call.program in ("cd", "pushd") and len(call.words) > 1]
    named = [word.rpartition("=")[2] for call in calls for word in call.words[1:] if "/" in word and " " not in word]
    chosen = {name for call in calls for name in _CHOOSES_A_PACKAGE.findall(" ".join(call.words))}
    by_name = [area for area in (packages_around(folder) if chosen else ()) if area.name.rpartition("/")[2] in chosen]
    return by_name + areas_at(folder, [*entered, *named, "."])
